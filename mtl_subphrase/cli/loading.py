"""Load a classifier as the flags say, in a process that is ours to set up."""

import argparse

import transformers

from mtl_subphrase.inference.classifier import Classifier
from mtl_subphrase.training import hardware


def load_classifier(options: argparse.Namespace) -> Classifier:
    transformers.logging.disable_progress_bar()
    hardware.use_cores(None)
    names = ("precision", "device", "max_windows", "batch_size")
    classifier = Classifier.load(options.model, **{name: getattr(options, name) for name in names})
    hardware.keep_freed_memory()
    return classifier
