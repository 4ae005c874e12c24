"""Pass the texts of a file, or of standard input, through a function, and keep all else."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from mtl_subphrase.atomic import staged
from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.table import Row, Table, in_batches
from mtl_subphrase.data.text_file import TextFile, decoded_lines
from mtl_subphrase.errors import UserError

type Change = Callable[[list[str], range], list[str]]  # texts and their numbers -> new texts


def is_table(file: str, options: ReadingArguments) -> bool:
    """Tell a table, of which only the text columns are rewritten, from lines of text."""
    suffix = Path(file).suffix.lower()
    if options.text_column or options.separator:
        return True
    if suffix in ("", ".txt"):
        return False
    from mtl_subphrase.data.formats import READER_OF_SUFFIX  # slow to import, for a filter

    return suffix in READER_OF_SUFFIX


def lines_of(file: str, options: ReadingArguments) -> Iterator[Row]:
    """Yield each line's text and its end. `-` is standard input."""
    if file == "-":
        lines = decoded_lines(sys.stdin.buffer, options.encoding or "utf-8", "standard input")
    elif (path := Path(file).expanduser()).is_file():
        lines = iter(TextFile.open(path, options.encoding))
    else:  # a pipe can be read only once
        lines = decoded_lines(path.open("rb"), options.encoding or "utf-8", path)
    rows = ((text, line[len(text) :]) for line in lines for text in [line.rstrip("\r\n")])
    return iter(Table(file, ["text", "end"], lambda: rows, {}))  # which checks the limits


def rewrite(file: str, output: Path | None, change: Change, options: ReadingArguments) -> None:
    """Write to `output`, whole or not at all, or else to standard output."""
    if is_table(file, options):
        _rewrite_table(file, output, change, options)
        return
    rows = lines_of(file, options)
    batches = ([row] for row in rows) if file == "-" and sys.stdin.isatty() else in_batches(rows)
    chunks = (
        "".join(text + end for text, end in batch).encode(errors="replace")
        for batch in _changed(batches, [0], change)
    )
    if output is None:
        for chunk in chunks:
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
        return
    from mtl_subphrase.data.writer import check_is_not_input

    check_is_not_input(output, file)
    with staged(output) as staging, staging.open("wb") as stream:
        stream.writelines(chunks)


def _rewrite_table(
    file: str, output: Path | None, change: Change, options: ReadingArguments
) -> None:
    from mtl_subphrase.data.columns import text_columns
    from mtl_subphrase.data.sources import open_table
    from mtl_subphrase.data.writer import check_output, write_rows

    if file == "-":
        raise UserError("Standard input is read as lines. Give a table as a file.")
    if output:
        check_output(output, file)
    table = open_table(file, options)
    columns = [table.columns.index(name) for name in text_columns(table, options)]
    schema = table.schema or pa.schema(dict.fromkeys(table.columns, pa.string()))
    write_rows(output, schema, _changed(in_batches(table), columns, change), source=table)


def _changed(
    batches: Iterable[list[Row]], columns: list[int], change: Change
) -> Iterator[list[Row]]:
    done = 0
    for batch in batches:
        rows = [list(row) for row in batch]
        cells = [(row, column) for row in rows for column in columns]
        texts = [row[column] if isinstance(row[column], str) else "" for row, column in cells]
        new = change(texts, range(done, done := done + len(texts)))
        for (row, column), old, text in zip(cells, texts, new, strict=True):
            if old:
                row[column] = text
        yield list(rows)
