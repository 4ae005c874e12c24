"""Which experiment trains a model with given settings."""

from collections.abc import Callable, Mapping
from typing import Any

from mtl_subphrase.experiments import gcn, multitask, ner, noisy, pretraining
from mtl_subphrase.settings.commands import GROUPS
from mtl_subphrase.settings.configs import read_config
from mtl_subphrase.settings.presets import TAGGER_PRESETS
from mtl_subphrase.training import arguments

type Experiment = Callable[..., dict[str, Any]]

_EXPERIMENTS: dict[str, tuple[Experiment, type]] = {
    "train": (multitask.train_multitask, arguments.RunArguments),
    "train-gcn": (gcn.train_gcn, arguments.RunArguments),
    "train-noisy": (noisy.train_noisy, arguments.PresetRunArguments),
    "train-ner": (ner.train_tagger, arguments.TaggerRunArguments),
    "pretrain": (pretraining.pretrain_vectors, arguments.PretrainingRunArguments),
}


def experiment_for(
    settings: Mapping[str, Any], command: str | None = None
) -> tuple[tuple[Any, ...], Experiment]:
    """Return its argument groups and its function. Without a `command`, the `preset` decides."""
    if command is None:
        inherited = read_config(str(settings["config"])) if settings.get("config") else {}
        preset = settings.get("preset", inherited.get("preset"))
        is_tagger = str(preset) in TAGGER_PRESETS
        command = "train" if preset is None else "train-ner" if is_tagger else "train-noisy"
    experiment, run_arguments = _EXPERIMENTS[command]
    return (*GROUPS[command][:-1], run_arguments), experiment
