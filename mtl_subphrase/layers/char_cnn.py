"""A word's vector from its spelling."""

import numpy as np
from torch import Tensor, nn

from mtl_subphrase.layers.conv_max import ConvMax
from mtl_subphrase.layers.words import Words
from mtl_subphrase.noise.characters import code_points

PADDING, UNKNOWN = 0, 1


class CharacterIds:
    """Numbers a set of characters from 2 on. A capital that it lacks is its small letter."""

    def __init__(self, characters: str) -> None:
        numbers = {ord(c): i for i, c in enumerate(characters, 2)}
        capitals = {ord(c.upper()): numbers[ord(c)] for c in characters if len(c.upper()) == 1}
        numbers = {**capitals, **numbers, 0: PADDING}
        self.size = len(characters) + 2
        self._table = np.full(max(numbers) + 2, UNKNOWN)
        self._table[list(numbers)] = list(numbers.values())

    def __call__(self, words: list[str], margin: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return all characters, with `margin` paddings around each word, and the words' starts
        and lengths.
        """
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        text = ("\0" * margin).join(["", *words, ""])
        starts = (lengths + margin).cumsum() - lengths
        return self._table.take(code_points(text), mode="clip"), starts, lengths


class UnitEmbedding(nn.Embedding):
    """Rows start about as long as one-hots. Longer ones drown the features in dropout's noise."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=self.embedding_dim**-0.5)


class CharCnn(nn.Module):
    """Embeds characters, centres a window on every `stride`th, and takes each filter's maximum."""

    reads_context = False

    def __init__(
        self, *, characters: str, character_width: int, width: int, kernel: int, stride: int = 1
    ) -> None:
        super().__init__()
        self.width = width
        self._spell = CharacterIds(characters)
        self.embedding = UnitEmbedding(self._spell.size, character_width)
        self.convolution = ConvMax(character_width, width, kernel, stride)

    def forward(self, words: Words) -> Tensor:
        (kernel,), (stride,) = self.convolution.kernel_size, self.convolution.stride
        spelt = [word or "\0" for word in words.distinct]  # an empty one has a window too
        characters, starts, lengths = self._spell(spelt, kernel // 2)
        counts = -(-lengths // stride)
        best = self.convolution(self.embedding.weight, characters, starts - kernel // 2, counts)
        return best.relu()
