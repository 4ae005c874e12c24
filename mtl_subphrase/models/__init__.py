"""Models, and the collators that feed them. Importing this registers ours with the Auto classes."""

from mtl_subphrase.models.collator import Collator
from mtl_subphrase.models.composed import ComposedConfig, ComposedModel
from mtl_subphrase.models.composed_tagger import ComposedTagger, ComposedTaggerConfig
from mtl_subphrase.models.gcn import GcnModel
from mtl_subphrase.models.multitask import MultitaskModel, MultitaskOutput
from mtl_subphrase.models.pretraining import PretrainingModel
from mtl_subphrase.models.restoring_tokenizer import RestoringTokenizer
from mtl_subphrase.models.transformer_tagger import TransformerTagger

__all__ = [
    "Collator",
    "ComposedConfig",
    "ComposedModel",
    "ComposedTagger",
    "ComposedTaggerConfig",
    "GcnModel",
    "MultitaskModel",
    "MultitaskOutput",
    "PretrainingModel",
    "RestoringTokenizer",
    "TransformerTagger",
]
