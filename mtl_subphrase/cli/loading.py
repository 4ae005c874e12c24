"""Load a classifier as the flags say, in a process that is ours to set up."""

import argparse

import transformers

from mtl_subphrase.cli.flags import model_options
from mtl_subphrase.inference.classifier import Classifier
from mtl_subphrase.training import hardware


def prepare_process() -> None:
    transformers.logging.disable_progress_bar()
    hardware.use_cores(None)


def load_classifier(options: argparse.Namespace) -> Classifier:
    prepare_process()
    classifier = Classifier.load(options.model, **model_options(options))
    hardware.keep_freed_memory()
    return classifier
