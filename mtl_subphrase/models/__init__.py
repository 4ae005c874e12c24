"""Models, and the collators that feed them. Importing this registers ours with the Auto classes."""

from mtl_subphrase.models.collator import Collator
from mtl_subphrase.models.composed import ComposedConfig, ComposedModel
from mtl_subphrase.models.multitask import MultitaskModel, MultitaskOutput
from mtl_subphrase.models.pretraining import PretrainingModel
from mtl_subphrase.models.restoring_tokenizer import RestoringTokenizer

__all__ = [
    "Collator",
    "ComposedConfig",
    "ComposedModel",
    "MultitaskModel",
    "MultitaskOutput",
    "PretrainingModel",
    "RestoringTokenizer",
]
