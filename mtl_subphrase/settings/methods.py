"""Which model each command trains."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from mtl_subphrase import DEFAULT_ENCODER
from mtl_subphrase.errors import UserError
from mtl_subphrase.settings.presets import PRESETS, TAGGER_PRESETS, VECTOR_PRESETS
from mtl_subphrase.settings.run import option

MAX_LENGTH = 10_000


def check_mining(sizes: Iterable[int], purity: float | None) -> None:
    if any(n < 0 for n in sizes):
        raise UserError("--n cannot be negative.")
    if purity is not None and not 0 < purity <= 1:
        raise UserError("--purity is a share: above 0, and at most 1.")


@dataclass(kw_only=True)
class EncoderArguments:
    """What all classifiers on an encoder have."""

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


@dataclass(kw_only=True)
class MultitaskArguments(EncoderArguments):
    """The encoder, the phrases and the loss."""

    n: list[int] = field(
        default_factory=lambda: [100],
        metadata={
            "help": "BPE merges a class; 0 for no tagging. Of several, validation picks one.",
            "aliases": ["--num_phrases"],  # torchrun takes --n for one of its own flags
        },
    )
    purity: float | None = option(
        None, "Give a phrase to the class with this share of its documents."
    )
    max_windows: int = option(1, "Windows read of each document; 0 reads it whole.")
    loss: Literal["bce", "ce"] = option(
        "bce", "The paper's binary cross-entropy, or cross-entropy."
    )
    tagging_weight: float = option(1.0, "The weight of the tagging loss.")
    lexical_branch: bool = option(False, "Add a linear model over the whole text's tokens.")
    robust: bool = option(False, "Train on fresh typos, and restore words before tokenizing.")
    restore_typos: bool | None = option(None, "That second part alone. Default: as --robust.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.n = [self.n] if isinstance(self.n, int) else self.n
        check_mining(self.n, self.purity)
        self.n = sorted(set(self.n))
        if not 0 <= self.tagging_weight < float("inf"):
            raise UserError("--tagging_weight must be 0 or more.")


@dataclass(kw_only=True)
class GcnArguments(EncoderArguments):
    """The encoder and the graph network."""

    gcn_weight: float = option(
        0.7, "The GCN's share of the probabilities; the encoder's is the rest."
    )
    gcn_width: int = option(200, "Of its hidden layer.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.gcn_weight <= 1:
            raise UserError("--gcn_weight is a share: above 0, and at most 1.")
        if self.gcn_width < 1:
            raise UserError("--gcn_width must be above 0.")


@dataclass(kw_only=True)
class NoisyArguments:
    """The network and its word vectors."""

    preset: str = field(metadata={"help": "The network.", "choices": list(PRESETS)})
    vectors: str | None = field(
        default=None,
        metadata={
            "help": "A file, a run of pretrain or a Hub id. Default: pretrain small ones.",
            "aliases": ["--model_name_or_path"],
        },
    )
    max_length: int | None = option(None, "Words to read. Default: 256, or 512 characters.")

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise UserError(f"--preset takes one of {', '.join(PRESETS)}.")
        if self.vectors and not PRESETS[self.preset].vectors:
            raise UserError(f"{self.preset} learns from characters, and takes no --vectors.")
        if self.max_length is not None and not 0 < self.max_length <= MAX_LENGTH:
            raise UserError(f"--max_length must be from 1 to {MAX_LENGTH:,}.")


@dataclass(kw_only=True)
class NerArguments:
    """The tagger: a preset or a transformer."""

    preset: str | None = field(
        default=None,
        metadata={"help": "A small network with a CRF.", "choices": list(TAGGER_PRESETS)},
    )
    vectors: str | None = option(
        None, "For a preset: a file, a run of pretrain or a Hub id. Default: pretrain small ones."
    )
    model_name_or_path: str | None = option(
        None, f"An encoder: a Hub id or a folder. Without a preset, default: {DEFAULT_ENCODER}."
    )
    max_length: int = option(256, "Tokens in an encoder's window. Every word is read in any case.")
    robust: bool = option(False, "Train on fresh typos; an encoder also restores words.")
    restore_typos: bool | None = option(None, "That second part alone. Default: as --robust.")

    def __post_init__(self) -> None:
        if self.preset is None:
            self.model_name_or_path = self.model_name_or_path or DEFAULT_ENCODER
        elif self.preset not in TAGGER_PRESETS:
            raise UserError(f"--preset takes one of {', '.join(TAGGER_PRESETS)}.")
        elif self.model_name_or_path:
            raise UserError("Give --preset or --model_name_or_path. A preset takes --vectors.")
        elif self.restore_typos:
            raise UserError("--restore_typos is for an encoder, not for a preset.")
        if self.vectors and not (self.preset and TAGGER_PRESETS[self.preset].vectors):
            raise UserError("--vectors is for the word2vec and fasttext presets.")

    @property
    def restores(self) -> bool:
        wanted = self.robust if self.restore_typos is None else self.restore_typos
        return wanted and not self.preset


@dataclass(kw_only=True)
class PretrainingArguments:
    """Which vectors."""

    preset: str = field(metadata={"help": "The kind of vectors.", "choices": list(VECTOR_PRESETS)})
    size: Literal["small", "full"] = option("small", "full has the published sizes.")
    max_length: int | None = option(
        None, "Words in a context window. Default: 5; RoVe 32, ELMo 64."
    )
    typo_weight: float = option(1.0, "RoVe's loss on mistyped words; 0 leaves the published loss.")

    def __post_init__(self) -> None:
        if not 0 <= self.typo_weight < float("inf"):
            raise UserError("--typo_weight must be 0 or more.")
        if self.preset not in VECTOR_PRESETS:
            raise UserError(f"--preset takes one of {', '.join(VECTOR_PRESETS)}.")
        if self.size not in ("small", "full"):
            raise UserError("--size takes small or full.")
        if self.max_length is not None and not 1 < self.max_length <= 256:
            raise UserError("--max_length must be from 2 to 256.")
