"""Typed tables: parquet files, Datasets and DataFrames."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import ClassLabel, Dataset, Features

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.formats.grid import distinct_names
from mtl_subphrase.data.table import Row, Table
from mtl_subphrase.errors import UserError

_BATCH_ROWS = 1_000


def read_parquet(path: Path, options: ReadingArguments) -> Table:
    def refuse(error: Exception) -> UserError:
        return UserError(f"Could not read {path} as parquet: {error}")

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            with pq.ParquetFile(path) as file:
                yield from file.iter_batches(_BATCH_ROWS)
        except (OSError, pa.ArrowException) as error:
            raise refuse(error) from error

    try:
        schema = pq.read_schema(path)
    except (OSError, pa.ArrowException) as error:
        raise refuse(error) from error
    described = b"huggingface" in (schema.metadata or {})
    features = Features.from_arrow_schema(schema) if described else {}
    return _table(str(path), "parquet", schema, features, batches)


def read_dataset(name: str, rows: Dataset) -> Table:
    def batches() -> Iterable[pa.Table]:
        return rows.with_format("arrow").iter(_BATCH_ROWS)

    return _table(name, "Dataset", rows.data.schema, rows.features, batches)


def read_frame(name: str, frame: Any) -> Table:
    """Read a pandas DataFrame cell by cell, since its columns may mix types."""

    def plain(cell: Any) -> Any:
        if isinstance(cell, set | tuple):
            return list(cell)
        return cell.tolist() if hasattr(cell, "tolist") else cell

    def stream() -> Iterator[Row]:
        cells = frame.astype(object).where(frame.notna(), None)
        return ([plain(cell) for cell in row] for row in cells.itertuples(index=False, name=None))

    return Table(name, distinct_names(list(frame.columns)), stream, {"format": "DataFrame"})


def _table(
    name: str, format: str, schema: pa.Schema, features: Any, batches: Callable[[], Iterable[Any]]
) -> Table:
    class_names = {}
    for i, column in enumerate(schema):
        feature = features.get(column.name)
        if isinstance(inner := getattr(feature, "feature", feature), ClassLabel):
            class_names[i] = inner.names
            kind = pa.string() if inner is feature else pa.list_(pa.string())
            schema = schema.set(i, column.with_type(kind))

    def stream() -> Iterator[Row]:
        for batch in batches():
            columns = [column.to_pylist() for column in batch.columns]
            for i, names in class_names.items():
                columns[i] = [_named(cell, names) for cell in columns[i]]
            yield from zip(*columns, strict=True)

    return Table(name, distinct_names(schema.names), stream, {"format": format}, schema)


def _named(index: Any, names: list[str]) -> Any:
    if isinstance(index, list):
        return [_named(each, names) for each in index]
    return None if index is None or index < 0 else names[index]  # -1 means no label
