"""YAML files of settings: the user's, or those that ship with the package."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from mtl_subphrase.errors import UserError


def shipped_configs() -> dict[str, Path]:
    """Return the files of `recipes/configs` by their names, such as `paper`."""
    found = (Path(str(file)) for file in files("mtl_subphrase.configs").iterdir())
    return {file.stem: file for file in sorted(found) if file.suffix == ".yaml"}


def read_config(name: str | os.PathLike[str]) -> dict[str, Any]:
    """Read a file or, if there is none, the shipped config of that name."""
    path = Path(name).expanduser()
    if not path.exists() or path.is_dir():
        shipped = shipped_configs()
        if str(name) not in shipped:
            raise UserError(f"The config {name} is neither a file nor one of {', '.join(shipped)}.")
        path = shipped[str(name)]
    try:
        settings = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise UserError(f"Could not read the config {path}: {error}") from error
    if not isinstance(settings, dict):
        raise UserError(f"{path} must hold lines of `name: value`.")
    return settings
