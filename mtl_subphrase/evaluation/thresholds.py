"""Choose, on validation, the probability from which each of several labels is given."""

import numpy as np

# With fewer examples, a class's own best threshold is mostly noise.
MIN_POSITIVES = 10


def choose_thresholds(probabilities: np.ndarray, truth: np.ndarray) -> list[float]:
    """Maximise each class's F1. Rare classes share the threshold that is best for micro-F1."""
    shared = _best_threshold(probabilities.ravel(), truth.ravel())
    return [
        _best_threshold(column, is_true) if is_true.sum() >= MIN_POSITIVES else shared
        for column, is_true in zip(probabilities.T, truth.T, strict=True)
    ]


def _best_threshold(probabilities: np.ndarray, truth: np.ndarray) -> float:
    if not truth.any():
        return 0.5
    order = np.argsort(-probabilities)
    ranked = np.append(probabilities[order], 0)
    f1 = 2 * truth[order].cumsum() / (np.arange(1, len(order) + 1) + truth.sum())
    f1[:-1][ranked[:-2] == ranked[1:-1]] = -1  # no threshold parts equal probabilities
    last = f1.argmax()
    return float((ranked[last] + ranked[last + 1]) / 2)
