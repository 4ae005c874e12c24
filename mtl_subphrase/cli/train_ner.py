"""`mtl-subphrase train-ner`, which `recipes/train_ner.py` runs too."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mtl_subphrase.cli.tables import class_table, table
from mtl_subphrase.cli.training import Results, run_command, where_to_look
from mtl_subphrase.evaluation.metrics import AVERAGES
from mtl_subphrase.experiments.ner import ARGUMENT_GROUPS, train_tagger


def main(argv: Sequence[str]) -> None:
    run_command("train-ner", ARGUMENT_GROUPS, train_tagger, _summary, argv)


def _summary(results: Results, model: Path) -> list[str]:
    examples = [(_entities(case), case["text"]) for case in results["test"]["examples"]]
    names = ("precision", "recall", *AVERAGES)
    averages = [[split, *(results[split][n] for n in names)] for split in ("validation", "test")]
    return [
        class_table(results["test"]),
        table(("prediction", "text"), examples),
        table(("entities", *names), averages),
        where_to_look(model),
    ]


def _entities(case: dict[str, Any]) -> list[str]:
    return [f"{case['text'][s['start'] : s['end']]} ({s['label']})" for s in case["prediction"]]
