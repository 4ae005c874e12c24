"""A run's `report.html`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mtl_subphrase.evaluation import charts
from mtl_subphrase.evaluation.charts import Chart, Series
from mtl_subphrase.evaluation.pages import write_page
from mtl_subphrase.names import LINEAR, TRANSDUCTIVE, model_name
from mtl_subphrase.phrases.lexicon import Lexicon

_PHRASES_SHOWN = 8


def write_report(path: Path, results: dict[str, Any], lexicon: Lexicon | None) -> None:
    classes = _classes(results, lexicon)
    write_page(
        path,
        "report.html.jinja",
        results=results,
        dataset=Path(results["arguments"]["dataset"]).name,
        encoder=model_name(results["arguments"]),
        classes=classes,
        shared=list(lexicon.shared.values())[:_PHRASES_SHOWN] if lexicon else [],
        learning_curves=_learning_curves(results["train"]["history"]),
        size_chart=_size_chart(classes),
        pieces=_pieces,
        linear_name=LINEAR,
        transductive=TRANSDUCTIVE,
    )


def _classes(results: dict[str, Any], lexicon: Lexicon | None) -> list[dict[str, Any]]:
    sizes, scores = results["data"]["class_sizes"], results["test"]["per_class"]
    phrases = lexicon.classes if lexicon else {}
    return [
        {
            "name": name,
            "size": sizes.get(name, 0),
            "scores": scores.get(name),
            "phrases": list(phrases.get(name, {}).values())[:_PHRASES_SHOWN],
        }
        for name in sorted({*sizes, *scores}, key=lambda name: (-sizes.get(name, 0), name))
    ]


def _learning_curves(history: list[dict[str, float]]) -> list[Chart]:
    def series(name: str, key: str) -> Series:
        return Series(name, [(entry["step"], entry[key]) for entry in history if key in entry])

    scores = [series("macro", "eval_f1_macro"), series("micro", "eval_f1_micro")]
    # Apart, since the training loss may be joint and on another scale.
    return [
        charts.line_chart("Validation F1", "F1", scores, top=1),
        charts.line_chart("Training loss", "Loss", [series("", "loss")]),
        charts.line_chart("Validation loss", "Class cross-entropy", [series("", "eval_loss")]),
    ]


def _size_chart(classes: list[dict[str, Any]]) -> Chart:
    tested = [c for c in classes if c["size"] and c["scores"] and c["scores"]["support"]]
    points = [(c["size"], c["scores"]["f1"]) for c in tested]
    titles = [f"{c['name']}: F1 {c['scores']['f1']:.2f}, {c['size']} in training" for c in tested]
    return charts.size_chart("F1 against class size", Series("", points, titles))


def _pieces(text: str, marked: list[dict[str, Any]]) -> Iterator[tuple[str, str | None]]:
    """Cut a text into pieces, each with the label of its phrase or entity, or None."""
    done = 0
    for phrase in marked:
        start = max(done, phrase["start"])  # two tokens can share a character
        yield text[done:start], None
        done = max(start, phrase["end"])
        yield text[start:done], phrase["label"]
    yield text[done:], None
