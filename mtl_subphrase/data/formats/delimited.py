"""CSV and TSV: which separator, and whether quotes enclose cells."""

import csv
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.columns import count_known_names
from mtl_subphrase.data.formats.grid import (
    Line,
    head_of,
    is_blank,
    named_header,
    read_grid,
    usual_width,
)
from mtl_subphrase.data.table import HEAD_ROWS, MAX_CELL_CHARACTERS, Table
from mtl_subphrase.data.text_file import TextFile
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)

_SEPARATORS = "\t,;|"


class _MalformedError(UserError):
    pass


@dataclass(frozen=True)
class _Dialect:
    file: TextFile
    separator: str
    quoted: bool = True
    strict: bool = True
    spaced: bool = False  # a space follows each separator

    def __call__(self) -> Iterator[Line]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        reader = csv.reader(
            self.file,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=self.strict,
            skipinitialspace=self.spaced,
        )
        number = 1
        try:
            for row in reader:
                is_hint = number == 1 and _hinted_separator(self.separator.join(row))
                yield number, [] if is_hint else row
                number = reader.line_num + 1
        except csv.Error as error:
            cause = (
                f"a cell of over {MAX_CELL_CHARACTERS:,} characters, which is the limit"
                if "limit" in str(error)
                else "a quote that is not closed or not doubled"
            )
            raise _MalformedError(
                f"Line {number} of {self.file.path} has {cause}. Mend it, or add --quoting none "
                "if quotes in this file are plain text."
            ) from error


def _hinted_separator(line: str) -> str | None:
    """Read the first line by which Excel is told the separator."""
    match = re.fullmatch(r"sep=(.)", line.rstrip("\r\n"))
    return match[1] if match else None


def read_delimited(path: Path, options: ReadingArguments) -> Table:
    return read_delimited_text(TextFile.open(path, options.encoding), options)


def read_delimited_text(file: TextFile, options: ReadingArguments) -> Table:
    sample = "".join(islice(file, HEAD_ROWS))
    given = options.separator or _hinted_separator(next(iter(file), ""))
    dialects = [_Dialect(file, s, spaced=_is_spaced(sample, s)) for s in given or _SEPARATORS]
    dialect = dialects[0] if given else _choose_separator(dialects, options)
    dialect = _choose_quoting(dialect, options)
    details = {
        "format": "TSV" if dialect.separator == "\t" else "CSV",
        "encoding": file.encoding,
        "separator": dialect.separator,
        "quoting": "standard" if dialect.quoted else "none",
    }
    return read_grid(str(file.path), dialect, options, details)


def _is_spaced(sample: str, separator: str) -> bool:
    followers = re.findall(rf"{re.escape(separator)}([^\r\n])", sample)
    return separator != " " and followers.count(" ") > 0.9 * len(followers)


def _choose_separator(dialects: list[_Dialect], options: ReadingArguments) -> _Dialect:
    merits = {dialect: _merit(dialect, options) for dialect in dialects}
    best = [dialect for dialect in dialects if merits[dialect] == max(merits.values())]
    _, _, has_columns = merits[best[0]]
    # Tabs come first: prose may have a comma in every row, but hardly a tab.
    if len(best) > 1 and has_columns and best[0].separator != "\t":
        choices = " or ".join(f"--separator '{dialect.separator}'" for dialect in best)
        raise UserError(f"{best[0].file.path} can be cut into columns in two ways. Add {choices}.")
    return best[0]


def _merit(dialect: _Dialect, options: ReadingArguments) -> tuple[int, float, bool]:
    """Rank a separator: by the column names that it reveals, then by how even its rows are."""
    head = []
    with suppress(_MalformedError):
        head = head_of(replace(dialect, strict=False)())
    if not head:
        return -1, 0, False
    header = named_header(head, options)
    rows = [line for line in head if not header or line[0] >= header[0]]
    width = len(header[1]) if header else usual_width(rows)
    evenness = sum(len(row) == width for _, row in rows) / len(rows)
    names = count_known_names(header[1], options) if header else 0
    if width > 1:
        return names, evenness, True
    # A single column is even under any absent separator, so it yields to a fairly even table.
    return names, 0.7 * evenness, False


@dataclass(frozen=True)
class _Census:
    short: list[int]  # the lines of rows with fewer cells than the table, and with more
    long: list[int]
    # Cells span lines, and none of them holds a quote: a doubled one would be no accident.
    may_have_strays: bool


def _census(dialect: _Dialect, options: ReadingArguments) -> _Census:
    head = head_of(dialect())
    if not head:
        raise UserError(f"{dialect.file.path} is empty.")
    header = named_header(head, options)
    width = len(header[1]) if header else usual_width(head)
    fitting = (width, max(width, usual_width(head)))
    start = next(number for number, row in head if len(row) == width) if not header else header[0]
    short: list[int] = []
    long: list[int] = []
    holds_quote: set[bool] = set()
    for number, row in dialect():
        for cell in row:
            if "\n" in cell or "\r" in cell:
                holds_quote.add('"' in cell)
        if number >= start and len(row) not in fitting and not is_blank(row):
            (short if len(row) < width else long).append(number)
    return _Census(short, long, holds_quote == {False})


def _choose_quoting(quoted: _Dialect, options: ReadingArguments) -> _Dialect:
    """Read the whole file both ways, because one stray quote can swallow many rows."""
    path, literal = quoted.file.path, replace(quoted, quoted=False)
    if options.quoting is not None:
        return quoted if options.quoting == "standard" else literal
    try:
        census = _census(quoted, options)
    except _MalformedError:
        if not _fits_literally(literal, options):
            raise
        logger.info("%s has stray quotes, so all its quotes are read as text.", path)
        return literal
    spans_lines = census.may_have_strays and _fits_literally(literal, options)
    if spans_lines and (census.short or census.long):
        return literal
    if spans_lines:
        raise UserError(
            f"In {path}, quotes span lines that could each be a row. Add --quoting none if they "
            "are stray quotes, or --quoting standard if they enclose texts with line breaks."
        )
    if census.short and not census.long:
        logger.warning(
            "%d rows of %s have fewer cells than the table, first at line %d. Their last columns "
            "count as empty.",
            len(census.short),
            path,
            census.short[0],
        )
    return quoted


def _fits_literally(literal: _Dialect, options: ReadingArguments) -> bool:
    """Tell whether every line is a whole row of several cells, and its quotes can be text."""
    head = head_of(literal())
    # A quoted cell in most rows shows that the writer did enclose cells.
    enclosed = sum(any(re.fullmatch(r'".*"', cell) for cell in row) for _, row in head)
    if enclosed > len(head) / 2 or all(len(row) == 1 for _, row in head):
        return False
    census = _census(literal, options)
    return not (census.short or census.long)
