"""The settings that all classifiers on an encoder have."""

from dataclasses import dataclass, field

from mtl_subphrase import DEFAULT_ENCODER
from mtl_subphrase.errors import UserError
from mtl_subphrase.training.arguments import option


@dataclass(kw_only=True)
class EncoderArguments:
    model_name_or_path: str = option(DEFAULT_ENCODER, "The encoder: a Hub id or a folder.")
    max_length: int = option(256, "Tokens in a window.")
    prior_adjustment: list[float] | None = field(
        default=None,
        metadata={
            "help": "How much to favour rare classes; 0 for not at all. Of several, validation "
            "picks one. Default: 0 0.25 0.5 0.75 1."
        },
    )

    def __post_init__(self) -> None:
        if isinstance(self.prior_adjustment, int | float):
            self.prior_adjustment = [self.prior_adjustment]
        if not all(0 <= strength <= 10 for strength in self.prior_adjustments):
            raise UserError("--prior_adjustment takes numbers from 0 to 10.")

    @property
    def prior_adjustments(self) -> list[float]:
        return self.prior_adjustment or [0.0, 0.25, 0.5, 0.75, 1.0]
