"""Metrics as `evaluate` modules that ship with the package, so they need no download."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
from seqeval.metrics.sequence_labeling import precision_recall_fscore_support as span_scores
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from mtl_subphrase.evaluation.markup import TITLE_OF_METRIC

AVERAGES = tuple(TITLE_OF_METRIC)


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
    table = zip(names, *precision_recall_fscore_support(true, predicted, **shared), strict=False)
    scores["per_class"] = {
        name: {"precision": float(p), "recall": float(r), "f1": float(f1), "support": int(n)}
        for name, p, r, f1, n in table
    }
    return scores


class SpanScores(evaluate.Metric):
    """Micro-averaged scores of IOB2 spans, each of which must match in type and extent."""

    def _info(self) -> evaluate.MetricInfo:
        return _describe("Span F1", datasets.List(datasets.Value("string")))

    def _compute(
        self, *, predictions: Sequence[list[str]], references: Sequence[list[str]]
    ) -> dict[str, Any]:
        p, r, f1, n = span_scores(
            list(references), list(predictions), average="micro", zero_division=0
        )
        return {"precision": float(p), "recall": float(r), "f1": float(f1), "support": int(n)}


def class_scores(predictions: Sequence[Any], references: Sequence[Any]) -> dict[str, Any]:
    """Score class names, or lists of them."""
    metric = ClassScores if isinstance(references[0], str) else MultiLabelScores
    return metric(keep_in_memory=True).compute(predictions=predictions, references=references)


def span_f1(predictions: Sequence[list[str]], references: Sequence[list[str]]) -> dict[str, Any]:
    return SpanScores(keep_in_memory=True).compute(predictions=predictions, references=references)
