"""What is settled on validation after training: the lexical branch's weight, priors and scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtl_subphrase.evaluation.calibration import mixing_weights
from mtl_subphrase.experiments.classes import Classes, Merit
from mtl_subphrase.inference.predictions import Predictions


@dataclass(frozen=True)
class Adjustment:
    """The final logits are `scale` times the network's, the weighted branch's, and `shift`."""

    scale: float = 1.0
    lexical_weight: float = 0.0
    shift: Any = 0.0
    prior_adjustment: float = 0.0

    def logits(self, predictions: Predictions, lexical: np.ndarray | None) -> np.ndarray:
        logits = predictions.scaled(self.scale) + self.shift
        return logits if lexical is None else logits + self.lexical_weight * lexical

    def describe(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if name != "shift"}


def choose_adjustment(
    validation: Predictions,
    lexical: np.ndarray | None,
    strengths: Sequence[float],
    classes: Classes,
    merit: Merit,
) -> Adjustment:
    """Subtract the best of these multiples of the log priors (Menon et al., 2021), and rescale."""
    targets = classes.targets("validation")
    sources = [validation.logits] if lexical is None else [validation.logits, lexical]
    scale, weight, *_ = *mixing_weights(sources, targets), 0.0
    plain = Adjustment(scale, weight)
    if classes.is_multi_label:  # their thresholds do that job
        return plain
    mixed, log_priors = plain.logits(validation, lexical), np.log(classes.priors)

    def adjusted(strength: float) -> Adjustment:
        shift = strength * (log_priors.mean() - log_priors)
        (again,) = mixing_weights([mixed + shift], targets)
        return Adjustment(again * scale, again * weight, again * shift, strength)

    options = [adjusted(strength) if strength else plain for strength in strengths]
    return max(options, key=lambda own: merit(classes.validate(own.logits(validation, lexical))))
