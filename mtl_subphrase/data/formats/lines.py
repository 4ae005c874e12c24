"""Text files: fastText's labelled lines, CoNLL, a table, or one text a line."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.columns import count_known_names
from mtl_subphrase.data.formats.conll import is_conll, read_conll_text
from mtl_subphrase.data.formats.delimited import read_delimited_text
from mtl_subphrase.data.table import HEAD_ROWS, Row, Table
from mtl_subphrase.data.text_file import TextFile

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s?")


def read_tabbed(path: Path, options: ReadingArguments) -> Table:
    file = TextFile.open(path, options.encoding)
    return (read_conll_text if is_conll(file, options) else read_delimited_text)(file, options)


def read_lines(path: Path, options: ReadingArguments) -> Table:
    file = TextFile.open(path, options.encoding)
    if is_conll(file, options):
        return read_conll_text(file, options)
    head = list(islice(filter(str.strip, file), HEAD_ROWS))

    def most(found: Iterator[object]) -> bool:
        return sum(map(bool, found)) > len(head) / 2

    def labelled() -> Iterator[Row]:
        for line in filter(str.strip, file):
            labels = _FASTTEXT_LABEL.findall(line)
            text = _FASTTEXT_LABEL.sub("", line).strip()
            yield text, labels if len(labels) > 1 else "".join(labels)

    def plain() -> Iterator[Row]:
        return ([line.rstrip("\r\n")] for line in file)

    details = {"encoding": file.encoding}
    if most(map(_FASTTEXT_LABEL.search, head)):
        return Table(str(path), ["text", "label"], labelled, {"format": "fastText", **details})
    if (
        not head
        or options.separator
        or options.header_row
        or most("\t" in line.strip() for line in head)
        or count_known_names(re.split('[\t,;|"]', head[0]), options) > 1
    ):
        return read_delimited_text(file, options)
    return Table(str(path), ["text"], plain, {"format": "lines", **details})
