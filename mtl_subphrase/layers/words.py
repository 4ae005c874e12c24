"""A batch of documents as words, without padding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import Self

import numpy as np
from torch import Tensor

from mtl_subphrase.layers.pack import to_device


@dataclass(frozen=True)
class Steps:
    """The order in which a recurrent layer reads: every document's first word, then the second.

    Longer documents come first, so each step continues the first rows of the one before.
    """

    order: np.ndarray  # the word that each row holds
    sizes: list[int]  # rows in each step

    @cached_property
    def earlier(self) -> np.ndarray:
        """For each row past the first step, the row that it continues."""
        rows = np.arange(self.sizes[0], len(self.order))
        return rows - np.repeat(self.sizes[:-1], self.sizes[1:]).astype(int)

    def undo(self, rows: Tensor) -> Tensor:
        """Put rows back in the order of the words."""
        places = np.empty_like(self.order)
        places[self.order] = np.arange(len(places))
        return take(rows, places)


@dataclass(frozen=True)
class Words:
    """Documents end to end. It lives on the host, so reading it never waits for a GPU."""

    distinct: list[str]
    ids: np.ndarray  # each word's place in `distinct`
    lengths: np.ndarray  # of the documents, at least 1

    @classmethod
    def of(cls, documents: Iterable[Sequence[str]]) -> Self:
        """An empty document becomes one empty word."""
        filled = [document or [""] for document in documents]
        words = list(chain.from_iterable(filled))
        places = dict(zip(dict.fromkeys(words), count(), strict=False))
        ids = np.fromiter(map(places.__getitem__, words), np.int64, len(words))
        return cls(list(places), ids, np.array([len(document) for document in filled]))

    @cached_property
    def ends(self) -> np.ndarray:
        return self.lengths.cumsum()

    @cached_property
    def documents(self) -> np.ndarray:
        """The document of each word."""
        return np.arange(len(self.lengths)).repeat(self.lengths)

    def steps(self, *, reverse: bool = False) -> Steps:
        longest_first = np.argsort(-self.lengths, kind="stable")
        is_word = np.arange(self.lengths.max())[:, None] < self.lengths[longest_first]
        step, rank = is_word.nonzero()
        document = longest_first[rank]
        offset = -1 - step if reverse else step - self.lengths[document]
        return Steps(self.ends[document] + offset, is_word.sum(1).tolist())


def take(rows: Tensor, places: np.ndarray) -> Tensor:
    return rows.index_select(0, to_device(places, rows.device))


def ranges(starts: np.ndarray, counts: np.ndarray, step: int = 1) -> np.ndarray:
    """Join `count` evenly spaced numbers from each start.

    >>> ranges(np.array([10, 20]), np.array([3, 2]), step=2).tolist()
    [10, 12, 14, 20, 22]
    """
    firsts = counts.cumsum() - counts
    return (starts - firsts * step).repeat(counts) + np.arange(0, counts.sum() * step, step)
