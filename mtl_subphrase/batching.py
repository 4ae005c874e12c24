"""Cut a stream into batches of bounded size."""

import math
from collections.abc import Callable, Iterable, Iterator


def batched[Item](
    items: Iterable[Item], size_of: Callable[[Item], int], size: int, count: float = math.inf
) -> Iterator[list[Item]]:
    """End a batch once it has `count` items, or their sizes add up to more than `size`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size_of(item)
        if len(batch) >= count or total > size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
