"""Byte-pair encoding with whole tokens as the units."""

import json
from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer, models, trainers

type Phrase = tuple[int, ...]

# A pair seen once is not frequent. With the cap on length, this keeps a small class's documents
# from being merged whole into a lexicon that gets published.
MIN_COUNT = 2
MAX_PHRASE_TOKENS = 10

# `tokenizers` merges characters, so each token id stands as one, above the surrogates.
_FIRST_CHARACTER = 0x10000


def bpe_merges(sequences: Iterable[Sequence[int]], n: int) -> list[Phrase]:
    """Return what the first `n` merges make. Each joins the most frequent adjacent pair.

    >>> bpe_merges([[1, 2, 3], [1, 2, 3], [1, 2, 4]], n=5)
    [(1, 2), (1, 2, 3)]
    """
    words = ["".join([chr(_FIRST_CHARACTER + token) for token in tokens]) for tokens in sequences]
    text = "".join(words)
    tokenizer = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(
        vocab_size=len(set(text)) + min(n, len(text)),
        min_frequency=MIN_COUNT,
        max_token_length=MAX_PHRASE_TOKENS + 1,  # an exclusive bound
        show_progress=False,
    )
    tokenizer.train_from_iterator(words, trainer)
    merges = json.loads(tokenizer.to_str())["model"]["merges"][:n]
    return [tuple(ord(unit) - _FIRST_CHARACTER for unit in left + right) for left, right in merges]
