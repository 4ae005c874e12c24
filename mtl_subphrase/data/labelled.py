"""From tables to rows of `text` and `label`, before any split is made."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pyarrow as pa
from datasets import Dataset, concatenate_datasets

from mtl_subphrase.data import columns
from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.cells import join_texts
from mtl_subphrase.data.labels import LabelReader, Labels, merge_spellings, refuse_unsplit_lists
from mtl_subphrase.data.splits import texts_of
from mtl_subphrase.data.table import Table
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    """Where texts and labels are. A model remembers it, to read its next file alike."""

    text_columns: list[str] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)
    label_separator: str | None = None


@dataclass(frozen=True)
class Labelled:
    """The splits that a dataset came with, and how they were read."""

    splits: dict[str, Dataset]
    layout: Layout
    details: dict[str, dict[str, Any]]  # of each split's file
    left_out: dict[str, int]

    @cached_property
    def all_rows(self) -> Dataset:
        return concatenate_datasets(list(self.splits.values()))

    def texts_digest(self) -> str:
        """Hash the texts, in any order and any format, to recognise a model's own data."""
        hashes = (
            int.from_bytes(hashlib.blake2b(text.encode(), digest_size=16).digest())
            for rows in self.splits.values()
            for text in texts_of(rows)
        )
        return f"{sum(hashes) % 2**128:032x}"


def classified_from(
    tables: dict[str, Table],
    options: ReadingArguments,
    usual: Layout,
    classes: Sequence[str],
    multi_label: bool,
) -> Labelled:
    separator = options.label_separator or usual.label_separator
    layout: Layout | None = None
    read, left_out = {}, Counter(without_text=0, without_label=0)
    for split in sorted(tables, key=["train", "validation", "test"].index):
        table = tables[split]
        own = _find_layout(table, options, usual, layout)
        if own is None:
            logger.warning("%s has no label column, so it is not used.", table.name)
            continue
        if layout is None or own.text_columns != layout.text_columns:
            logger.info("Text: %s. Label: %s.", own.text_columns, own.label_columns)
        own = replace(own, label_separator=separator)
        layout = layout or own
        read[split] = _read_rows(table, own, left_out)
    assert layout is not None

    combinations = Counter(labels for _, own_labels in read.values() for labels in own_labels)
    counts: Counter[str] = Counter()
    for labels, count in combinations.items():
        counts.update(dict.fromkeys(labels, count))
    spelling = merge_spellings(counts, classes)
    merged = {labels: sorted({spelling[label] for label in labels}) for labels in combinations}
    has_several = any(len(labels) > 1 for labels in merged.values())
    if separator is None and not has_several:
        refuse_unsplit_lists(counts)

    splits = {}
    for split, (texts, own_labels) in read.items():
        rows = _as_dataset(texts, [merged[each] for each in own_labels], multi_label or has_several)
        left_out["without_label"] += len(texts) - len(rows)
        if len(rows):
            splits[split] = rows
    if left_out.total():
        logger.warning(
            "Left out %d rows without a text and %d without a label.", *left_out.values()
        )
    if not splits:
        raise UserError(f"{table.name} has no row with both a text and a label.")
    details = {split: {**t.details, "columns": t.columns} for split, t in tables.items()}
    return Labelled(splits, layout, details, dict(left_out))


def _find_layout(
    table: Table, options: ReadingArguments, usual: Layout, first: Layout | None
) -> Layout | None:
    """Find the columns. A later split follows the `first`, and may come without labels."""
    usual = first or usual
    texts = columns.text_columns(table, options, usual.text_columns)
    if first and table.has_header and not columns.find_named(table, first.label_columns):
        named = columns.named_label_columns(table, texts)
        return Layout(texts, named) if len(named) == 1 and not options.label_column else None
    return Layout(texts, columns.label_columns(table, options, texts, usual.label_columns))


def _read_rows(
    table: Table, layout: Layout, left_out: Counter[str]
) -> tuple[list[str], list[Labels]]:
    read_cells = columns.text_reader(table, layout.text_columns)
    read_labels = LabelReader(table, layout.label_columns, layout.label_separator)
    texts, all_labels = [], []
    for row in table:
        if not (text := join_texts(read_cells(row))):
            left_out["without_text"] += 1
        elif (labels := read_labels(row)) is None:
            left_out["without_label"] += 1
        else:
            texts.append(text)
            all_labels.append(labels)
    if read_labels.padded:
        padded = sorted(read_labels.padded)[:10]
        logger.warning("Labels such as %s count without the spaces around them.", padded)
    return texts, all_labels


def _as_dataset(texts: list[str], labels: list[list[str]], multi_label: bool) -> Dataset:
    """Among rows of several labels, a row of none is an example. Otherwise it is left out."""
    if multi_label:
        column = pa.array(labels, pa.list_(pa.string()))
    else:
        texts = [text for text, own in zip(texts, labels, strict=True) if own]
        column = pa.array([own[0] for own in labels if own], pa.string())
    return Dataset(pa.table({"text": pa.array(texts, pa.large_string()), "label": column}))
