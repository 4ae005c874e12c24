"""Robust word vectors (RoVe), after Malykh, Logacheva and Khakhulin (2018)."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mtl_subphrase.layers.char_cnn import PADDING, CharacterIds
from mtl_subphrase.layers.gru import Gru
from mtl_subphrase.layers.linear import RaggedLinear, ragged_linear, with_round_rows
from mtl_subphrase.layers.pack import to_device
from mtl_subphrase.layers.words import Words, ranges, take


class Rove(nn.Module):
    """A word's unit vector, from its letters and from those of the words on both sides."""

    reads_context = True

    def __init__(
        self, *, characters: str, width: int, hidden_width: int, layers: int = 2, edge: int = 3
    ) -> None:
        super().__init__()
        self.width, self.edge = width, edge
        self._spell = CharacterIds(characters)
        self.input = RaggedLinear((2 * edge + 1) * self._spell.size, hidden_width)
        self.layers: Any = nn.ModuleList(
            nn.ModuleList(
                Gru(hidden_width, width=hidden_width // 2, reverse=reverse, memory=1)
                for reverse in (False, True)
            )
            for _ in range(layers)
        )
        self.output = RaggedLinear(hidden_width, width)

    def bme(self, words: list[str]) -> np.ndarray:
        """Return one-hots of the first characters, counts of all, and one-hots of the last."""
        characters, starts, lengths = self._spell(words, self.edge)
        size, edge, rows = self._spell.size, np.arange(self.edge), np.arange(len(words))
        parts = np.zeros((len(words), 2 * self.edge + 1, size), np.float32)
        parts[rows[:, None], edge, characters[starts[:, None] + edge]] = 1
        parts[rows[:, None], -1 - edge, characters[(starts + lengths - 1)[:, None] - edge]] = 1
        cells = rows.repeat(lengths) * size + characters[ranges(starts, lengths)]
        parts[:, self.edge] = np.bincount(cells, minlength=len(words) * size).reshape(-1, size)
        parts[..., PADDING] = 0
        return parts.reshape(len(words), -1)

    def forward(self, words: Words) -> Tensor:
        weight = self.input.weight
        inputs = to_device(self.bme(words.distinct), weight.device).to(weight.dtype)
        states, every = take(self.input(inputs), words.ids), np.arange(len(words.ids))
        for directions in self.layers:
            states = states + torch.cat([gru(states, every, words) for gru in directions], 1)
        return nn.functional.normalize(self.output(states).float()).to(weight.dtype)


def cosines(first: Tensor, second: Tensor) -> Tensor:
    """Compare all rows of two matrices of unit vectors."""
    return ragged_linear(first, with_round_rows(second))[:, : len(second)].float()


def rove_losses(vectors: Tensor, windows: Tensor) -> Tensor:
    """Return `log Σ exp(-s)` over each word's window plus `log Σ exp(s)` over all other words.

    `s` is the cosine, and `windows` says which window each of the unit `vectors` is in.
    """
    s = cosines(vectors, vectors)
    is_near = windows[:, None] == windows
    terms = torch.where(is_near, -s, s).exp()
    is_context = is_near.clone().fill_diagonal_(False)
    sums = [(terms * mask).sum(1) for mask in (is_context, ~is_near)]
    near, far = (torch.where(each > 0, each, 1).log() for each in sums)  # an empty sum counts as 0
    return near + far
