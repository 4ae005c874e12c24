"""What every format is read into."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import pyarrow as pa

from mtl_subphrase.batching import batched
from mtl_subphrase.errors import UserError

MAX_CELL_CHARACTERS = 10_000_000
MAX_COLUMNS = 5_000
HEAD_ROWS = 1_000
TAGGED = pa.schema(
    {"tokens": pa.list_(pa.string()), "tags": pa.list_(pa.string()), "document": pa.int32()}
)
_BATCH_ROWS, _BATCH_CHARACTERS = 1024, 4_000_000

type Row = Sequence[Any]


@dataclass
class Table:
    """Named columns, and rows that can be streamed any number of times."""

    name: str  # for messages
    columns: list[str]
    stream: Callable[[], Iterator[Row]]
    details: dict[str, Any]  # the format, and what was found out about the file
    schema: pa.Schema | None = None  # where the format has types
    has_header: bool = True

    def __post_init__(self) -> None:
        if not self.columns:
            raise UserError(f"{self.name} is empty.")
        if len(self.columns) > MAX_COLUMNS:
            raise UserError(
                f"{self.name} has {len(self.columns):,} columns; the limit is {MAX_COLUMNS:,}."
            )

    def __iter__(self) -> Iterator[Row]:
        for number, row in enumerate(self.stream(), 1):
            for cell in row:
                if isinstance(cell, str) and len(cell) > MAX_CELL_CHARACTERS:
                    raise UserError(
                        f"Row {number} of {self.name} has a cell of {len(cell):,} characters; "
                        f"the limit is {MAX_CELL_CHARACTERS:,}."
                    )
            yield row

    @cached_property
    def head(self) -> list[Row]:
        return list(islice(self, HEAD_ROWS))


def in_batches(all_rows: Iterable[Row]) -> Iterator[list[Row]]:
    def characters(row: Row) -> int:
        return sum(len(cell) for cell in row if isinstance(cell, str))

    return batched(all_rows, characters, _BATCH_CHARACTERS, _BATCH_ROWS)


def concatenate(name: str, parts: list[Table]) -> Table:
    """Join the shards of one split."""
    first = parts[0]
    for part in parts:
        if sorted(part.columns) != sorted(first.columns):
            raise UserError(f"{part.name} and {first.name} have different columns.")

    def stream() -> Iterator[Row]:
        for part in parts:
            order = [part.columns.index(column) for column in first.columns]
            yield from ([row[i] for i in order] for row in part.stream())

    if len(parts) == 1:
        return first
    return Table(name, first.columns, stream, first.details, has_header=first.has_header)
