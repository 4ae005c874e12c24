"""Frozen word vectors: word2vec's, or fastText's with its character n-grams."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain, count

import numpy as np
import torch
from torch import Tensor, nn

from mtl_subphrase.extras import require
from mtl_subphrase.layers.pack import to_device
from mtl_subphrase.layers.words import Words, take


def vocabulary_of(words: Iterable[str]) -> Tensor:
    return torch.from_numpy(np.array(bytearray(" ".join(words).encode(errors="replace")), np.uint8))


class Vocabulary(nn.Module):
    """Holds words in UTF-8, with spaces between them: millions would swamp a config."""

    reads_context = False
    vocabulary: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("vocabulary", torch.empty(size, dtype=torch.uint8))

    @cached_property
    def _rows(self) -> dict[str, int]:
        words = self.vocabulary.cpu().numpy().tobytes().decode().split(" ")
        return dict(zip(words, count(), strict=False))

    def rows_of(self, words: Iterable[str], unknown: int) -> np.ndarray:
        return np.array([self._rows.get(word, unknown) for word in words])


class WordVectors(Vocabulary):
    """A known word has its row. Another has the mean of its n-grams' rows, or else zeros."""

    vectors: Tensor
    ngrams: Tensor

    def __init__(
        self,
        *,
        width: int,
        num_words: int,
        vocabulary_bytes: int,
        lowercase: bool,
        buckets: int = 0,
        min_n: int = 0,
        max_n: int = 0,
    ) -> None:
        super().__init__(vocabulary_bytes)
        if buckets:
            require("vectors")
        self.width, self.lowercase, self.hashing = width, lowercase, (min_n, max_n, buckets)
        self.register_buffer("vectors", torch.empty(num_words, width))
        self.register_buffer("ngrams", torch.empty(buckets, width))

    def forward(self, words: Words) -> Tensor:
        spelt = [word.lower() for word in words.distinct] if self.lowercase else words.distinct
        rows = self.rows_of(spelt, unknown=-1)
        vectors = take(self.vectors, rows.clip(0))
        unknown = np.flatnonzero(rows < 0)
        if len(unknown):
            guesses = self._from_ngrams([spelt[i] for i in unknown])
            vectors[to_device(unknown, vectors.device)] = guesses.to(vectors.dtype)
        return vectors

    def _from_ngrams(self, words: list[str]) -> Tensor:
        if not len(self.ngrams):
            return self.vectors.new_zeros(len(words), self.width)
        from gensim.models.fasttext import ft_ngram_hashes  # an extra, and slow to import

        hashes = [ft_ngram_hashes(word, *self.hashing) for word in words]
        rows = np.fromiter(chain.from_iterable(hashes), np.int64)
        starts = np.cumsum([0, *map(len, hashes[:-1])])
        device = self.ngrams.device
        return nn.functional.embedding_bag(
            to_device(rows, device), self.ngrams, to_device(starts, device), mode="mean"
        )
