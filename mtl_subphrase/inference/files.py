"""Predict a whole file, a batch of rows at a time."""

import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from tqdm.auto import tqdm

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.columns import text_columns, text_reader
from mtl_subphrase.data.sources import Source, open_table
from mtl_subphrase.data.table import Row, Table, in_batches
from mtl_subphrase.data.writer import check_output, write_rows
from mtl_subphrase.inference.classifier import Classifier, Prediction

logger = logging.getLogger(__name__)

_PHRASE = pa.struct(
    {"text": pa.string(), "label": pa.string(), "column": pa.string()}
    | {"start": pa.int64(), "end": pa.int64()}
)


def predict_file(
    classifier: Classifier,
    file: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    explain: bool = False,
    **options: Any,
) -> None:
    """Write the file's rows with `prediction`, `score` and, with `explain`, `phrases`.

    The extension of `output` picks the format; without it, CSV goes to standard output. `options`
    are the flags that read a file, such as `text_column`.
    """
    arguments = ReadingArguments(**options)
    target = None if output is None else Path(output).expanduser()
    if target:
        check_output(target, file)
    classifier.predict([], explain=explain)  # refuses now what it could not do later
    table = open_table(file, arguments)
    columns = text_columns(table, arguments, classifier.origin.layout.text_columns)
    logger.info("Text: %s.", columns)
    read_cells = text_reader(table, columns)
    # A first pass, so that a fault in the last row does not show only after hours.
    total = sum(1 for _ in map(read_cells, table))

    def added_cells(prediction: Prediction) -> list[Any]:
        phrases = [
            dict(
                zip(_PHRASE.names, (p.text, p.label, columns[p.part], p.start, p.end), strict=True)
            )
            for p in prediction.phrases
        ]
        return [prediction.label, prediction.score, *[phrases] * explain]

    def batches() -> Iterator[list[Row]]:
        empty = 0
        with tqdm(total=total, unit="row", disable=not sys.stderr.isatty()) as bar:
            for rows in in_batches(table):
                found = classifier.predict(map(read_cells, rows), explain=explain)
                empty += sum(prediction.label is None for prediction in found)
                yield [[*row, *added_cells(own)] for row, own in zip(rows, found, strict=True)]
                bar.update(len(rows))
        if empty:
            logger.warning("%d rows have no text, so their predictions are empty.", empty)

    schema = _schema(table, multi_label=classifier.is_multi_label, explain=explain)
    write_rows(target, schema, batches(), source=table)
    if target:
        logger.info("Wrote %d rows to %s.", total, target)


def _schema(table: Table, *, multi_label: bool, explain: bool) -> pa.Schema:
    added = {"prediction": pa.string(), "score": pa.float64()}
    if multi_label:
        added = {name: pa.list_(kind) for name, kind in added.items()}
    if explain:
        added["phrases"] = pa.list_(_PHRASE)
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
