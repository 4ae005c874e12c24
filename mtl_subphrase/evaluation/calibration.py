"""Make a classifier's scores mean what they say, and measure how well they do."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

_LIMITS = (0.02, 50.0)  # above 0, so that one source keeps its best class
_MOST_LOGITS = 5_000_000
_BINS = 10


def mixing_weights(sources: Sequence[np.ndarray], targets: np.ndarray) -> list[float]:
    """Return the factors that give the sum of these logits the least cross-entropy.

    For one source that is temperature scaling. `targets` are class ids, which are negative where
    unknown, or rows of 0 and 1. They are smoothed as by Platt (1999), since a small split without a
    mistake would otherwise ask for certainty.
    """
    is_single = targets.ndim == 1
    rows = np.flatnonzero(targets >= 0) if is_single else np.arange(len(targets))
    if not len(rows) or not all(np.isfinite(source).all() for source in sources):
        return [1.0] * len(sources)
    classes = sources[0].shape[1]
    rows = rows[:: 1 + len(rows) * classes // _MOST_LOGITS]
    stacked = np.stack([source[rows] for source in sources], axis=-1, dtype=np.float64)
    truth = targets[rows, None] == np.arange(classes) if is_single else targets[rows] > 0
    doubt = 1 / (len(rows) + 2)
    smoothed = np.where(truth, 1 - doubt, doubt / (classes - 1 if is_single else 1))

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = stacked @ weights
        if is_single:
            logs = log_softmax(logits, axis=1)
            losses, probabilities = -smoothed * logs, np.exp(logs)
        else:
            losses, probabilities = np.logaddexp(0, logits) - smoothed * logits, expit(logits)
        gradient = np.tensordot(probabilities - smoothed, stacked)
        return losses.sum() / len(rows), gradient / len(rows)

    start = np.ones(len(sources))
    return minimize(loss_and_gradient, start, jac=True, bounds=[_LIMITS] * len(start)).x.tolist()


def calibration_error(confidences: np.ndarray, is_right: np.ndarray) -> float:
    """Return the mean gap between confidence and accuracy, in ten bins of equal width."""
    bins = (confidences * _BINS).astype(int).clip(0, _BINS - 1)
    return float(np.abs(np.bincount(bins, confidences - is_right)).sum() / len(bins))
