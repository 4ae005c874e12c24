"""Write rows as CSV, TSV, JSON Lines or parquet, a batch at a time."""

import csv
import io
import json
import math
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.parquet as pq

from mtl_subphrase.atomic import staged
from mtl_subphrase.data.cells import as_text
from mtl_subphrase.data.table import Row, Table
from mtl_subphrase.errors import UserError, printable

type Batches = Iterable[Sequence[Row]]

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")  # with the full-width signs
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?")


def check_output(path: Path, source: object) -> None:
    """Refuse a format that cannot be written, and a path that is the input or lies in it."""
    if path.suffix.lower() not in _SUFFIXES or path.is_dir():
        raise UserError(f"--output must be a file that ends in one of {', '.join(_SUFFIXES)}.")
    check_is_not_input(path, source)


def check_is_not_input(path: Path, source: object) -> None:
    if isinstance(source, str | os.PathLike) and (input := Path(source).expanduser()).exists():
        places = [path.resolve(), *path.resolve().parents]
        if any(place.exists() and place.samefile(input) for place in places):
            raise UserError(f"--output {path} would change the input. Choose another path.")


def write_rows(path: Path | None, schema: pa.Schema, batches: Batches, *, source: Table) -> None:
    """Write rows that were made from `source`, to a file or as CSV to standard output."""
    if path is None:
        write_standard_output(schema.names, batches)
    else:
        is_plain = source.details.get("encoding", "utf-8") in ("utf-8", "ascii")
        write_file(path, schema, batches, for_excel="sheet" in source.details or not is_plain)


def write_file(path: Path, schema: pa.Schema, batches: Batches, *, for_excel: bool) -> None:
    """Write the whole file or, if anything fails, leave `path` as it was."""
    suffix = path.suffix.lower()
    with staged(path) as staging:
        if suffix == ".parquet":
            _write_parquet(staging, schema, batches)
        elif suffix == ".jsonl":
            # Half a surrogate pair goes back out as the escape that it came in as.
            with staging.open("w", encoding="utf-8", errors="backslashreplace") as file:
                _write_json_lines(file, schema.names, batches)
        else:
            # Excel takes a file for UTF-8 only if it has a byte-order mark.
            encoding = "utf-8-sig" if for_excel else "utf-8"
            with staging.open("w", encoding=encoding, newline="") as file:
                _write_csv(file, schema.names, batches, "\t" if suffix == ".tsv" else ",")


def write_standard_output(columns: list[str], batches: Batches) -> None:
    """Write CSV in UTF-8, whatever the locale. On a terminal, control characters are spelt out."""
    if sys.stdout.isatty():
        columns = list(map(printable, columns))
        batches = ([[printable(as_text(c)) for c in row] for row in rows] for rows in batches)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    _write_csv(sys.stdout, columns, batches)


def _write_csv(file: TextIO, columns: list[str], batches: Batches, separator: str = ",") -> None:
    writer = csv.writer(file, delimiter=separator)
    writer.writerow(map(_inert, columns))
    for rows in batches:
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: Any) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    text = as_text(cell)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _write_json_lines(file: TextIO, columns: list[str], batches: Batches) -> None:
    for rows in batches:
        for row in rows:
            cells = (None if isinstance(c, float) and not math.isfinite(c) else c for c in row)
            record = dict(zip(columns, cells, strict=True))
            line = json.dumps(record, ensure_ascii=False, default=as_text)
            # Some readers end a line at these too.
            file.write(re.sub("[\x85\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", line) + "\n")


def _write_parquet(path: Path, schema: pa.Schema, batches: Batches) -> None:
    with pq.ParquetWriter(path, schema) as writer:
        for rows in batches:
            columns = [
                [None if cell is None else as_text(cell) for cell in cells]
                if field.type == pa.string()
                else list(cells)
                for field, cells in zip(schema, zip(*rows, strict=True), strict=True)
            ]
            writer.write_table(pa.table(columns, schema=schema))
