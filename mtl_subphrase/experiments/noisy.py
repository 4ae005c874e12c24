"""The classifiers that Malykh and Lyalin (2018) tested under typos."""

from dataclasses import dataclass, field
from typing import Any

from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.data.sources import Source
from mtl_subphrase.errors import UserError
from mtl_subphrase.experiments.noisy_task import NoisyCandidate
from mtl_subphrase.experiments.preparation import name_run, prepare_data
from mtl_subphrase.experiments.pretrained_vectors import choose_vectors
from mtl_subphrase.models.presets import PRESETS
from mtl_subphrase.models.vectors.sources import find_vectors, mark_of
from mtl_subphrase.noise.arguments import ProtocolArguments
from mtl_subphrase.training.arguments import PresetRunArguments, option
from mtl_subphrase.training.run import run

MAX_LENGTH = 10_000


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


ARGUMENT_GROUPS = (DataArguments, ProtocolArguments, NoisyArguments, PresetRunArguments)


def train_noisy(
    data: DataArguments,
    protocol: ProtocolArguments,
    method: NoisyArguments,
    args: PresetRunArguments,
    source: Source | None = None,
) -> dict[str, Any]:
    """Train or resume, and return the results, as `train_multitask` does."""
    preset = PRESETS[method.preset]
    name_run(args, data.dataset, [method.preset], protocol)
    noise = protocol.training_noise(args.seed_for_data)
    file = find_vectors(method.vectors) if method.vectors else None
    conditions, origin = prepare_data(data, source, protocol, noise, args.seed_for_data)
    train = conditions.corpus["train"]
    args.settle_for_preset(preset.learning_rate, preset.epochs, len(train))

    def make_candidates() -> list[NoisyCandidate]:
        vectors = choose_vectors(file, method.preset, preset, train["text"][:], args)
        settings = {"data": origin, "label_smoothing": args.label_smoothing_factor}
        return [NoisyCandidate(conditions, method.preset, vectors, method.max_length, settings)]

    return run(
        make_candidates,
        conditions.corpus,
        args,
        data,
        protocol,
        method,
        noise={**conditions.description, "restores_typos": False},
        marks={"vectors": mark_of(file)} if file else {},
    )
