"""Classify documents and tag their class phrases jointly (Kimura, Komamizu and Hatano, 2022)."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.data.sources import Source
from mtl_subphrase.errors import UserError
from mtl_subphrase.experiments.encoder_arguments import EncoderArguments
from mtl_subphrase.experiments.multitask_task import Task
from mtl_subphrase.experiments.preparation import name_run, prepare_data
from mtl_subphrase.models.restoring_tokenizer import RestoringTokenizer
from mtl_subphrase.noise.arguments import ProtocolArguments
from mtl_subphrase.phrases.miner import check_settings
from mtl_subphrase.training.arguments import RunArguments, option
from mtl_subphrase.training.run import run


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
        check_settings(self.n, self.purity)
        self.n = sorted(set(self.n))
        if not 0 <= self.tagging_weight < float("inf"):
            raise UserError("--tagging_weight must be 0 or more.")


ARGUMENT_GROUPS = (DataArguments, ProtocolArguments, MultitaskArguments, RunArguments)


def train_multitask(
    data: DataArguments,
    protocol: ProtocolArguments,
    method: MultitaskArguments,
    args: RunArguments,
    source: Source | None = None,
) -> dict[str, Any]:
    """Train or resume, and return the results. An unset `args.output_dir` is filled in.

    `source` is data in memory, for which `data.dataset` is only a name.
    """
    encoder = Path(method.model_name_or_path).name
    parts = [encoder, *(f"n{n}" for n in method.n)]
    parts += ["lexical"] * method.lexical_branch + ["robust"] * method.robust
    name_run(args, data.dataset, parts, protocol)
    noise = protocol.training_noise(args.seed_for_data, robust=method.robust)
    conditions, origin = prepare_data(data, source, protocol, noise, args.seed_for_data)
    settings = {
        "loss": method.loss,
        "tagging_weight": method.tagging_weight,
        "label_smoothing": args.label_smoothing_factor,
        "max_windows": method.max_windows,
        "data": origin,
    }
    task = Task(
        conditions,
        method,
        settings,
        lexical_branch=method.lexical_branch,
        restore_typos=method.robust if method.restore_typos is None else method.restore_typos,
    )
    return run(
        lambda: task.candidates(method.n, method.purity),
        conditions.corpus,
        args,
        data,
        protocol,
        method,
        noise={
            **conditions.description,
            "restores_typos": isinstance(task.encoder.tokenizer, RestoringTokenizer),
        },
    )
