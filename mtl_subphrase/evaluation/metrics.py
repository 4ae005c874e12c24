"""Metrics as `evaluate` modules that ship with the package, so they need no download."""

import warnings
from collections.abc import Sequence
from itertools import chain
from operator import eq
from tempfile import TemporaryDirectory
from typing import Any

import datasets
import evaluate
from seqeval.metrics.sequence_labeling import precision_recall_fscore_support as span_scores
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer


def _describe(description: str, feature: Any) -> evaluate.MetricInfo:
    features = datasets.Features({"predictions": feature, "references": feature})
    return evaluate.MetricInfo(description=description, citation="", features=features)


class ClassScores(evaluate.Metric):
    """F1 over the classes that occur in the references or the predictions."""

    def _info(self) -> evaluate.MetricInfo:
        return _describe("Classification F1", datasets.Value("string"))

    def _compute(self, *, predictions: Sequence[str], references: Sequence[str]) -> dict[str, Any]:
        names = sorted({*references, *predictions})
        index = {name: i for i, name in enumerate(names)}
        return _scores([index[n] for n in references], [index[n] for n in predictions], names)


class MultiLabelScores(evaluate.Metric):
    """The same for lists of labels. `accuracy` is the share of rows with exactly the right ones."""

    def _info(self) -> evaluate.MetricInfo:
        return _describe("Multi-label F1", datasets.List(datasets.Value("string")))

    def _compute(
        self, *, predictions: Sequence[list[str]], references: Sequence[list[str]]
    ) -> dict[str, Any]:
        names = sorted({name for labels in (*references, *predictions) for name in labels})
        # scikit-learn would take a matrix of one column for a binary task.
        binarizer = MultiLabelBinarizer(classes=[*names, *range(2)], sparse_output=True).fit([])
        return _scores(binarizer.transform(references), binarizer.transform(predictions), names)


def _scores(true: Any, predicted: Any, names: list[str]) -> dict[str, Any]:
    shared = {"labels": list(range(len(names))) or [0], "zero_division": 0}
    scores: dict[str, Any] = {
        f"f1_{average}": float(f1_score(true, predicted, average=average, **shared))
        for average in ("macro", "micro", "weighted")
    }
    scores["accuracy"] = float(accuracy_score(true, predicted))
    columns = precision_recall_fscore_support(true, predicted, average=None, **shared)
    return {**scores, "per_class": _per_class(names, columns)}


def _per_class(names: list[str], columns: Any) -> dict[str, Any]:
    return {
        name: {"precision": float(p), "recall": float(r), "f1": float(f1), "support": int(n)}
        for name, p, r, f1, n in zip(names, *columns, strict=False)
    }


class SpanScores(evaluate.Metric):
    """Scores of IOB2 spans, each of which must match in type and extent. `accuracy` is of tags."""

    def _info(self) -> evaluate.MetricInfo:
        return _describe("Span F1", datasets.List(datasets.Value("string")))

    def _compute(
        self, *, predictions: Sequence[list[str]], references: Sequence[list[str]]
    ) -> dict[str, Any]:
        true, predicted = list(references), list(predictions)
        names = sorted({tag[2:] for tag in set(chain(*true, *predicted))} - {""})
        # seqeval draws a warning from NumPy about the width of its counts.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            columns = span_scores(true, predicted, average=None, zero_division=0)
            p, r, f1, support = span_scores(true, predicted, average="micro", zero_division=0)
        per_class = _per_class(names, columns)
        rows = per_class.values()
        right = sum(map(eq, chain(*true), chain(*predicted), strict=True))
        return {
            "f1_macro": sum(row["f1"] for row in rows) / max(1, len(rows)),
            "f1_micro": float(f1),
            "f1_weighted": sum(row["f1"] * row["support"] for row in rows) / max(1, int(support)),
            "accuracy": right / max(1, sum(map(len, true))),
            "precision": float(p),
            "recall": float(r),
            "entities": int(support),
            "per_class": per_class,
        }


def _computed(metric: Any, predictions: Sequence[Any], references: Sequence[Any]) -> dict[str, Any]:
    # Even in memory, a module makes a folder in its cache, which may be read-only.
    with TemporaryDirectory() as cache:
        module = metric(keep_in_memory=True, cache_dir=cache)
        return module.compute(predictions=predictions, references=references)


def class_scores(predictions: Sequence[Any], references: Sequence[Any]) -> dict[str, Any]:
    """Score class names, or lists of them."""
    metric = ClassScores if isinstance(references[0], str) else MultiLabelScores
    return _computed(metric, predictions, references)


def entity_scores(predictions: Sequence[Any], references: Sequence[Any]) -> dict[str, Any]:
    """Score sentences' IOB2 tags."""
    return _computed(SpanScores, predictions, references)


def span_f1(predictions: Sequence[list[str]], references: Sequence[list[str]]) -> dict[str, Any]:
    """Return their micro-average alone."""
    scores = entity_scores(predictions, references)
    names = {"precision": "precision", "recall": "recall", "f1": "f1_micro", "support": "entities"}
    return {name: scores[own] for name, own in names.items()}
