"""Unlabelled texts as the words that pretraining reads."""

from collections.abc import Sequence

import numpy as np

from mtl_subphrase.errors import UserError
from mtl_subphrase.models.alphabet import Alphabet, count_characters

_TEXTS_AT_ONCE = 1000


class Passages:
    """Whole texts, cut into passages of at most `length` words, with spaces between them."""

    def __init__(self, texts: Sequence[str], length: int) -> None:
        self.counts = count_characters(texts)
        self.alphabet = Alphabet.of(self.counts, max_words=max(map(len, texts)))
        self.texts: list[str] = []
        self.size = 0
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            documents = self.alphabet.encode(texts[start : start + _TEXTS_AT_ONCE])
            for words in self.alphabet.spell([document["input_ids"] for document in documents]):
                self.size += len(words)
                self.texts += (
                    " ".join(words[i : i + length]) for i in range(0, len(words), length)
                )
        if len(self.texts) < 2:
            raise UserError("Vectors need more than one short text to learn from.")

    def shuffled(self, seed: int) -> list[str]:
        """Corpora are often sorted by class or source."""
        return [self.texts[i] for i in np.random.default_rng(seed).permutation(len(self.texts))]
