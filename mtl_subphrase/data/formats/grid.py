"""Find the table in rows of cells: below any title, with or without a header."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from typing import Any

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.cells import as_text, clean
from mtl_subphrase.data.columns import count_known_names
from mtl_subphrase.data.table import HEAD_ROWS, Row, Table
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)

type Line = tuple[int, Row]  # with its number in the file, from 1

_MAX_TITLE_ROWS = 30
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ T-]*")


def is_blank(row: Row) -> bool:
    return not any(cell is not None and str(cell).strip() for cell in row)


def head_of(lines: Iterator[Line]) -> list[Line]:
    """Return the first rows that have content, cleaned."""
    filled = ((number, row) for number, row in lines if not is_blank(row))
    return [(n, [clean(cell) for cell in row]) for n, row in islice(filled, HEAD_ROWS)]


def usual_width(head: list[Line]) -> int:
    # From below, so that a title does not win a tie.
    return Counter(len(row) for _, row in head[::-1]).most_common(1)[0][0]


def distinct_names(cells: Row) -> list[str]:
    """Name every column: an unnamed one by its position, and a repeated name with its position."""
    names = [clean(cell) or f"column_{i}" for i, cell in enumerate(cells, 1)]
    counts = Counter(names)
    return [f"{name}_{i}" if counts[name] > 1 else name for i, name in enumerate(names, 1)]


def named_header(head: list[Line], options: ReadingArguments) -> Line | None:
    """Return the row that has the most column names that we know or that the user gave."""
    best, most = None, 0
    for i, (number, row) in enumerate(head[:_MAX_TITLE_ROWS]):
        count = count_known_names(row, options)
        # One name alone may be a row's label, such as "comment", or its whole text.
        if count == 1 and (_follows_data(i, head) or _looks_like_data(row, head)):
            # But in a first row such as `message,spam`, only the other name recurs as a label.
            known = [cell if count_known_names([cell], options) else "" for cell in row]
            if i > 0 or _most_words([row]) > 1 or _looks_like_data(known, head[1:]):
                continue
        if count > most:
            best, most = (number, row), count
    return best


def _looks_like_data(row: Row, head: list[Line]) -> bool:
    """Tell whether a cell recurs in its column, or is a number or a date among others."""
    others = [other for _, other in head if other != row]
    for i, cell in enumerate(row):
        column = [other[i] for other in others if i < len(other) and other[i]]
        if cell in column:
            return True
        if cell and column and all(map(_NUMBER_OR_DATE.fullmatch, [cell, *column[-20:]])):
            return True
    return False


def _follows_data(index: int, head: list[Line]) -> bool:
    """Tell whether the row above is as full as this one, with no gap between them."""
    (above_number, above), (number, row) = head[index - 1], head[index]
    return index > 0 and above_number == number - 1 and _filled(above) >= _filled(row)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _find_header(name: str, head: list[Line], options: ReadingArguments) -> tuple[int, Row | None]:
    """Return the number of the last row above the data, and the header if there is one."""
    if header := named_header(head, options):
        return header
    usual = Counter(_filled(row) for _, row in head[::-1]).most_common(1)[0][0]
    titles = list(takewhile(lambda line: _filled(line[1]) == 1 < usual, head))
    rest = head[len(titles) :]
    # Details of an export, such as its date, end at a gap.
    above = takewhile(lambda line: not _looks_like_data(line[1], rest), rest[:_MAX_TITLE_ROWS])
    gaps = (i for i, (number, _) in enumerate(above, 1) if rest[i:] and rest[i][0] > number + 1)
    gap = next(gaps, 0) if usual > 1 else 0
    if gap and not _looks_like_data(rest[gap][1], rest):
        rest, gap = rest[gap:], 0
    (number, first), below = rest[0], [row for _, row in rest[1:]]
    words, usual_words = _most_words([first]), _most_words(below)
    if _looks_like_data(first, rest) or (len(first) == 1 and words > 3):
        # Without a header, a row of one cell is a title only if a gap sets it apart.
        has_gap = bool(titles) and titles[-1][0] < number - 1
        return (number - 1 if has_gap else 0), None
    # A single column has nothing to tell a name from a short text by.
    are_names = len(first) > 1 and words <= 3 and not re.search("[@!?,]", "".join(first))
    if are_names and usual_words > 2 * words and gap < 2:
        return number, first
    raise UserError(
        f"Cannot tell whether row {number} of {name} is a header or data: "
        f"{[cell[:40] for cell in first[:6]]}. Add --header_row {number} if it names the "
        "columns, or --header_row 0 if it does not."
    )


def _most_words(rows: list[Row]) -> int:
    """Return the words in the longest cell of the median row."""
    counts = sorted(max(len(cell.split(maxsplit=20)) for cell in row) for row in rows)
    return counts[len(counts) // 2] if counts else 0


def read_grid(
    name: str,
    lines: Callable[[], Iterator[Line]],
    options: ReadingArguments,
    details: dict[str, Any],
) -> Table:
    head = head_of(lines())
    if not head:
        raise UserError(f"{name} is empty.")
    if options.header_row is None:
        start, header = _find_header(name, head, options)
    else:
        start, header = options.header_row, dict(head).get(options.header_row)
        if start and header is None:
            raise UserError(f"Row {start} of {name} is empty. Choose another --header_row.")
    if skipped := sum(number < start for number, _ in head):
        logger.info("Passed over %d rows above the table in %s.", skipped, name)
    width = len(header) if header else usual_width(head)
    longest = max(width, usual_width(head))  # all rows but the header may end in a separator

    def body() -> Iterator[Row]:
        gap = 0
        for number, row in lines():
            if number <= start:
                continue
            if is_blank(row) and not (width == 1 and row):
                gap += 1
                continue
            # In a single column, an empty line between two texts is an empty text.
            yield from [[""]] * (gap if width == 1 else 0)
            gap = 0
            if len(row) > width and (len(row) > longest or not is_blank(row[width:])):
                raise UserError(
                    f"Row {number} of {name} has {len(row)} cells, and the table has {width} "
                    "columns. Put quotes around a text that holds the separator, or set "
                    "--separator or --header_row."
                )
            # Files that were joined repeat their header.
            if width == 1 or not header or row[0] != header[0] or list(row) != header:
                yield row if len(row) == width else [*row, *[""] * width][:width]

    unused = {i for i in range(width) if not (header and header[i])}
    for row in body():
        if not (unused := {i for i in unused if not as_text(row[i]).strip()}):
            break
    kept = [i for i in range(width) if i not in unused]
    return Table(
        name,
        distinct_names([header[i] if header else "" for i in kept]),
        (lambda: ([row[i] for i in kept] for row in body())) if unused else body,
        {**details, "header_row": start if header else 0},
        has_header=header is not None,
    )
