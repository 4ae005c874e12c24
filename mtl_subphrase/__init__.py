"""Text classifiers that learn from each class's frequent subword phrases."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
DEFAULT_ENCODER = "FacebookAI/roberta-base"

if TYPE_CHECKING:
    from mtl_subphrase.data.corpus import load_corpus as load_corpus
    from mtl_subphrase.errors import UserError as UserError
    from mtl_subphrase.experiments.api import Run as Run
    from mtl_subphrase.experiments.api import pretrain as pretrain
    from mtl_subphrase.experiments.api import train as train
    from mtl_subphrase.experiments.api import train_gcn as train_gcn
    from mtl_subphrase.experiments.api import train_ner as train_ner
    from mtl_subphrase.experiments.report import report_runs as report_runs
    from mtl_subphrase.experiments.robustness import measure_robustness as measure_robustness
    from mtl_subphrase.experiments.sweep import run_sweep as run_sweep
    from mtl_subphrase.inference.classifier import Classifier as Classifier
    from mtl_subphrase.inference.classifier import Prediction as Prediction
    from mtl_subphrase.inference.explain import Evidence as Evidence
    from mtl_subphrase.inference.files import predict_file as predict_file
    from mtl_subphrase.inference.onnx_export import export_onnx as export_onnx
    from mtl_subphrase.inference.tagger import Entity as Entity
    from mtl_subphrase.inference.tagger import Tagger as Tagger
    from mtl_subphrase.models import Collator as Collator
    from mtl_subphrase.models import ComposedModel as ComposedModel
    from mtl_subphrase.models import MultitaskModel as MultitaskModel
    from mtl_subphrase.models.windows import DocumentEncoder as DocumentEncoder
    from mtl_subphrase.noise.misspellings import read_misspellings as read_misspellings
    from mtl_subphrase.noise.spellcheck import Speller as Speller
    from mtl_subphrase.noise.typos import Noise as Noise
    from mtl_subphrase.phrases.lexicon import Lexicon as Lexicon
    from mtl_subphrase.phrases.miner import mine_lexicons as mine_lexicons

# Loaded on first use, so that importing the package does not import torch.
_MODULE_OF = {
    "Classifier": "inference.classifier",
    "Collator": "models",
    "ComposedModel": "models",
    "DocumentEncoder": "models.windows",
    "Entity": "inference.tagger",
    "Evidence": "inference.explain",
    "Lexicon": "phrases.lexicon",
    "MultitaskModel": "models",
    "Noise": "noise.typos",
    "Prediction": "inference.classifier",
    "Run": "experiments.api",
    "Speller": "noise.spellcheck",
    "Tagger": "inference.tagger",
    "UserError": "errors",
    "export_onnx": "inference.onnx_export",
    "load_corpus": "data.corpus",
    "measure_robustness": "experiments.robustness",
    "mine_lexicons": "phrases.miner",
    "predict_file": "inference.files",
    "pretrain": "experiments.api",
    "read_misspellings": "noise.misspellings",
    "report_runs": "experiments.report",
    "run_sweep": "experiments.sweep",
    "train": "experiments.api",
    "train_gcn": "experiments.api",
    "train_ner": "experiments.api",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
