"""The classifiers that Malykh and Lyalin (2018) tested under typos."""

from typing import Any

from mtl_subphrase.atomic import mark_of
from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.data.sources import Source
from mtl_subphrase.experiments.noisy_task import NoisyCandidate
from mtl_subphrase.experiments.preparation import name_run, prepare_data
from mtl_subphrase.experiments.pretrained_vectors import choose_vectors
from mtl_subphrase.models.vectors.sources import find_vectors
from mtl_subphrase.noise.arguments import ProtocolArguments
from mtl_subphrase.settings.methods import NoisyArguments
from mtl_subphrase.settings.presets import PRESETS
from mtl_subphrase.training.arguments import PresetRunArguments
from mtl_subphrase.training.run import run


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
        texts_digest=origin["texts_digest"],
        noise={**conditions.description, "restores_typos": False},
        marks={"vectors": mark_of(file)} if file else {},
    )
