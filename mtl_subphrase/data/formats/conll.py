"""CoNLL files: a word on each line, and an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.table import TAGGED, Row, Table
from mtl_subphrase.data.tags import OUTSIDE, is_marked
from mtl_subphrase.data.text_file import TextFile
from mtl_subphrase.errors import UserError

_HEAD_LINES = 5_000
_NEW_DOCUMENT = re.compile(r"\s*(-DOCSTART-|# ?newdoc\b.*=|# newdoc\s*$|#begin document)")
_REMARK = re.compile(r"#\s+\S|#end document")
_SETTING = re.compile(r"# [\w .-]+ = ")
_HEADER = re.compile(r"(ner?[_-]?)?(tags?|labels?)|ner", re.IGNORECASE)


def read_conll(path: Path, options: ReadingArguments) -> Table:
    return read_conll_text(TextFile.open(path, options.encoding), options)


def is_conll(file: TextFile, options: ReadingArguments) -> bool:
    """Tell whether most lines have as many cells, and a tag in the same place."""
    if options.header_row is not None:
        return False
    lines = _head(file)
    rows = list(filter(None, map(_cells, lines)))
    # Texts and their classes could happen to line up, but would have no sentence breaks.
    if len(rows) == len(lines) and 2 * sum(" " in x and "\t" in x for x in lines) > len(lines):
        return False
    tags = Counter((len(row), i) for row in rows for i, cell in enumerate(row) if _is_tag(cell))
    return any(OUTSIDE in row for row in rows) and any(
        width > 1 and count > len(rows) / 2 for (width, _), count in tags.items()
    )


def read_conll_text(file: TextFile, options: ReadingArguments) -> Table:
    layout = _Layout.find(file, options)
    columns = {"word_column": layout.word + 1, "tag_column": layout.tag + 1}
    details = {"format": "CoNLL", "encoding": file.encoding, **columns}
    return Table(str(file.path), TAGGED.names, lambda: _sentences(file, layout), details, TAGGED)


def _is_tag(cell: str) -> bool:
    return cell == OUTSIDE or is_marked(cell)


def _cells(line: str) -> list[str]:
    """Cut at tabs and plain spaces. Other kinds of space are a word's own."""
    return list(filter(None, line.rstrip("\r\n\x1a").replace("\t", " ").split(" ")))


def _head(file: TextFile) -> list[str]:
    lines = islice(file, _HEAD_LINES)
    return [line for line in lines if not (_NEW_DOCUMENT.match(line) or _SETTING.match(line))]


@dataclass(frozen=True)
class _Layout:
    width: int
    word: int
    tag: int
    has_bare_types: bool

    @classmethod
    def find(cls, file: TextFile, options: ReadingArguments) -> _Layout:
        head = list(filter(None, map(_cells, _head(file))))
        if not head:
            raise UserError(f"{file.path} is empty.")
        # Lines with a tag first, so that faulty ones do not set the rule even in a short file.
        widths = Counter(len(cells) for cells in head if any(map(_is_tag, cells)))
        ((width, _),) = (widths or Counter(map(len, head))).most_common(1)
        columns = list(zip(*(cells for cells in head if len(cells) == width), strict=True))
        tag = _chosen(options.label_column, "--label_column", file, width)
        if tag is None:
            tag = _tag_column(columns, file)
        word = _chosen(options.text_column, "--text_column", file, width)
        if word is None:
            others = [i for i in range(width) if i != tag]
            word = next((i for i in others if not _is_numbering(columns[i])), None)
        if word is None or word == tag:
            raise UserError(f"{file.path} needs a word and a tag on each line.")
        marked = sum(map(is_marked, columns[tag]))
        return cls(width, word, tag, not marked and len(set(columns[tag]) - {OUTSIDE}) > 0)

    def fits(self, cells: list[str]) -> bool:
        return len(cells) == self.width and (self.has_bare_types or _is_tag(cells[self.tag]))


def _chosen(given: list[str] | None, flag: str, file: TextFile, width: int) -> int | None:
    if not given or given[0] in TAGGED.names:
        return None
    if len(given) > 1 or not given[0].isdecimal() or not 0 < int(given[0]) <= width:
        raise UserError(f"For {file.path}, {flag} is a column's number, from 1 to {width}.")
    return int(given[0]) - 1


def _tag_column(columns: Sequence[Sequence[str]], file: TextFile) -> int:
    found = [i for i, cells in enumerate(columns) if 2 * sum(map(_is_tag, cells)) >= len(cells)]
    # CoNLL-2003 tags noun phrases too.
    found = [i for i in found if {"B-NP", "I-NP"}.isdisjoint(columns[i])] or found
    found = [i for i in found if set(columns[i]) != {OUTSIDE}] or found[-1:]
    if not found:
        raise UserError(f"No column of {file.path} holds entity tags, such as O and B-PER.")
    if len(found) > 1:
        raise UserError(
            f"The columns {[i + 1 for i in found]} of {file.path} all hold entity tags. Choose "
            f"one, as in --label_column {found[0] + 1}."
        )
    return found[0]


def _is_numbering(cells: Sequence[str]) -> bool:
    """Tell a column of line or sentence numbers from one of words."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    steps = sum(b - a in (0, 1) or b <= 1 for a, b in pairwise(numbers))
    return steps > len(cells) / 2


def _sentences(file: TextFile, layout: _Layout) -> Iterator[Row]:
    words: list[str] = []
    tags: list[str] = []
    document, is_first = 0, True
    for number, line in enumerate(file, 1):
        cells, begins_document = _cells(line), bool(_NEW_DOCUMENT.match(line))
        if begins_document or not cells:
            if words:
                yield words, tags, document
            words, tags, document = [], [], document + begins_document
            continue
        if not words and _SETTING.match(line):
            continue
        if len(cells) != layout.width:
            cells = _mended(cells, line, layout)
        if is_first and len(cells) == layout.width and _HEADER.fullmatch(cells[layout.tag]):
            pass
        elif layout.fits(cells):
            words.append(cells[layout.word])
            tags.append(cells[layout.tag])
        elif words or not _REMARK.match(line):
            fault = (
                f"'{cells[layout.tag][:40]}' is not a tag such as O or B-PER"
                if len(cells) == layout.width
                else f"it has {len(cells)} columns, and most lines have {layout.width}"
            )
            raise UserError(f"Line {number} of {file.path} is malformed: {fault}.")
        is_first = False
    if words:
        yield words, tags, document


def _mended(cells: list[str], line: str, layout: _Layout) -> list[str]:
    """Allow for a word that is empty or, between tabs, holds spaces."""
    tabbed = [cell.strip(" ") for cell in line.rstrip(" \t\r\n").split("\t")]
    if len(tabbed) == layout.width:
        return tabbed
    is_blank = line[0] in " \t" and len(cells) == layout.width - 1 and layout.word == 0
    return ["", *cells] if is_blank else cells
