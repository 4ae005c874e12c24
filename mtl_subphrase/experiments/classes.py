"""A corpus's labels as a classifier learns them, and the scores of logits against them."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch

from mtl_subphrase.data.corpus import class_names, class_sizes, is_multi_label
from mtl_subphrase.evaluation.calibration import calibration_error
from mtl_subphrase.evaluation.metrics import class_scores
from mtl_subphrase.evaluation.thresholds import choose_thresholds
from mtl_subphrase.inference.decoding import Decoder
from mtl_subphrase.layers.losses import IGNORE, cross_entropy, sigmoid_bce
from mtl_subphrase.names import AVERAGES
from mtl_subphrase.noise.protocols import Conditions

# Orders validation scores as the run does.
type Merit = Callable[[dict[str, float]], tuple[float, float]]


class Classes:
    def __init__(self, conditions: Conditions) -> None:
        self.corpus = conditions.corpus
        self.names = class_names(self.corpus["train"])
        self.ids = {name: i for i, name in enumerate(self.names)}
        self.is_multi_label = is_multi_label(self.corpus["train"])
        self.targets = cache(self._targets)

    def _targets(self, split: str) -> np.ndarray:
        labels = self.corpus[split]["label"][:]
        if not self.is_multi_label:
            return np.array([self.ids.get(label, IGNORE) for label in labels])
        targets = np.zeros((len(labels), len(self.names)), dtype=np.int8)
        for target, own in zip(targets, labels, strict=True):
            target[[self.ids[name] for name in own if name in self.ids]] = 1
        return targets

    @cached_property
    def priors(self) -> np.ndarray:
        sizes, rows = class_sizes(self.corpus["train"]), len(self.corpus["train"])
        return (np.array([sizes[name] for name in self.names]) + 0.5) / (rows + 1)

    def label(self, config: Any) -> None:
        config.id2label, config.label2id = dict(enumerate(self.names)), self.ids
        config.problem_type = f"{'multi' if self.is_multi_label else 'single'}_label_classification"

    def start_from_priors(self, model: Any) -> None:
        """Set a multi-label head's bias to the classes' log-odds.

        From zero, the first steps would bend the whole encoder to say that most labels are absent.
        """
        if self.is_multi_label and model.last_layer.bias is not None:
            model.last_layer.bias.detach().copy_(torch.from_numpy(self.priors).logit())

    def decoder_for(self, validation: np.ndarray) -> Decoder:
        if not self.is_multi_label:
            return Decoder(self.names)
        probabilities = Decoder(self.names, thresholds=[]).probabilities(validation)
        return Decoder(self.names, choose_thresholds(probabilities, self.targets("validation")))

    def scores(self, split: str, logits: np.ndarray, decoder: Decoder) -> dict[str, Any]:
        (predicted, confidences), targets = decoder.decide(logits), self.targets(split)
        # Of the class head alone, so that it compares across n and across losses.
        summed = sigmoid_bce if self.is_multi_label else cross_entropy
        loss = summed(torch.from_numpy(logits), torch.from_numpy(targets))
        scores = class_scores(predicted, self.corpus[split]["label"][:])
        if not self.is_multi_label:
            is_right = logits.argmax(1) == targets
            scores["calibration_error"] = calibration_error(np.nan_to_num(confidences), is_right)
        return {**scores, "loss": loss.item() / len(predicted)}

    def averages(self, split: str, logits: np.ndarray, decoder: Decoder) -> dict[str, float]:
        scores = self.scores(split, logits, decoder)
        return {name: scores[name] for name in AVERAGES}

    def validate(self, logits: np.ndarray) -> dict[str, float]:
        """Return what a choice on validation may go by."""
        scores = self.scores("validation", logits, self.decoder_for(logits))
        return {name: scores[name] for name in (*AVERAGES, "loss")}
