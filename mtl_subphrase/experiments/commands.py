"""Which experiment trains a model with given settings."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from mtl_subphrase.errors import UserError
from mtl_subphrase.experiments import gcn, multitask, ner, noisy
from mtl_subphrase.models.presets import TAGGER_PRESETS

Experiment: TypeAlias = tuple[tuple[Any, ...], Callable[..., dict[str, Any]]]

_EXPERIMENTS: dict[str, Experiment] = {
    "train": (multitask.ARGUMENT_GROUPS, multitask.train_multitask),
    "train-gcn": (gcn.ARGUMENT_GROUPS, gcn.train_gcn),
    "train-noisy": (noisy.ARGUMENT_GROUPS, noisy.train_noisy),
    "train-ner": (ner.ARGUMENT_GROUPS, ner.train_tagger),
}


def experiment_for(settings: Mapping[str, Any], command: str | None = None) -> Experiment:
    """Return its argument groups and its function. Without a `command`, the `preset` decides."""
    if command is None and "preset" in settings:
        command = "train-ner" if str(settings["preset"]) in TAGGER_PRESETS else "train-noisy"
    if (command or "train") not in _EXPERIMENTS:
        raise UserError(f"A sweep's command is one of {', '.join(_EXPERIMENTS)}.")
    return _EXPERIMENTS[command or "train"]
