"""Which classes a model confuses, and where it is surest and wrong."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from mtl_subphrase.data.labels import labels_in

type Label = str | Sequence[str]


def as_set(label: Label) -> set[str]:
    return set(labels_in(label))


def most_confused(
    predictions: Sequence[Label], references: Sequence[Label], count: int
) -> list[dict[str, Any]]:
    """Count pairs of a missed class and a wrong one. With several labels, either may be None."""
    pairs: Counter[tuple[str | None, str | None]] = Counter()
    for predicted, true in zip(map(as_set, predictions), map(as_set, references), strict=True):
        if predicted != true:
            missed: Any = sorted(true - predicted) or [None]
            wrong: Any = sorted(predicted - true) or [None]
            pairs.update((label, prediction) for label in missed for prediction in wrong)
    return [
        {"label": label, "prediction": prediction, "rows": rows}
        for (label, prediction), rows in pairs.most_common(count)
    ]


def most_confident_mistakes(
    predictions: Sequence[Label],
    references: Sequence[Label],
    probabilities: np.ndarray,
    classes: Sequence[str],
    count: int,
) -> list[tuple[int, float]]:
    """Return rows, each with the probability of its wrong class or else against its missed one."""
    index = {name: i for i, name in enumerate(classes)}
    mistakes = []
    for row, (prediction, reference) in enumerate(zip(predictions, references, strict=True)):
        predicted, true, own = as_set(prediction), as_set(reference), probabilities[row]
        confidences = [own[index[name]] for name in predicted - true] or [
            1 - own[index[name]] if name in index else 0 for name in true - predicted
        ]
        if confidences:
            mistakes.append((row, float(max(confidences))))
    return heapq.nlargest(count, mistakes, key=lambda mistake: mistake[1])
