"""Named entities under typos: the taggers of Lyalin's slides, or a transformer."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mtl_subphrase import DEFAULT_ENCODER
from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.data.sources import Source
from mtl_subphrase.data.splits import texts_of
from mtl_subphrase.errors import UserError
from mtl_subphrase.experiments.ner_task import (
    PresetCandidate,
    TaggerCandidate,
    TransformerCandidate,
)
from mtl_subphrase.experiments.preparation import name_run, prepare_data
from mtl_subphrase.experiments.pretrained_vectors import choose_vectors
from mtl_subphrase.models.presets import TAGGER_PRESETS
from mtl_subphrase.models.vectors.sources import find_vectors, mark_of
from mtl_subphrase.noise.arguments import ProtocolArguments
from mtl_subphrase.training.arguments import TaggerRunArguments, option
from mtl_subphrase.training.run import run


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


ARGUMENT_GROUPS = (DataArguments, ProtocolArguments, NerArguments, TaggerRunArguments)


def train_tagger(
    data: DataArguments,
    protocol: ProtocolArguments,
    method: NerArguments,
    args: TaggerRunArguments,
    source: Source | None = None,
) -> dict[str, Any]:
    """Train or resume, and return the results, as `train_multitask` does."""
    name = method.preset or Path(str(method.model_name_or_path)).name
    name_run(args, data.dataset, [name, *["robust"] * method.robust], protocol)
    if protocol.protocol != "original" or method.robust:
        protocol.settle_for_taggers()
    noise = protocol.training_noise(args.seed_for_data, robust=method.robust)
    file = find_vectors(method.vectors) if method.vectors else None
    conditions, origin = prepare_data(
        data, source, protocol, noise, args.seed_for_data, tagged=True
    )
    train = conditions.corpus["train"]
    if method.preset:
        preset = TAGGER_PRESETS[method.preset]
        if args.label_smoothing_factor:
            raise UserError("A CRF takes no --label_smoothing_factor.")
        args.settle_for_preset(preset.learning_rate, preset.epochs, len(train))

    def make_candidates() -> list[TaggerCandidate]:
        if method.preset:
            vectors = choose_vectors(file, method.preset, preset, list(texts_of(train)), args)
            return [PresetCandidate(conditions, method.preset, vectors, origin)]
        settings = {"data": origin, "label_smoothing": args.label_smoothing_factor}
        encoder = str(method.model_name_or_path), method.max_length, method.restores
        return [TransformerCandidate(conditions, *encoder, settings)]

    return run(
        make_candidates,
        conditions.corpus,
        args,
        data,
        protocol,
        method,
        noise={**conditions.description, "restores_typos": method.restores},
        marks={"vectors": mark_of(file)} if file else {},
    )
