"""`mtl-subphrase train`, which `recipes/train_mtl.py` runs too."""

from collections.abc import Sequence

from mtl_subphrase.cli.training import classifier_summary, run_command
from mtl_subphrase.experiments.multitask import ARGUMENT_GROUPS, train_multitask


def main(argv: Sequence[str]) -> None:
    run_command("train", ARGUMENT_GROUPS, train_multitask, classifier_summary, argv)
