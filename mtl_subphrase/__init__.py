"""Text classifiers that learn from each class's frequent subword phrases."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"
DEFAULT_ENCODER = "FacebookAI/roberta-base"

# Loaded on first use, so that importing the package does not import torch.
_MODULE_OF = {
    "Collator": "models",
    "Lexicon": "phrases.lexicon",
    "MultitaskModel": "models",
    "UserError": "errors",
    "load_corpus": "data.corpus",
    "mine_lexicons": "phrases.miner",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
