"""The settings of a robustness study. Light to import."""

from dataclasses import dataclass, field

from mtl_subphrase.data.arguments import SPLITS, flag
from mtl_subphrase.errors import UserError
from mtl_subphrase.names import TITLE_OF_METRIC, usual_metric
from mtl_subphrase.noise.arguments import NoiseArguments

MODEL_OPTIONS = ("precision", "device", "max_windows", "batch_size")  # of `Classifier.load`


@dataclass(kw_only=True)
class RobustnessArguments(NoiseArguments):
    """Which typos to score models under, and how."""

    levels: list[float] = field(
        default_factory=lambda: [0.0, 0.05, 0.1, 0.15, 0.2],
        metadata={"type": float, "nargs": "+", "help": "Of p. Default: 0 0.05 0.1 0.15 0.2."},
    )
    seed: int = flag(int, "Of the typos and the intervals. Default: 0.", 0)
    metric: str | None = flag(
        str,
        "To draw and to gate on. Default: f1_macro, or f1_micro for taggers.",
        choices=[*TITLE_OF_METRIC],
    )
    split: str | None = flag(str, "Default: as in evaluate.", choices=SPLITS)
    label_map: list[str] | None = field(
        default=None,
        metadata={
            "type": str,
            "nargs": "+",
            "action": "extend",
            "help": "LABEL=CLASS pairs a label with a model's class; LABEL= leaves its rows out.",
        },
    )

    def __post_init__(self) -> None:
        self.levels = sorted({0.0, *map(float, self.levels)})  # flips are counted from clean text
        if self.metric not in (None, *TITLE_OF_METRIC):
            raise UserError(f"--metric takes one of {', '.join(TITLE_OF_METRIC)}.")
        if not all(0 <= p <= 1 for p in self.levels):
            raise UserError("--levels are probabilities from 0 to 1.")

    def settle(self, *, for_taggers: bool) -> None:
        self.metric = self.metric or usual_metric(for_taggers=for_taggers)
        if for_taggers:
            self.settle_for_taggers()
