"""`mtl-subphrase train-gcn`, which `recipes/train_gcn.py` runs too."""

from collections.abc import Sequence

from mtl_subphrase.cli.training import classifier_summary, run_command
from mtl_subphrase.experiments.gcn import ARGUMENT_GROUPS, train_gcn


def main(argv: Sequence[str]) -> None:
    run_command("train-gcn", ARGUMENT_GROUPS, train_gcn, classifier_summary, argv)
