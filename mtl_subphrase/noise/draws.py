"""Random numbers that depend on nothing but their coordinates."""

import numpy as np

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def derive(keys: np.ndarray, counters: np.ndarray | int) -> np.ndarray:
    """Return the `counters`-th outputs of SplitMix64 generators that start from `keys`.

    An output can be the key of further ones, so no state passes from one row to the next.
    """
    if isinstance(counters, int):
        counters = np.array([counters % 2**64], dtype=np.uint64)
    bits = keys + (counters.astype(np.uint64) + np.uint64(1)) * _GOLDEN
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits


def row_keys(seed: int, epoch: int, rows: np.ndarray) -> np.ndarray:
    return derive(derive(derive(np.zeros(1, np.uint64), seed), epoch), rows)


def uniform(bits: np.ndarray) -> np.ndarray:
    """Return numbers from 0 up to, but never equal to, 1."""
    return (bits >> np.uint64(11)).view(np.int64) * 2.0**-53
