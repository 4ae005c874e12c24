"""From a sweep's YAML file to its runs."""

import math
import os
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from mtl_subphrase.errors import UserError
from mtl_subphrase.names import slug
from mtl_subphrase.settings.configs import read_config

MAX_RUNS = 10_000
_KEY_OF_SETTING = {
    "dataset": "datasets",
    "protocol": "protocols",
    "noise": "levels",
    "seed": "seeds",
    "output_dir": "output_dir",
    "run_name": "models",
}
_KEYS = {
    *_KEY_OF_SETTING.values(),
    "command",
    "settings",
    "robustness",
    "keep_checkpoints",
    "keep_models",
}

type Settings = dict[str, Any]


@dataclass(frozen=True)
class Grid:
    """Each run's training settings, and the robustness studies to make of every run."""

    folder: Path
    runs: list[Settings]
    studies: dict[str, Settings]
    keep_checkpoints: bool
    keep_models: bool


def read_grid(path: Path, output_dir: Path | None = None) -> Grid:
    config = _expanded(read_config(path))
    if unknown := sorted(map(str, config.keys() - _KEYS)):
        raise UserError(
            f"{path} has unknown keys: {', '.join(unknown)}. It takes {', '.join(sorted(_KEYS))}; "
            "training flags go under settings."
        )

    def listed(key: str, default: list[Any] | None = None) -> list[Any]:
        values = config.get(key, default)
        if values in (None, []) or isinstance(values, dict):
            raise UserError(f"{path} needs a list of {key}.")
        return values if isinstance(values, list) else [values]

    folder = output_dir or Path(str(config.get("output_dir") or f"runs/{path.stem}"))
    shared = _settings(config.get("settings"), "settings")
    shared |= {"command": config["command"]} if "command" in config else {}
    if not isinstance(config.get("models"), dict):
        config["models"] = {str(name): {"model_name_or_path": name} for name in listed("models")}
    models = {str(k): _settings(v, f"the model {k}") for k, v in config["models"].items()}
    protocols = listed("protocols", ["original"])
    is_original = protocols == ["original"]
    for own in (shared, *models.values()):
        # Without levels, `noise` is free to set the strength of `robust`.
        for name in own.keys() & _KEY_OF_SETTING.keys() - ({"noise"} if is_original else set()):
            raise UserError(f"A sweep sets {name} itself, from its key {_KEY_OF_SETTING[name]}.")
    if "levels" in config and is_original:
        raise UserError(f"{path} has levels, but no noisy protocol among its protocols.")
    conditions = [
        {"protocol": protocol, **level}
        for protocol in protocols
        for level in ([{}] if protocol == "original" else [{"noise": p} for p in listed("levels")])
    ]
    # Seeds outermost, so that a sweep that is cut short has every model, not every seed of one.
    axes = listed("seeds", [42]), listed("datasets"), conditions, list(models)
    if not 0 < (size := math.prod(map(len, axes))) <= MAX_RUNS:
        raise UserError(f"{path} has {size:,} runs; a sweep takes from 1 to {MAX_RUNS:,}.")
    runs: dict[Path, Settings] = {}
    for seed, dataset, condition, model in product(*axes):
        treatment = "-p".join(map(str, condition.values()))
        place = folder.joinpath(*map(slug, (dataset, model, treatment, f"seed-{seed}")))
        if place in runs:
            raise UserError(f"Two runs of {path} would share {place}. Is a value listed twice?")
        own = {"dataset": dataset, "seed": seed, "run_name": model, "output_dir": str(place)}
        runs[place] = {**shared, **models[model], **condition, **own}
    studies = _settings(config.get("robustness"), "robustness")
    return Grid(
        folder,
        list(runs.values()),
        {slug(name): _settings(own, f"the study {name}") for name, own in studies.items()},
        bool(config.get("keep_checkpoints")),
        bool(config.get("keep_models", True)),
    )


def _settings(value: Any, name: str) -> Settings:
    if not isinstance(value or {}, dict):
        raise UserError(f"Under {name}, a sweep takes lines of `name: value`, not {value!r}.")
    return value or {}


def _expanded(value: Any) -> Any:
    """Fill in environment variables, so that a config need not hold one machine's paths."""
    if isinstance(value, dict):
        return {key: _expanded(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_expanded, value))
    return os.path.expandvars(value) if isinstance(value, str) else value
