"""Which documents each process trains on at each step."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtl_subphrase.models.collator import Document

_DRAWN_AT_ONCE = 512


def deal(lengths: Sequence[int], hands: int) -> list[list[int]]:
    """Share indices out so that each hand holds about as many tokens, longest first."""
    dealt: list[list[int]] = [[] for _ in range(hands)]
    loads = [0] * hands
    for index in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        lightest = loads.index(min(loads))
        dealt[lightest].append(index)
        loads[lightest] += lengths[index]
    return dealt


@dataclass(frozen=True)
class FreshDocuments:
    """Training documents that differ in every epoch. `draw` takes their rows and the epoch."""

    size: int
    draw: Callable[[list[int], int], Sequence[Document]]

    def __len__(self) -> int:
        return self.size


type TrainingDocuments = Sequence[Document] | FreshDocuments


@dataclass
class Batches:
    """An epoch's steps. They depend on the seed and the epoch alone, so every process knows the
    whole batch without a message, and no row is repeated to even the shares out.
    """

    dataset: TrainingDocuments
    batch_size: int
    seed: int
    shuffle: bool = True
    drop_last: bool = False
    epoch: int = 0
    first_step: int = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        whole, rest = divmod(len(self.dataset), self.batch_size)
        return max(1, whole + (rest > 0 and not self.drop_last))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        order = np.arange(len(self.dataset))
        if self.shuffle:
            np.random.default_rng([self.seed, self.epoch]).shuffle(order)
        size, end = self.batch_size, len(self) * self.batch_size
        # Noise and tokenizers cost less a text when they get many at once.
        at_once = size * max(1, _DRAWN_AT_ONCE // size)
        for start in range(self.first_step * size, end, at_once):
            rows = order[start : min(end, start + at_once)].tolist()
            if isinstance(self.dataset, FreshDocuments):
                documents = self.dataset.draw(rows, self.epoch)
            else:
                documents = [self.dataset[row] for row in rows]
            for first in range(0, len(rows), size):
                yield {"documents": documents[first : first + size]}
