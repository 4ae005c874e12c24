"""`mtl-subphrase pretrain`, which `recipes/pretrain.py` runs too."""

from collections.abc import Sequence
from pathlib import Path

from mtl_subphrase.cli.tables import facts
from mtl_subphrase.cli.training import Results, run_command
from mtl_subphrase.experiments.pretraining import ARGUMENT_GROUPS, pretrain_vectors


def main(argv: Sequence[str]) -> None:
    run_command("pretrain", ARGUMENT_GROUPS, pretrain_vectors, _summary, argv)


def _summary(results: Results, model: Path) -> list[str]:
    shown = {name: results[name] for name in ("preset", "size", "texts", "words", "epochs")}
    if "validation" in results:
        shown["validation loss"] = results["validation"]["loss"]
    return [facts(shown), f"The vectors are in {model}. Give that to train-noisy as --vectors."]
