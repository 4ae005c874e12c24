"""Models, and the collators that feed them."""

from mtl_subphrase.models.collator import Collator
from mtl_subphrase.models.multitask import MultitaskModel, MultitaskOutput

__all__ = ["Collator", "MultitaskModel", "MultitaskOutput"]
