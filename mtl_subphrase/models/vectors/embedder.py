"""An embedder that is ready to go into a composed model."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor

from mtl_subphrase.settings.presets import Part


@dataclass(frozen=True)
class Pretrained:
    """Its sizes, the weights of its frozen part, and a text with the characters that it knows."""

    kind: str
    part: Part
    weights: dict[str, Tensor]
    known_text: str = ""
    pretrained_on_training_split: dict[str, Any] | None = None

    def scale(self) -> float:
        """Return the factor that brings its numbers to about 1. A GRU learns slowly from less."""
        if self.kind == "rove":
            return self.part["width"] ** 0.5
        size = self.weights["vectors"][:10_000].std() if "vectors" in self.weights else 1
        return 1 / float(size) if size > 0 else 1.0

    def describe(self) -> dict[str, Any]:
        """Return what a run's results say of it."""
        sizes = {k: v for k, v in self.part.items() if k not in ("type", "characters")}
        origin = {"pretrained_on_training_split": self.pretrained_on_training_split}
        return {"kind": self.kind, **sizes, **origin}
