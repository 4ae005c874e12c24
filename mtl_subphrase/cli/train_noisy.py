"""`mtl-subphrase train-noisy`, which `recipes/train_noisy.py` runs too."""

from collections.abc import Sequence

from mtl_subphrase.cli.training import classifier_summary, run_command
from mtl_subphrase.experiments.noisy import ARGUMENT_GROUPS, train_noisy


def main(argv: Sequence[str]) -> None:
    run_command("train-noisy", ARGUMENT_GROUPS, train_noisy, classifier_summary, argv)
