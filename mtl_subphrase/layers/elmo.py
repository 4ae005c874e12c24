"""ELMo (Peters et al., 2018). Every document starts from a zero state."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mtl_subphrase.layers.char_cnn import UnitEmbedding
from mtl_subphrase.layers.conv_max import ConvMax
from mtl_subphrase.layers.linear import RaggedLinear, compute_dtype, linear
from mtl_subphrase.layers.words import Words, ranges, take

# After the 256 bytes, as the published weights number them.
_TEXT_START, _TEXT_END, _WORD_START, _WORD_END, _PADDING = range(256, 261)


class Highway(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform, self.carry = RaggedLinear(width, width), RaggedLinear(width, width)

    def forward(self, rows: Tensor) -> Tensor:
        return rows + self.carry(rows).sigmoid() * (self.transform(rows).relu() - rows)


class WordEncoder(nn.Module):
    """Convolutions over a word's UTF-8 bytes, highway layers, and a projection."""

    def __init__(
        self,
        *,
        character_width: int,
        filters: Sequence[Sequence[int]],
        activation: str,
        highways: int,
        max_characters: int,
        width: int,
    ) -> None:
        super().__init__()
        self.max_characters = max_characters
        self.embedding = UnitEmbedding(_PADDING + 1, character_width)
        self.convolutions = nn.ModuleList(ConvMax(character_width, n, k) for k, n in filters)
        self._kernels = [kernel for kernel, _ in filters]
        self.activation = {"relu": torch.relu, "tanh": torch.tanh}[activation]
        features = sum(count for _, count in filters)
        self.highways = nn.Sequential(*(Highway(features) for _ in range(highways)))
        self.projection = RaggedLinear(features, width)

    def forward(self, words: list[str]) -> Tensor:
        """Return a row for each word, then one for a text's start and one for its end."""
        spelt = [word.encode(errors="ignore")[: self.max_characters - 2] for word in words]
        lengths = np.array([*map(len, spelt), 1, 1])
        # The original pads all words to the full length. More than a kernel of it changes nothing.
        sizes = np.minimum(lengths + 2 + max(self._kernels), self.max_characters)
        starts = sizes.cumsum() - sizes
        characters = np.full(sizes.sum(), _PADDING)
        characters[starts], characters[starts + lengths + 1] = _WORD_START, _WORD_END
        characters[ranges(starts + 1, lengths)] = [*chain(*spelt), _TEXT_START, _TEXT_END]
        features = [
            convolution(
                self.embedding.weight, characters, starts, np.minimum(lengths + 3, sizes - k + 1)
            )
            for convolution, k in zip(self.convolutions, self._kernels, strict=True)
        ]
        return self.projection(self.highways(self.activation(torch.cat(features, 1))))


class ProjectedLstm(nn.Module):
    """An LSTM whose cell and projected state are clipped, which `nn.LSTM` cannot do.

    Its gates are in TensorFlow's order, and as there, 1 is added to the forget gate.
    """

    def __init__(self, width: int, cells: int, cell_clip: float, state_clip: float) -> None:
        super().__init__()
        self.cell_clip, self.state_clip = cell_clip, state_clip
        self.input = RaggedLinear(width, 4 * cells)
        self.recurrent = nn.Linear(width, 4 * cells, bias=False)
        self.projection = nn.Linear(cells, width, bias=False)

    def forward(self, inputs: Tensor, sizes: list[int]) -> Tensor:
        """Read rows that are in the order of `Steps`."""
        state = inputs.new_zeros(sizes[0], inputs.shape[1])
        cell = inputs.new_zeros(sizes[0], self.projection.in_features, dtype=torch.float32)
        # Cast once, not at every step.
        dtype = compute_dtype(self.recurrent.weight) if inputs.is_cpu else inputs.dtype
        recurrent, projection = self.recurrent.weight.to(dtype), self.projection.weight.to(dtype)
        states = []
        for size, gates in zip(sizes, self.input(inputs).split(sizes), strict=True):
            keep, new, forget, show = (gates + linear(state[:size], recurrent)).float().chunk(4, 1)
            cell = keep.sigmoid() * new.tanh() + (forget + 1).sigmoid() * cell[:size]
            cell = cell.clamp(-self.cell_clip, self.cell_clip)
            state = linear((show.sigmoid() * cell.tanh()).to(dtype), projection)
            states.append(state := state.clamp(-self.state_clip, self.state_clip))
        return torch.cat(states)


class BiLanguageModel(nn.Module):
    """A word encoder under two stacks of LSTMs, one for each direction."""

    def __init__(
        self,
        *,
        state_width: int,
        cells: int,
        layers: int = 2,
        cell_clip: float = 3,
        state_clip: float = 3,
        skip_connections: bool = True,
        character_width: int = 16,
        filters: Sequence[Sequence[int]],
        activation: str = "relu",
        highways: int,
        max_characters: int = 50,
    ) -> None:
        super().__init__()
        self.state_width, self.depth = state_width, layers + 1
        self.skip_connections = skip_connections
        self.words = WordEncoder(
            character_width=character_width,
            filters=filters,
            activation=activation,
            highways=highways,
            max_characters=max_characters,
            width=state_width,
        )
        self.directions: Any = nn.ModuleList(
            nn.ModuleList(
                ProjectedLstm(state_width, cells, cell_clip, state_clip) for _ in range(layers)
            )
            for _ in range(2)
        )

    def forward(self, words: Words) -> Tensor:
        """Return each word's states as (words, layers and the input, direction, width)."""
        rows = self.words(words.distinct)
        inside = np.arange(len(words.ids)) + 2 * words.documents + 1
        lengths = words.lengths + 2
        ids = np.full(lengths.sum(), len(rows) - 2)
        ids[inside], ids[lengths.cumsum() - 1] = words.ids, len(rows) - 1
        framed, sides = Words(words.distinct, ids, lengths), []
        for reverse, stack in zip((False, True), self.directions, strict=True):
            steps = framed.steps(reverse=reverse)
            layers = [take(rows, ids[steps.order])]
            for depth, lstm in enumerate(stack):
                states = lstm(layers[-1], steps.sizes)
                layers.append(states + layers[-1] if depth and self.skip_connections else states)
            sides.append(take(steps.undo(torch.stack(layers, 1)), inside))
        return torch.stack(sides, 2)


class Elmo(nn.Module):
    """A learned mix of a language model's layers."""

    reads_context = True

    def __init__(self, **sizes: Any) -> None:
        super().__init__()
        self.language_model = BiLanguageModel(**sizes)
        self.width = 2 * self.language_model.state_width
        self.mix = nn.Parameter(torch.empty(self.language_model.depth))
        self.scale = nn.Parameter(torch.empty(()))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.mix)
        nn.init.ones_(self.scale)

    def forward(self, words: Words) -> Tensor:
        layers = self.language_model(words).flatten(2)
        return (layers * (self.scale * self.mix.softmax(0))[:, None]).sum(1)
