"""Named entities under typos: the taggers of Lyalin's slides, or a transformer."""

from pathlib import Path
from typing import Any

from mtl_subphrase.atomic import mark_of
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
from mtl_subphrase.models.vectors.sources import find_vectors
from mtl_subphrase.noise.arguments import ProtocolArguments
from mtl_subphrase.settings.methods import NerArguments
from mtl_subphrase.settings.presets import TAGGER_PRESETS
from mtl_subphrase.training.arguments import TaggerRunArguments
from mtl_subphrase.training.run import run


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
        texts_digest=origin["texts_digest"],
        noise={**conditions.description, "restores_typos": method.restores},
        marks={"vectors": mark_of(file)} if file else {},
    )
