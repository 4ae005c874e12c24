"""Random numbers that depend on nothing but their coordinates."""

from functools import lru_cache

import numpy as np

_GOLDEN = 0x9E3779B97F4A7C15


def derive(keys: np.ndarray, counters: np.ndarray | int) -> np.ndarray:
    """Return the `counters`-th outputs of SplitMix64 generators that start from `keys`.

    An output can be the key of further ones, so no state passes from one row to the next.
    """
    steps = counters + 1 if isinstance(counters, int) else counters.astype(np.uint64) + 1
    bits = keys + (steps * _GOLDEN & 2**64 - 1)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> shift
        bits *= factor
    bits ^= bits >> 31
    return bits


def row_keys(seed: int, epoch: int, rows: np.ndarray) -> np.ndarray:
    return derive(_epoch_key(seed, epoch), rows)


@lru_cache
def _epoch_key(seed: int, epoch: int) -> np.ndarray:
    return derive(derive(np.zeros(1, np.uint64), seed), epoch)


def uniform(bits: np.ndarray) -> np.ndarray:
    """Return numbers from 0 up to, but never equal to, 1."""
    return (bits >> 11).view(np.int64) * 2.0**-53
