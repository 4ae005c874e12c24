"""99% intervals: over a test set's rows, and over seeds."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse, stats

from mtl_subphrase.evaluation.mistakes import as_set

CONFIDENCE = 0.99
_RESAMPLES, _AT_ONCE = 2000, 100


def over_rows(predicted: Sequence[Any], true: Sequence[Any], seed: int) -> dict[str, list[float]]:
    """Return each average's percentile bootstrap interval. Labels are names, or lists of them."""
    # Rows with the same outcome are interchangeable, so the cost does not grow with the rows.
    outcomes = Counter(
        (tuple(sorted(as_set(a))), tuple(sorted(as_set(b))))
        for a, b in zip(predicted, true, strict=True)
    )
    classes = sorted({name for pair in outcomes for labels in pair for name in labels})
    column_of = {name: i for i, name in enumerate(classes)}
    said, meant = (sparse.lil_array((len(outcomes), len(classes))) for _ in range(2))
    for row, pair in enumerate(outcomes):
        for matrix, labels in zip((said, meant), pair, strict=True):
            matrix[row, [column_of[name] for name in labels]] = 1
    said, meant = said.tocsr(), meant.tocsr()
    is_right = np.array([a == b for a, b in outcomes])
    shares = np.array(list(outcomes.values())) / len(true)

    def averages(weights: np.ndarray) -> dict[str, np.ndarray]:
        hits, support = weights @ said.multiply(meant), weights @ meant
        mentions = support + weights @ said
        f1 = 2 * hits / mentions.clip(1)
        return {
            "f1_macro": f1.sum(1) / (mentions > 0).sum(1).clip(1),
            "f1_micro": 2 * hits.sum(1) / mentions.sum(1).clip(1),
            "f1_weighted": (f1 * support).sum(1) / support.sum(1).clip(1),
            "accuracy": weights @ is_right / len(true),
        }

    generator = np.random.default_rng(abs(seed))
    parts = [
        averages(generator.multinomial(len(true), shares, _AT_ONCE))
        for _ in range(_RESAMPLES // _AT_ONCE)
    ]
    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    return {
        name: np.quantile(np.hstack([part[name] for part in parts]), tails).tolist()
        for name in parts[0]
    }


def over_seeds(values: Sequence[float]) -> tuple[float, float | None]:
    """Return the mean, and half the width of its Student's t interval if there are two or more."""
    if len(values) < 2:
        return values[0], None
    quantile = stats.t.ppf((1 + CONFIDENCE) / 2, len(values) - 1)
    return float(np.mean(values)), float(quantile * stats.sem(values))
