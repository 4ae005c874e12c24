"""A vector for each word of the training texts, learned or left at random."""

import torch
from torch import Tensor, nn

from mtl_subphrase.layers.pack import to_device
from mtl_subphrase.layers.word_vectors import Vocabulary
from mtl_subphrase.layers.words import Words

_DIGITS_AS_ZERO = str.maketrans("123456789", "0" * 9)


def table_form(word: str) -> str:
    return word.lower().translate(_DIGITS_AS_ZERO)


class WordTable(Vocabulary):
    """The last row is for unknown words. It is learned from the `num_rare` words before it, which
    training takes for unknown half of the time.
    """

    def __init__(
        self, *, width: int, num_words: int, num_rare: int, vocabulary_bytes: int, frozen: bool
    ) -> None:
        super().__init__(vocabulary_bytes)
        self.width, self.num_words, self.num_rare = width, num_words, num_rare
        vectors = torch.randn(num_words + 1, width)
        # At random, the rows must be large to tell words apart. Learned ones start small.
        self.vectors = nn.Buffer(vectors) if frozen else nn.Parameter(vectors)

    def reset_parameters(self) -> None:
        nn.init.normal_(self.vectors, std=0.1)

    def forward(self, words: Words) -> Tensor:
        rows = self.rows_of(map(table_form, words.distinct), unknown=self.num_words)
        if self.training:
            is_hidden = torch.rand(len(rows)).numpy() < 0.5
            rows[is_hidden & (rows >= self.num_words - self.num_rare)] = self.num_words
        return nn.functional.embedding(to_device(rows, self.vectors.device), self.vectors)
