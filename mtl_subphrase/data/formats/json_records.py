"""JSON and JSON Lines, under either's extension."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.formats.grid import distinct_names
from mtl_subphrase.data.table import MAX_COLUMNS, Table
from mtl_subphrase.data.text_file import TextFile
from mtl_subphrase.errors import UserError


def read_json(path: Path, options: ReadingArguments) -> Table:
    file = TextFile.open(path, options.encoding)
    first = list(islice(filter(str.strip, file), 2))
    if not first:
        raise UserError(f"{path} is empty.")
    is_lines = len(first) == 2 and _is_json(first[0])
    parsed = [] if is_lines else _rows_of_document(path, _parse(path, "".join(file), 1))

    def records() -> Iterator[dict[str, Any]]:
        streamed = (_parse(path, line, n) for n, line in enumerate(file, 1) if line.strip())
        for number, value in enumerate(streamed if is_lines else parsed, 1):
            if not isinstance(value, dict | str):
                raise UserError(f"Record {number} of {path} is not an object with named fields.")
            yield {"text": value} if isinstance(value, str) else value

    keys: dict[str, Any] = {}
    for record in records():
        keys |= record
        if len(keys) > MAX_COLUMNS:
            break  # for the Table to refuse
    return Table(
        str(path),
        distinct_names(list(keys)),
        lambda: ([record.get(key) for key in keys] for record in records()),
        {"format": "JSON Lines" if is_lines else "JSON", "encoding": file.encoding},
    )


def _is_json(line: str) -> bool:
    try:
        json.loads(line, strict=False)
    except ValueError, RecursionError:
        return False
    return True


def _parse(path: Path, text: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip(), strict=False)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise UserError(
            f"Line {line} of {path} is not valid JSON: {getattr(error, 'msg', error)}."
        ) from error


def _rows_of_document(path: Path, document: Any) -> list[Any]:
    """Take a list of records, bare or under one key, or any of pandas' layouts."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    tables = [
        k for k, v in document.items() if v and isinstance(v, list) and isinstance(v[0], dict)
    ]
    if len(tables) > 1:
        raise UserError(f"{path} has several lists of records: {tables}. Save each as a file.")
    try:
        if tables:
            return document[tables[0]]
        if document.keys() - {"index"} == {"columns", "data"}:
            return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
        if values and all(isinstance(value, list) for value in values):
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    except (ValueError, TypeError) as error:
        raise UserError(f"The columns of {path} differ in length.") from error
    if values and all(isinstance(value, dict) for value in values):
        if not all(key.isdigit() for key in values[0]):
            return values  # records under their ids
        return [{name: column.get(i) for name, column in document.items()} for i in values[0]]
    return [document]
