"""From tables to rows of `tokens` and IOB2 `tags`, before any split is made."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from datasets import Dataset

from mtl_subphrase.data import columns
from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.cells import as_text, clean
from mtl_subphrase.data.labelled import Labelled, Layout
from mtl_subphrase.data.table import TAGGED, Table
from mtl_subphrase.data.tags import OUTSIDE, is_marked, to_iob2
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)


def tagged_from(tables: dict[str, Table], options: ReadingArguments, usual: Layout) -> Labelled:
    """`usual` are the columns that a trained model expects."""
    splits, layout = {}, None
    left_out = Counter(without_text=0, without_label=0)
    for split in sorted(tables, key=["train", "validation", "test"].index):
        table = tables[split]
        words = columns.words_column(table, options, usual.text_columns)
        tags = columns.tags_column(table, options, usual.label_columns)
        if layout and not (words and tags):
            logger.warning("%s has no tags, so it is not used.", table.name)
            continue
        if not (words and tags):
            raise UserError(
                f"{table.name} is not tagged data. That is a CoNLL file, a brat folder, or a table "
                "with lists in the columns tokens and tags (or --text_column and --label_column). "
                f"This has the columns {table.columns[:20]}."
            )
        layout = layout or Layout([words], [tags])
        if len(rows := _read_rows(table, words, tags, options.tag_names, left_out)):
            splits[split] = rows
    if left_out.total():
        logger.warning("Left out %d rows without words and %d without tags.", *left_out.values())
    if not (splits and layout):
        raise UserError(f"{table.name} has no row with both words and tags.")
    details = {split: {**t.details, "columns": t.columns} for split, t in tables.items()}
    return Labelled(splits, layout, details, dict(left_out))


def _read_rows(
    table: Table, words: str, tags: str, names: Sequence[str] | None, left_out: Counter[str]
) -> Dataset:
    at_words, at_tags = table.columns.index(words), table.columns.index(tags)
    at_document = table.columns.index("document") if "document" in table.columns else None
    read: dict[str, list[Any]] = {name: [] for name in TAGGED.names}
    documents: dict[str, int] = {}
    first_rows: dict[str, int] = {}
    for number, row in enumerate(table, 1):
        own_words, own_tags = row[at_words], row[at_tags]
        if not own_words:
            left_out["without_text"] += 1
        elif not own_tags or (isinstance(own_tags, list) and own_tags == [None] * len(own_tags)):
            left_out["without_label"] += 1
        elif not (isinstance(own_words, list) and isinstance(own_tags, list)):
            raise UserError(f"Row {number} of {table.name} needs lists in '{words}' and '{tags}'.")
        elif len(own_words) != len(own_tags):
            raise UserError(
                f"Row {number} of {table.name} has {len(own_words)} words and {len(own_tags)} tags."
            )
        else:
            spelt = list(map(as_text, own_tags))
            first_rows.update((tag, number) for tag in set(spelt) - first_rows.keys())
            document = "" if at_document is None else as_text(row[at_document])
            read["tokens"].append(list(map(clean, own_words)))
            read["tags"].append(spelt)
            read["document"].append(documents.setdefault(document, len(documents)))
    name_of = _tag_names(first_rows, names, table)
    read["tags"] = [to_iob2([name_of[tag] for tag in own]) for own in read["tags"]]
    return Dataset(pa.table(read, schema=TAGGED))


def _tag_names(
    first_rows: dict[str, int], names: Sequence[str] | None, table: Table
) -> dict[str, str]:
    """Return what each tag stands for. Nothing is guessed of numbers, or of a mix of schemes."""
    given = {str(i): name for i, name in enumerate(names or ())}
    name_of = {tag: given.get(clean(tag), clean(tag)) for tag in first_rows}
    has_marks = any(map(is_marked, name_of.values()))
    for tag, name in name_of.items():
        place = f"Row {first_rows[tag]} of {table.name} has the tag '{name[:40]}'"
        if name.removeprefix("-").isdecimal():
            raise UserError(
                f"{place}, a number without a name. List the names in order, as in --tag_names "
                "O B-PER I-PER."
            )
        is_bare = not has_marks and name and OUTSIDE in name_of.values()
        if not (name == OUTSIDE or is_marked(name) or is_bare):
            raise UserError(f"{place}, which is not like O or B-PER.")
    return name_of
