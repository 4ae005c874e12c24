"""What every classifier's experiment shares: its targets and its report."""

from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
import torch

from mtl_subphrase.data.corpus import class_names, class_sizes, is_multi_label
from mtl_subphrase.evaluation.metrics import AVERAGES, class_scores
from mtl_subphrase.evaluation.mistakes import most_confident_mistakes, most_confused
from mtl_subphrase.evaluation.thresholds import choose_thresholds
from mtl_subphrase.inference.decoding import Decoder
from mtl_subphrase.inference.explain import Evidence
from mtl_subphrase.inference.predictions import Predictions
from mtl_subphrase.layers.losses import IGNORE, cross_entropy, sigmoid_bce
from mtl_subphrase.noise.protocols import Conditions

_NUM_EXAMPLES, _NUM_CONFUSIONS, _NUM_MISTAKES = 5, 10, 15
_QUOTED_CHARACTERS = 1000


class Classes:
    """A corpus's labels as a model learns them."""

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

    def label(self, config: Any) -> None:
        config.id2label, config.label2id = dict(enumerate(self.names)), self.ids
        config.problem_type = f"{'multi' if self.is_multi_label else 'single'}_label_classification"

    def start_from_priors(self, model: Any) -> None:
        if self.is_multi_label:
            sizes, rows = class_sizes(self.corpus["train"]), len(self.corpus["train"])
            priors = (np.array([sizes[name] for name in self.names]) + 0.5) / (rows + 1)
            model.start_from_priors(torch.from_numpy(priors))

    def decoder_for(self, validation: Predictions) -> Decoder:
        if not self.is_multi_label:
            return Decoder(self.names)
        probabilities = Decoder(self.names, thresholds=[]).probabilities(validation.logits)
        return Decoder(self.names, choose_thresholds(probabilities, self.targets("validation")))

    def scores(self, split: str, predictions: Predictions, decoder: Decoder) -> dict[str, Any]:
        predicted, _ = decoder.decide(predictions.logits)
        # Of the class head alone, so that it compares across n and across losses.
        summed = sigmoid_bce if self.is_multi_label else cross_entropy
        loss = summed(torch.from_numpy(predictions.logits), torch.from_numpy(self.targets(split)))
        scores = class_scores(predicted, self.corpus[split]["label"][:])
        return {**scores, "loss": loss.item() / len(predicted)}


class ClassifierCandidate:
    """The part of a `training.run.Candidate` that does not depend on its model."""

    def __init__(self, conditions: Conditions, classes: Classes) -> None:
        self.conditions, self.classes = conditions, classes

    def validation_scores(self, predictions: Predictions) -> dict[str, float]:
        decoder = self.classes.decoder_for(predictions)
        scores = self.classes.scores("validation", predictions, decoder)
        return {name: scores[name] for name in (*AVERAGES, "loss")}

    def choose_thresholds(self, predictions: Predictions) -> Any:
        self.decoder = self.classes.decoder_for(predictions)
        return self.decoder.thresholds

    def report(self, split: str, predictions: Predictions) -> dict[str, Any]:
        report = self.classes.scores(split, predictions, self.decoder)
        if split == "test":
            report |= self._test_cases(predictions)
        elif self.decoder.thresholds is not None:
            pairs = zip(self.classes.names, self.decoder.thresholds, strict=True)
            report["thresholds"] = dict(pairs)
        return report

    def evidence(self, text: str, tags: np.ndarray) -> list[Evidence]:
        """Return the phrases to mark in a mistake."""
        return []

    def _test_cases(self, predictions: Predictions) -> dict[str, Any]:
        test, classes = self.conditions.corpus["test"], self.classes.names
        true, (predicted, scores) = test["label"][:], self.decoder.decide(predictions.logits)

        def text_of(row: int) -> str:
            return self.conditions.texts("test", [row])[0]

        def case(row: int, characters: int) -> dict[str, Any]:
            text = text_of(row)
            return {"text": text[:characters], "label": true[row], "prediction": predicted[row]}

        def mistake(row: int, confidence: float) -> dict[str, Any]:
            text = text_of(row)
            found = self.evidence(text, predictions.tags[row])
            return {
                **case(row, _QUOTED_CHARACTERS),
                "is_cut": len(text) > _QUOTED_CHARACTERS,
                "confidence": confidence,
                "phrases": [asdict(each) for each in found if each.end <= _QUOTED_CHARACTERS],
            }

        spread = np.linspace(0, len(test) - 1, min(_NUM_EXAMPLES, len(test)), dtype=int).tolist()
        probabilities = self.decoder.probabilities(predictions.logits)
        worst = most_confident_mistakes(predicted, true, probabilities, classes, _NUM_MISTAKES)
        return {
            "examples": [{**case(row, 200), "score": scores[row]} for row in spread],
            "confusions": most_confused(predicted, true, _NUM_CONFUSIONS),
            "mistakes": [mistake(*pair) for pair in worst],
        }
