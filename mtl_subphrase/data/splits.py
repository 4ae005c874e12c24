"""Seeded splits and samples."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from datasets import Dataset

from mtl_subphrase.data.labels import labels_in
from mtl_subphrase.data.tags import spans_of
from mtl_subphrase.errors import UserError

_FEWEST_DOCUMENTS = 20  # to hold whole ones out


def is_tagged(rows: Dataset) -> bool:
    return "tags" in rows.column_names


def label_lists(rows: Dataset) -> list[Sequence[str]]:
    """Return each row's classes, or the type of each of its entities."""
    if is_tagged(rows):
        return [[span.label for span in spans_of(tags)] for tags in rows.data["tags"].to_pylist()]
    return list(map(labels_in, rows["label"][:]))


def texts_of(rows: Dataset) -> Iterator[str]:
    """Yield the texts, a batch in memory at a time."""
    if is_tagged(rows):
        return (" ".join(words) for batch in rows.iter(1000) for words in batch["tokens"])
    return (text for batch in rows.iter(1000) for text in batch["text"])


def text_keys(rows: Dataset, seed: int = 0) -> list[bytes]:
    """Hash each text. Texts that differ only in case and spacing are duplicates."""
    return [
        hashlib.blake2b(
            f"{seed} {' '.join(text.lower().split())}".encode(), digest_size=12
        ).digest()
        for text in texts_of(rows)
    ]


def hold_out(rows: Dataset, fraction: float, seed: int) -> tuple[Dataset, Dataset]:
    """Return the rows kept and the rows held out: `fraction` of each class's distinct texts.

    Every class keeps a text, and duplicates stay on one side. The order of rows has no effect. A
    row with several labels counts for the rarest. A document's sentences stay together, since they
    share their names.
    """
    draws, all_labels = _shared_by_document(rows, text_keys(rows, seed)), label_lists(rows)
    sizes = Counter(label for labels in all_labels for label in labels)
    draws_of_class = defaultdict(set)
    highest: dict[str, bytes] = {}
    for draw, labels in zip(draws, all_labels, strict=True):
        draws_of_class[min(labels, key=sizes.__getitem__, default=None)].add(draw)
        for label in labels:
            highest[label] = max(draw, highest.get(label, draw))
    reserved = set(highest.values())
    free = set(draws) - reserved
    if not free:
        raise UserError("Too few rows to split: at least one class needs two different texts.")
    held: set[bytes] = set()
    for class_draws in draws_of_class.values():
        held.update(sorted(class_draws - reserved)[: int(len(class_draws) * fraction + 0.5)])
    held = held or {min(free)}
    is_held = np.array([draw in held for draw in draws])
    return _take(rows, np.flatnonzero(~is_held)), _take(rows, np.flatnonzero(is_held))


def _shared_by_document(rows: Dataset, draws: list[bytes]) -> list[bytes]:
    documents = rows["document"][:] if is_tagged(rows) else []
    hashes: dict[int, Any] = defaultdict(hashlib.blake2b)
    for document, draw in sorted(zip(documents, draws, strict=False)):
        hashes[document].update(draw)
    return [hashes[i].digest() for i in documents] if len(hashes) >= _FEWEST_DOCUMENTS else draws


def sample(rows: Dataset, size: int | None, seed: int) -> Dataset:
    """Draw at most `size` rows. Corpora are often sorted by class, so never take the first ones."""
    if size is None or size >= len(rows):
        return rows
    return _take(rows, np.sort(np.random.default_rng(seed).permutation(len(rows))[:size]))


def _take(rows: Dataset, indices: np.ndarray) -> Dataset:
    # Not `select`, whose index mapping makes every later column read go row by row.
    return Dataset(rows.with_format("arrow")[:].take(indices))
