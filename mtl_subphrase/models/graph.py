"""The graph of documents and words of Yao, Mao and Luo (2019). It is made from texts alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from mtl_subphrase.errors import UserError
from mtl_subphrase.layers import bags

WINDOW, FEWEST_OCCURRENCES = 20, 5
_TOKENS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Graph:
    """The words' token ids, their IDF, and the weights of the edges between them."""

    words: np.ndarray
    idf: np.ndarray
    pmi: sparse.csr_array

    @classmethod
    def of(cls, documents: Sequence[np.ndarray], special_ids: Sequence[int]) -> Graph:
        occurrences = np.bincount(np.concatenate(documents), minlength=max(special_ids) + 1)
        occurrences[list(special_ids)] = 0
        is_word = occurrences >= FEWEST_OCCURRENCES
        if not is_word.any():
            raise UserError(f"No token occurs {FEWEST_OCCURRENCES} times, so there is no graph.")
        words, place = np.flatnonzero(is_word), is_word.cumsum(dtype=np.int32) - 1
        frequencies = np.bincount(bags.count(words, documents).indices)
        texts = [place[tokens[is_word[tokens]]] for tokens in documents]
        return cls(words, np.log(len(documents) / frequencies), _positive_pmi(texts, len(words)))


def _positive_pmi(texts: Sequence[np.ndarray], words: int) -> sparse.csr_array:
    lengths = np.array(list(map(len, texts)))
    cuts = [0, *np.flatnonzero(np.diff(lengths.cumsum() // _TOKENS_AT_ONCE)) + 1, len(texts)]
    parts = (_shared_windows(texts[a:b], words) for a, b in pairwise(cuts))
    shared = sum(parts, sparse.csr_array((words, words), dtype=np.int64))
    alone, pairs = shared.diagonal(), sparse.triu(shared, 1, format="coo")
    windows = (lengths[lengths > 0] - WINDOW + 1).clip(1).sum()
    pmi = np.log(pairs.data / alone[pairs.row] * windows / alone[pairs.col])
    kept = pmi > 0
    upper = sparse.csr_array((pmi[kept], (pairs.row[kept], pairs.col[kept])), shape=shared.shape)
    return upper + upper.T


def _shared_windows(texts: Sequence[np.ndarray], words: int) -> sparse.csr_array:
    """Count the sliding windows that hold each pair of words, in an upper triangle.

    A window counts for the first of each word's places in it. So two places count for the windows
    that hold both, and start after both words' previous places. No window need be spelt out.
    """
    tokens, lengths = np.concatenate(texts), np.array(list(map(len, texts)))
    places, starts = np.arange(len(tokens)), lengths.cumsum() - lengths
    order = np.argsort(tokens, kind="stable")
    previous = np.full(len(tokens), -1)
    previous[order[1:]] = np.where(np.diff(tokens[order]) == 0, order[:-1], -1)
    earliest = np.maximum.reduce([previous + 1, starts.repeat(lengths), places - WINDOW + 1])
    latest = np.minimum(places, (starts + (lengths - WINDOW).clip(0)).repeat(lengths))
    entries = []
    for gap in range(min(WINDOW, len(tokens) + 1)):
        left = slice(len(tokens) - gap)
        counts = latest[left] - np.maximum(earliest[left], earliest[gap:]) + 1
        a, b = tokens[left][counts > 0], tokens[gap:][counts > 0]
        entries.append((counts[counts > 0], np.minimum(a, b), np.maximum(a, b)))
    counts, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_array((counts, (rows, columns)), shape=(words, words))
