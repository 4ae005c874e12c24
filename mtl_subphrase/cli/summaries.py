"""What a finished training prints."""

from pathlib import Path
from typing import Any

from mtl_subphrase.cli.tables import class_table, facts, phrase_table, table
from mtl_subphrase.names import AVERAGES, LINEAR, TRANSDUCTIVE, model_name
from mtl_subphrase.phrases.lexicon import Lexicon

type Results = dict[str, Any]


def summary(results: Results, model: Path) -> list[str]:
    of_task = {"tagging": _of_tagger, "pretraining": _of_vectors}
    return of_task.get(results.get("task", ""), _of_classifier)(results, model)


def _of_classifier(results: Results, model: Path) -> list[str]:
    test, splits = results["test"], ("validation", "test")
    sections = [class_table(test)]
    if results.get("n") and model.exists():
        sections.append(phrase_table(Lexicon.load(model), top=5))
    columns = ("label", "prediction", "score", "text")
    sections.append(table(columns, [[row[name] for name in columns] for row in test["examples"]]))
    if len(results["candidates"]) > 1:
        rows = [
            (c["n"], *(c["validation"][name] for name in AVERAGES)) for c in results["candidates"]
        ]
        sections.append(table(("validation at n", *AVERAGES), rows))
    header = [
        f"n={results['n']}" if "n" in results else model_name(results["arguments"]),
        *AVERAGES,
    ]
    averages = [[split, *(results[split][name] for name in AVERAGES)] for split in splits]
    if "tagging" in test:
        header.append("tagging_f1")
        for row in averages:
            row.append(results[row[0]]["tagging"]["f1"])
    if "linear" in results:
        scores = (results["linear"]["test"][name] for name in AVERAGES)
        averages.append([f"test, {LINEAR}", *scores, *["-"] * ("tagging" in test)])
    sections += [table(header, averages), *[TRANSDUCTIVE] * ("transductive" in results)]
    return [*sections, _where_to_look(model)]


def _of_tagger(results: Results, model: Path) -> list[str]:
    examples = [(_entities(case), case["text"]) for case in results["test"]["examples"]]
    names = ("precision", "recall", *AVERAGES)
    averages = [[split, *(results[split][n] for n in names)] for split in ("validation", "test")]
    return [
        class_table(results["test"]),
        table(("prediction", "text"), examples),
        table(("entities", *names), averages),
        _where_to_look(model),
    ]


def _entities(case: dict[str, Any]) -> list[str]:
    return [f"{case['text'][s['start'] : s['end']]} ({s['label']})" for s in case["prediction"]]


def _of_vectors(results: Results, model: Path) -> list[str]:
    shown = {name: results[name] for name in ("preset", "size", "texts", "words", "epochs")}
    if "validation" in results:
        shown["validation loss"] = results["validation"]["loss"]
    return [facts(shown), f"The vectors are in {model}. Give that to train-noisy as --vectors."]


def _where_to_look(model: Path) -> str:
    where = f"is in {model}" if model.exists() else "was not kept"
    return f"The model {where}, and the report is in {model.parent / 'report.html'}"
