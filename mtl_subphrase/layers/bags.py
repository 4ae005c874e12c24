"""Count tokens and phrases in whole documents, and multiply by those sparse counts.

The phrases are a trie in one sorted array of `keys`, so a model keeps them as a tensor. A key is a
token id, with one more than the place of the phrase that it extends in its upper 32 bits.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from mtl_subphrase.layers.pack import to_device

_DOCUMENTS_AT_ONCE = 2000


def keys_of(tokens: np.ndarray, phrases: Iterable[tuple[int, ...]] = ()) -> np.ndarray:
    """Return the keys of the tokens, the phrases, and every start of a phrase."""
    nodes: set[tuple[int, ...]] = {(token,) for token in tokens.tolist()}
    nodes |= {phrase[:end] for phrase in phrases for end in range(1, len(phrase) + 1)}
    ordered = sorted(nodes, key=lambda node: (len(node), node))
    place = {node: i for i, node in enumerate([(), *ordered])}
    return np.array([place[node[:-1]] << 32 | node[-1] for node in ordered], dtype=np.int64)


def count(keys: np.ndarray, documents: Sequence[np.ndarray]) -> sparse.csr_array:
    """Return how often each document has each key's phrase. Phrases may overlap."""
    starts = range(0, len(documents), _DOCUMENTS_AT_ONCE)
    parts = [_count(keys, documents[i : i + _DOCUMENTS_AT_ONCE]) for i in starts]
    return sparse.vstack(parts, format="csr")


def _count(keys: np.ndarray, documents: Sequence[np.ndarray]) -> sparse.csr_array:
    # No key has -1 for its token, so no phrase runs on into the next document.
    tokens = np.concatenate([part for own in documents for part in (own, [-1])], dtype=np.int64)
    owners = np.arange(len(documents), dtype=np.int32).repeat([len(own) + 1 for own in documents])
    places, wanted = np.arange(len(tokens)), tokens
    rows, columns = [], []
    while len(places):
        nodes = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        is_known = keys[nodes] == wanted
        places, nodes = places[is_known] + 1, nodes[is_known]
        rows.append(owners[places])
        columns.append(nodes.astype(np.int32))
        wanted = (nodes + 1) << 32 | tokens[places]
    entries = np.concatenate(rows), np.concatenate(columns)
    ones = np.ones(len(entries[0]), np.float32)
    return sparse.csr_array((ones, entries), shape=(len(documents), len(keys)))


def multiply(matrix: sparse.csr_array, table: Tensor) -> Tensor:
    """Return `matrix @ table` in float32, with a gradient for the table."""
    columns, starts, weights = (
        to_device(array, table.device)
        for array in (
            matrix.indices.astype(np.int64),
            matrix.indptr[:-1].astype(np.int64),
            matrix.data.astype(np.float32),
        )
    )
    with torch.autocast(table.device.type, enabled=False):
        return nn.functional.embedding_bag(
            columns, table.float(), starts, mode="sum", per_sample_weights=weights
        )
