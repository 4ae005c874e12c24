"""From cells to class names."""

import ast
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from mtl_subphrase.data.cells import clean, folded
from mtl_subphrase.data.table import Row, Table
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)

MAX_CLASSES = 2000
MAX_LABEL_CHARACTERS = 1000

type Labels = tuple[str, ...]

_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "y", "x"], True),
    **dict.fromkeys(["0", "0.0", "false", "no", "n", ""], False),
}


def labels_in(label: str | Sequence[str]) -> Sequence[str]:
    """Return a row's labels, whether rows have one or several."""
    return (label,) if isinstance(label, str) else label


def not_a_label(column: str, problem: str) -> UserError:
    return UserError(
        f"The column {column} {problem}. If it is not the label, choose another with "
        "--label_column."
    )


class LabelReader:
    """Reads rows' labels, and refuses too many classes as soon as it has met them."""

    def __init__(self, table: Table, columns: list[str], separator: str | None) -> None:
        self.table, self.columns = table, columns
        self.indices = [table.columns.index(column) for column in columns]
        self.separator = None if separator == "none" else separator
        self._classes: set[str] = set()
        self._parsed: dict[str, Labels | None] = {}
        self.padded: set[str] = set()  # labels that came with spaces around them

    def __call__(self, row: Row) -> Labels | None:
        """Return None for a row that was not labelled, and nothing for one that has no class."""
        if len(self.indices) > 1:
            return self._from_flags([folded(row[i]) for i in self.indices])
        cell = row[self.indices[0]]
        if not isinstance(cell, str):
            return self._from_cell(cell)
        if cell not in self._parsed:
            self._parsed[cell] = self._from_cell(cell)
            if cell.strip() not in ("", cell):
                self.padded.add(cell)
        return self._parsed[cell]

    def _from_flags(self, cells: list[str]) -> Labels | None:
        for column, cell in zip(self.columns, cells, strict=True):
            if cell not in _FLAGS:
                raise UserError(
                    f"With several label columns, each holds 0 or 1, but '{column}' of "
                    f"{self.table.name} holds {cell[:40]!r}. Check --label_column."
                )
        marked = tuple(name for name, cell in zip(self.columns, cells, strict=True) if _FLAGS[cell])
        return marked if any(cells) else None

    def _from_cell(self, cell: Any) -> Labels | None:
        if isinstance(cell, str) and re.fullmatch(r"\[(['\"\d].{0,9999})?\]", cell.strip()):
            with suppress(ValueError, SyntaxError, TypeError):
                cell = ast.literal_eval(cell.strip())  # a list, as pandas writes one to CSV
        if isinstance(cell, list):
            parts = cell
        elif not clean(cell):
            return None
        else:
            parts = (
                cell.split(self.separator) if self.separator and isinstance(cell, str) else [cell]
            )
        if any(isinstance(part, list | dict | bytes) for part in parts):
            raise self._refuse("holds nested values, not labels")
        labels = tuple(filter(None, map(clean, parts)))
        if len(labels) > 2 and set(labels) <= {"0", "1"}:
            raise self._refuse("holds rows of 0 and 1, and needs lists of class names")
        if any(len(label) > MAX_LABEL_CHARACTERS for label in labels):
            raise self._refuse(f"has a label of over {MAX_LABEL_CHARACTERS:,} characters")
        self._classes.update(label.lower() for label in labels)
        if len(self._classes) > MAX_CLASSES:
            raise self._refuse(f"has more than {MAX_CLASSES:,} classes, which is the limit")
        return labels

    def _refuse(self, problem: str) -> UserError:
        return not_a_label(f"'{self.columns[0]}' of {self.table.name}", problem)


def merge_spellings(counts: Counter[str], known: Sequence[str] = ()) -> dict[str, str]:
    """Give labels that differ only in case or spacing their `known` or commonest spelling."""
    spellings = defaultdict(list)
    for label, _ in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])):
        spellings[folded(label)].append(label)
    known_as = {folded(name): name for name in known}
    merged: dict[str, str] = {}
    for key, labels in spellings.items():
        name = known_as.get(key, labels[0])
        merged |= dict.fromkeys(labels, name)
        if len(labels) > 1:
            logger.warning("The labels %s are one class, %r.", labels, name)
        if key.endswith(".") and key[:-1] in spellings:
            logger.warning("%r and %r are two classes.", name, spellings[key[:-1]][0])
    return merged


def refuse_unsplit_lists(labels: Iterable[str]) -> None:
    """Stop at `a|b` if its parts behave as labels. In a path of classes, they keep their places."""
    names = {label.lower(): label for label in labels}
    for separator in "|;,":
        split = {key: [part.strip() for part in key.split(separator)] for key in names}
        leading = {parts[0] for parts in split.values()}
        for key, parts in split.items():
            if len(set(parts)) > 1 and leading.issuperset(parts):
                raise UserError(
                    f"The label {names[key]!r} looks like several labels. Add --label_separator "
                    f"'{separator}' if it is, or --label_separator none if it is one class."
                )
