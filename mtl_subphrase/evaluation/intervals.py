"""99% intervals: over a test set's rows, and over seeds."""

from collections import Counter
from collections.abc import Sequence
from operator import eq
from typing import Any

import numpy as np
from scipy import stats
from sklearn.feature_extraction import DictVectorizer

from mtl_subphrase.data.tags import spans_of
from mtl_subphrase.evaluation.mistakes import as_set

CONFIDENCE = 0.99
_RESAMPLES, _AT_ONCE = 2000, 100


def over_rows(predicted: Sequence[Any], true: Sequence[Any], seed: int) -> dict[str, list[float]]:
    """Return each average's percentile bootstrap interval. Labels are names, or lists of them."""
    pairs = zip(map(as_set, predicted), map(as_set, true), strict=True)
    return _bootstrap([_outcome(a, b, a & b, a == b, 1) for a, b in pairs], seed)


def over_sentences(
    predicted: Sequence[Any], true: Sequence[Any], seed: int
) -> dict[str, list[float]]:
    """Do the same for IOB2 tags. A sentence's entities are drawn together."""
    outcomes = []
    for tags, true_tags in zip(predicted, true, strict=True):
        said, meant = set(spans_of(tags)), set(spans_of(true_tags))
        labels = ([span.label for span in spans] for spans in (said, meant, said & meant))
        outcomes.append(_outcome(*labels, sum(map(eq, tags, true_tags, strict=True)), len(tags)))
    return _bootstrap(outcomes, seed)


def _outcome(*parts: Any) -> tuple[Any, ...]:
    """A row's labels as predicted, as true and as both, and how much of how much is right."""
    return (*(tuple(sorted(labels)) for labels in parts[:3]), *parts[3:])


def _bootstrap(rows: list[tuple[Any, ...]], seed: int) -> dict[str, list[float]]:
    # Rows with the same outcome are interchangeable, so the cost does not grow with the rows.
    outcomes = Counter(rows)
    *lists, right, sizes = zip(*outcomes, strict=True)
    counter = DictVectorizer().fit(Counter(labels) for own in lists for labels in [*own, [""]])
    said, meant, both = (counter.transform(map(Counter, own)) for own in lists)
    shares = np.array(list(outcomes.values())) / len(rows)

    def averages(weights: np.ndarray) -> dict[str, np.ndarray]:
        hits, support = weights @ both, weights @ meant
        mentions = support + weights @ said
        f1 = 2 * hits / mentions.clip(1)
        return {
            "f1_macro": f1.sum(1) / (mentions > 0).sum(1).clip(1),
            "f1_micro": 2 * hits.sum(1) / mentions.sum(1).clip(1),
            "f1_weighted": (f1 * support).sum(1) / support.sum(1).clip(1),
            "accuracy": (weights @ right) / (weights @ sizes),
        }

    generator = np.random.default_rng(abs(seed))
    parts = [
        averages(generator.multinomial(len(rows), shares, _AT_ONCE))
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
