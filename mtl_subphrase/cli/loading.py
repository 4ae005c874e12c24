"""Load a model as the flags say, in a process that is ours to set up."""

import argparse

import transformers

from mtl_subphrase.cli.flags import model_options
from mtl_subphrase.inference.classifier import Classifier
from mtl_subphrase.inference.loading import is_tagger, model_folder
from mtl_subphrase.inference.tagger import Tagger
from mtl_subphrase.pretrained import load_config
from mtl_subphrase.training import hardware


def prepare_process() -> None:
    transformers.logging.disable_progress_bar()
    hardware.use_cores(None)


def load_model(options: argparse.Namespace) -> Classifier | Tagger:
    prepare_process()
    kind = Tagger if is_tagger(load_config(model_folder(options.model))) else Classifier
    model = kind.load(options.model, **model_options(options))
    hardware.keep_freed_memory()
    return model
