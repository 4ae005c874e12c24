"""Where documents lie in one unpadded row of tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

# Inside attention, lengths are rounded up to this: it suits the vector units, and bounds the number
# of matrix shapes, each of which costs a compiled kernel.
BLOCK = 16
# Documents of one rounded length share a matrix product until its scores outgrow the cache.
_SCORES_PER_GROUP = 2**19


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Copy an array to a device without making the host wait for it."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


@dataclass(frozen=True)
class Blocks:
    """A pack's rows of (token, head), regrouped as (document, head, rounded position)."""

    gather: Tensor  # packed row of each blocked row
    scatter: Tensor  # blocked row of each packed row
    surplus: Tensor  # blocked rows past the end of their document
    shapes: list[tuple[int, int]]  # matrices and rounded length of each group
    past_end: list[Tensor]  # for each group, which of the last BLOCK keys are surplus


class Pack:
    """The boundaries of documents that lie end to end, followed by `filler` meaningless tokens.

    All is computed on the host, so reading it never waits for a GPU.
    """

    def __init__(
        self, lengths: Sequence[int], *, filler: int = 0, device: torch.device | str = "cpu"
    ) -> None:
        if min(lengths) < 1:
            raise ValueError("Every document in a pack needs at least one token.")
        self.device = torch.device(device)
        self.lengths = list(lengths)
        # The filler attends only to itself, like one more document.
        self._segments = np.array(self.lengths + [filler] * (filler > 0))
        self._bounds = np.concatenate([[0], self._segments.cumsum()])
        self.longest = int(self._segments.max())
        self.bounds = to_device(self._bounds.astype(np.int32), self.device)
        positions = np.arange(self._bounds[-1]) - self._bounds[:-1].repeat(self._segments)
        positions[sum(lengths) :] = 0
        self.positions = to_device(positions, self.device)
        self._blocks: dict[int, Blocks] = {}

    def first(self, states: Tensor) -> Tensor:
        """Take each document's first row of `states` (tokens, width)."""
        return states.index_select(0, self.bounds[: len(self.lengths)])

    def mean(self, states: Tensor) -> Tensor:
        """Average `states` (tokens, width) over each document."""
        return torch.stack(
            [part.mean(0) for part in states[: sum(self.lengths)].split(self.lengths)]
        )

    def blocks(self, heads: int) -> Blocks:
        """Return the layout for attention by plain matrix products; all layers share it."""
        if heads not in self._blocks:
            self._blocks[heads] = self._lay_out(heads)
        return self._blocks[heads]

    def _lay_out(self, heads: int) -> Blocks:
        rounded = -(-self._segments // BLOCK) * BLOCK
        gather, surplus, shapes, past_end = [], [], [], []
        for length, run in groupby(np.argsort(rounded, kind="stable"), key=lambda i: rounded[i]):
            alike = list(run)
            group_size = max(1, _SCORES_PER_GROUP // (heads * length**2))
            for start in range(0, len(alike), group_size):
                group = alike[start : start + group_size]
                outside = np.arange(length) >= self._segments[group, None]
                # Surplus rows repeat their own document's first token, never a neighbour's.
                tokens = self._bounds[group, None] + np.where(outside, 0, np.arange(length))
                gather.append((tokens[:, None] * heads + np.arange(heads)[:, None]).ravel())
                outside = outside.repeat(heads, axis=0)
                surplus.append(outside.ravel())
                shapes.append((len(group) * heads, int(length)))
                past_end.append(to_device(outside[:, None, -BLOCK:].copy(), self.device))
        rows, is_surplus = np.concatenate(gather), np.concatenate(surplus)
        scatter = np.empty(self._bounds[-1] * heads, dtype=np.int64)
        scatter[rows[~is_surplus]] = np.flatnonzero(~is_surplus)
        return Blocks(
            gather=to_device(rows, self.device),
            scatter=to_device(scatter, self.device),
            surplus=to_device(np.flatnonzero(is_surplus), self.device),
            shapes=shapes,
            past_end=past_end,
        )
