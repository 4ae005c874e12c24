"""From logits to labels: the one rule that training reports and predictions share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from mtl_subphrase.errors import UserError
from mtl_subphrase.models.composed import PartsConfig, WordsConfig
from mtl_subphrase.models.multitask import settings_of
from mtl_subphrase.models.transformer_tagger import tagger_settings


def trained_settings(config: Any) -> dict[str, Any]:
    """Return what training stored with a model, such as `thresholds` and `data`."""
    if isinstance(config, PartsConfig):
        return vars(config)
    if isinstance(config, WordsConfig):
        raise UserError("These are word vectors, not a classifier: presets take them as --vectors.")
    return tagger_settings(config) if hasattr(config, "tagger") else settings_of(config)


@dataclass(frozen=True)
class Decoder:
    """Picks the best class or, with `thresholds`, every class that reaches its own."""

    classes: Sequence[str]
    thresholds: Sequence[float] | None = None

    @classmethod
    def of(cls, config: Any) -> Decoder:
        classes = [str(config.id2label[i]) for i in range(config.num_labels)]
        if config.problem_type != "multi_label_classification":
            return cls(classes)
        return cls(classes, trained_settings(config)["thresholds"] or [0.5] * len(classes))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        logits = logits.astype(np.float64)
        return softmax(logits, axis=-1) if self.thresholds is None else expit(logits)

    def decide(self, logits: np.ndarray) -> tuple[list[Any], list[Any]]:
        """Return each row's label and probability, or its lists of them, likeliest first."""
        probabilities = self.probabilities(logits)
        if self.thresholds is None:
            best = logits.argmax(-1).tolist()
            return [self.classes[i] for i in best], probabilities.max(-1).tolist()
        labels, scores = [], []
        for row, is_chosen in zip(probabilities, probabilities >= self.thresholds, strict=True):
            chosen = sorted(np.flatnonzero(is_chosen).tolist(), key=row.__getitem__, reverse=True)
            labels.append([self.classes[i] for i in chosen])
            scores.append(row[chosen].tolist())
        return labels, scores
