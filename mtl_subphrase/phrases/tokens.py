"""Tokenize many texts, or huge ones, in bounded memory."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from mtl_subphrase.batching import batched

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_BATCH_TEXTS = 1000
_BATCH_CHARACTERS = 1_000_000
_CHARACTERS_PER_TOKEN = 50  # far more than in any real text


def tokenize(
    texts: Sequence[str],
    tokenizer: PreTrainedTokenizerBase,
    limit: int | None,
    *,
    offsets: bool = False,
) -> Iterator[np.ndarray]:
    """Yield the ids of each text's first `limit` tokens, or rows of id, start and end."""

    def encode(batch: list[str]) -> list[np.ndarray]:
        encoded = tokenizer(
            batch,
            add_special_tokens=False,
            return_attention_mask=False,
            return_token_type_ids=False,
            return_offsets_mapping=offsets,
            verbose=False,
        )
        ids = [np.array(own, dtype=np.int32) for own in encoded["input_ids"]]
        if not offsets:
            return ids
        spans = (np.array(own, np.int32).reshape(-1, 2) for own in encoded["offset_mapping"])
        return list(map(np.column_stack, zip(ids, spans, strict=True)))

    # A tokenizer reads a text whole before it truncates.
    enough = None if limit is None else limit * _CHARACTERS_PER_TOKEN
    # A dataset's column gives slices far faster than single rows.
    slices = (texts[start : start + _BATCH_TEXTS] for start in range(0, len(texts), _BATCH_TEXTS))
    for batch in (part for rows in slices for part in batched(rows, len, _BATCH_CHARACTERS)):
        for text, tokens in zip(batch, encode([text[:enough] for text in batch]), strict=True):
            if limit and enough and len(text) > enough and len(tokens) < 2 * limit:
                (tokens,) = encode([text])
            yield tokens[:limit].copy()
