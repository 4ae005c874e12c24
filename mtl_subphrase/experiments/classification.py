"""What every classifier's experiment shares: the last adjustments, and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from mtl_subphrase.evaluation.mistakes import most_confident_mistakes, most_confused
from mtl_subphrase.experiments.adjustment import Adjustment, choose_adjustment
from mtl_subphrase.experiments.baseline import linear_baseline
from mtl_subphrase.experiments.classes import Classes, Merit
from mtl_subphrase.inference.decoding import Decoder
from mtl_subphrase.inference.explain import Evidence
from mtl_subphrase.inference.predictions import Predictions
from mtl_subphrase.noise.protocols import Conditions

_NUM_EXAMPLES, _NUM_CONFUSIONS, _NUM_MISTAKES = 5, 10, 15
_QUOTED_CHARACTERS = 1000


class ClassifierCandidate:
    """The part of a `training.run.Candidate` that does not depend on its model."""

    def __init__(
        self, conditions: Conditions, classes: Classes, prior_adjustments: Sequence[float] = (0.0,)
    ) -> None:
        self.conditions, self.classes = conditions, classes
        self.prior_adjustments = prior_adjustments

    def callbacks(self) -> list[Any]:
        return []

    def validation_scores(self, predictions: Predictions) -> dict[str, float]:
        return self.classes.validate(predictions.logits)

    def finish(
        self, model: Any, predictions: Mapping[str, Predictions], merit: Merit
    ) -> dict[str, Any]:
        lexical = self.lexical_logits(model)
        strengths = (0.0,) if model.last_layer.bias is None else self.prior_adjustments

        def choose(branch: np.ndarray | None, strengths: Sequence[float]) -> Adjustment:
            validation = predictions["validation"]
            return choose_adjustment(validation, branch, strengths, self.classes, merit)

        def outputs(adjustment: Adjustment) -> tuple[dict[str, np.ndarray], Decoder]:
            logits = {s: adjustment.logits(own, lexical.get(s)) for s, own in predictions.items()}
            return logits, self.classes.decoder_for(logits["validation"])

        def part(adjustment: Adjustment) -> dict[str, Any]:
            logits, decoder = outputs(adjustment)
            scores = {s: self.classes.scores(s, own, decoder) for s, own in logits.items()}
            return {s: {k: own[k] for k in own if k != "per_class"} for s, own in scores.items()}

        chosen = choose(lexical.get("validation"), strengths)
        parts = {"as trained": part(Adjustment())}
        if lexical:
            parts["without the branch"] = part(choose(None, strengths))
            parts["without the priors"] = part(choose(lexical["validation"], (0.0,)))
        logits, decoder = outputs(chosen)
        self.adjust(model, chosen, decoder.thresholds)
        results = {s: self.classes.scores(s, own, decoder) for s, own in logits.items()}
        results["test"] |= self._test_cases(logits["test"], predictions["test"].tags, decoder)
        if decoder.thresholds is not None:
            pairs = zip(self.classes.names, decoder.thresholds, strict=True)
            results["validation"]["thresholds"] = dict(pairs)
        return {**results, "adjustment": chosen.describe(), "parts": parts}

    def lexical_logits(self, model: Any) -> dict[str, np.ndarray]:
        """Give the model a lexical branch, if it is to have one. Return its logits by split."""
        return {}

    def adjust(self, model: Any, chosen: Adjustment, thresholds: Sequence[float] | None) -> None:
        """Fold the adjustment into the model's weights."""
        layer = model.last_layer
        layer.weight.detach().mul_(chosen.scale)
        if layer.bias is not None:
            layer.bias.detach().mul_(chosen.scale).add_(torch.tensor(chosen.shift).to(layer.bias))

    def baseline(self, merit: Merit) -> dict[str, Any]:
        return {"linear": linear_baseline(self.conditions, self.classes, merit)}

    def evidence(self, text: str, tags: np.ndarray) -> list[Evidence]:
        """Return the phrases to mark in a mistake."""
        return []

    def _test_cases(
        self, logits: np.ndarray, tags: list[np.ndarray], decoder: Decoder
    ) -> dict[str, Any]:
        test, classes = self.conditions.corpus["test"], self.classes.names
        true, (predicted, scores) = test["label"][:], decoder.decide(logits)

        def text_of(row: int) -> str:
            return self.conditions.texts("test", [row])[0]

        def case(row: int, characters: int) -> dict[str, Any]:
            text = text_of(row)
            return {"text": text[:characters], "label": true[row], "prediction": predicted[row]}

        def mistake(row: int, confidence: float) -> dict[str, Any]:
            text = text_of(row)
            found = self.evidence(text, tags[row])
            return {
                **case(row, _QUOTED_CHARACTERS),
                "is_cut": len(text) > _QUOTED_CHARACTERS,
                "confidence": confidence,
                "phrases": [asdict(each) for each in found if each.end <= _QUOTED_CHARACTERS],
            }

        spread = np.linspace(0, len(test) - 1, min(_NUM_EXAMPLES, len(test)), dtype=int).tolist()
        probabilities = decoder.probabilities(logits)
        worst = most_confident_mistakes(predicted, true, probabilities, classes, _NUM_MISTAKES)
        return {
            "examples": [{**case(row, 200), "score": scores[row]} for row in spread],
            "confusions": most_confused(predicted, true, _NUM_CONFUSIONS),
            "mistakes": [mistake(*pair) for pair in worst],
        }
