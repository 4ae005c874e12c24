"""Seeded splits and samples."""

import hashlib
from collections import defaultdict

import numpy as np
from datasets import Dataset

from mtl_subphrase.errors import UserError


def hold_out(rows: Dataset, fraction: float, seed: int) -> tuple[Dataset, Dataset]:
    """Return the rows kept and the rows held out: `fraction` of each class's distinct texts.

    Every class keeps a text, and equal texts stay on one side. The order of rows has no effect.
    """
    texts = rows["text"][:]
    draws = [hashlib.blake2b(f"{seed} {text}".encode(), digest_size=12).digest() for text in texts]
    draws_of_class = defaultdict(set)
    for draw, label in zip(draws, rows["label"][:], strict=True):
        draws_of_class[label].add(draw)
    reserved = {max(class_draws) for class_draws in draws_of_class.values()}
    free = set(draws) - reserved
    if not free:
        raise UserError("Too few rows to split: at least one class needs two different texts.")
    held: set[bytes] = set()
    for class_draws in draws_of_class.values():
        held.update(sorted(class_draws - reserved)[: int(len(class_draws) * fraction + 0.5)])
    held = held or {min(free)}
    is_held = np.array([draw in held for draw in draws])
    return _take(rows, np.flatnonzero(~is_held)), _take(rows, np.flatnonzero(is_held))


def sample(rows: Dataset, size: int | None, seed: int) -> Dataset:
    """Draw at most `size` rows. Corpora are often sorted by class, so never take the first ones."""
    if size is None or size >= len(rows):
        return rows
    return _take(rows, np.sort(np.random.default_rng(seed).permutation(len(rows))[:size]))


def _take(rows: Dataset, indices: np.ndarray) -> Dataset:
    # Not `select`, whose index mapping makes every later column read go row by row.
    return Dataset(rows.with_format("arrow")[:].take(indices))
