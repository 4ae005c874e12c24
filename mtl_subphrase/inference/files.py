"""Predict a whole file, a batch of rows at a time."""

import logging
import os
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from tqdm.auto import tqdm

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.columns import running_text, text_columns, text_reader
from mtl_subphrase.data.sources import Source, open_table
from mtl_subphrase.data.table import Row, Table, in_batches
from mtl_subphrase.data.writer import check_output, write_rows
from mtl_subphrase.errors import UserError
from mtl_subphrase.inference.classifier import Classifier
from mtl_subphrase.inference.explain import Evidence
from mtl_subphrase.inference.tagger import Entity, Tagger

logger = logging.getLogger(__name__)

_SPAN = pa.struct(
    {"text": pa.string(), "label": pa.string(), "column": pa.string()}
    | {"start": pa.int64(), "end": pa.int64()}
)


def predict_file(
    model: Classifier | Tagger,
    file: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    explain: bool = False,
    **options: Any,
) -> None:
    """Write the file's rows with `prediction`, `score` and, with `explain`, `phrases`.

    A tagger's prediction is a list of entities. The extension of `output` picks the format; without
    it, CSV goes to standard output. `options` are the flags that read a file.
    """
    arguments = ReadingArguments(**options)
    target = None if output is None else Path(output).expanduser()
    if target:
        check_output(target, file)
    added = _added_columns(model, explain)
    table = open_table(file, arguments)
    if isinstance(model, Tagger):
        columns, read_cells = running_text(table, arguments)
    else:
        columns = text_columns(table, arguments, model.origin.layout.text_columns)
        read_cells = text_reader(table, columns)
    logger.info("Text: %s.", columns)
    # A first pass, so that a fault in the last row does not show only after hours.
    total = sum(1 for _ in map(read_cells, table))

    def batches() -> Iterator[list[Row]]:
        empty = 0
        with tqdm(total=total, unit="row", disable=not sys.stderr.isatty()) as bar:
            for rows in in_batches(table):
                cells = list(map(read_cells, rows))
                if isinstance(model, Tagger):
                    found = _entities(model, cells, columns)
                else:
                    found = _classes(model, cells, columns, explain)
                empty += sum(own[0] is None for own in found)
                yield [[*row, *own] for row, own in zip(rows, found, strict=True)]
                bar.update(len(rows))
        if empty:
            logger.warning("%d rows have no text, so their predictions are empty.", empty)

    write_rows(target, _schema(table, added), batches(), source=table)
    if target:
        logger.info("Wrote %d rows to %s.", total, target)


def _span(found: Entity | Evidence, column: str) -> dict[str, Any]:
    values = (found.text, found.label, column, found.start, found.end)
    return dict(zip(_SPAN.names, values, strict=True))


def _classes(
    model: Classifier, rows: list[list[str]], columns: list[str], explain: bool
) -> list[Row]:
    return [
        [own.label, own.score, *[[_span(p, columns[p.part]) for p in own.phrases]] * explain]
        for own in model.predict(rows, explain=explain)
    ]


def _entities(model: Tagger, rows: list[list[str]], columns: list[str]) -> list[Row]:
    of_cells = iter(model.predict(chain.from_iterable(rows)))
    found = ([(each, column) for column in columns for each in next(of_cells)] for _ in rows)
    return [[[_span(*pair) for pair in own], [each.score for each, _ in own]] for own in found]


def _added_columns(model: Classifier | Tagger, explain: bool) -> dict[str, pa.DataType]:
    if isinstance(model, Tagger):
        if explain:
            raise UserError("--explain is for classifiers. A tagger's entities have their offsets.")
        return {"prediction": pa.list_(_SPAN), "score": pa.list_(pa.float64())}
    model.predict([], explain=explain)  # refuses now what it could not do later
    added = {"prediction": pa.string(), "score": pa.float64()}
    if model.is_multi_label:
        added = {name: pa.list_(kind) for name, kind in added.items()}
    return added | ({"phrases": pa.list_(_SPAN)} if explain else {})


def _schema(table: Table, added: dict[str, pa.DataType]) -> pa.Schema:
    names = []
    for name in table.columns:
        own = name
        while own in added or (own != name and own in table.columns):
            own = f"input_{own}"
        if own != name:
            logger.warning("The input's column '%s' is kept as '%s'.", name, own)
        names.append(own)
    kinds = table.schema.types if table.schema else [pa.string()] * len(names)
    return pa.schema([*zip(names, kinds, strict=True), *added.items()])
