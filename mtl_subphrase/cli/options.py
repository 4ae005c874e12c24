"""Parse flags, with a YAML file as their defaults."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

import yaml
from transformers import HfArgumentParser

from mtl_subphrase.errors import UserError


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        # Without the usage text, which lists over a hundred flags.
        raise UserError(f"{message}. --help lists the flags.")


def parse(command: str, groups: list[Any], argv: Sequence[str]) -> tuple[Any, ...]:
    """Return one instance of each dataclass in `groups`."""
    config_parser = _Parser(add_help=False, allow_abbrev=False)
    config_parser.add_argument("--config", type=Path, help="A YAML file of settings. Flags win.")
    config = config_parser.parse_known_args(argv)[0].config
    parser = _Parser(
        groups,
        prog=f"mtl-subphrase {command}",
        usage=argparse.SUPPRESS,
        parents=[config_parser],
        allow_abbrev=False,
    )
    names = [[field.name for field in fields(group) if field.init] for group in groups]
    # As flags, a file's values get the same types and checks. YAML reads 3e-5 as a string.
    known, given = {name for own in names for name in own}, {arg.split("=")[0] for arg in argv}
    defaults = _as_flags(config, known, given) if config else []
    values = vars(parser.parse_args([*defaults, *argv]))
    return tuple(
        group(**{name: values[name] for name in own})
        for group, own in zip(groups, names, strict=True)
    )


def _as_flags(path: Path, known: set[str], given: set[str]) -> list[str]:
    try:
        settings = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"Could not read --config {path}: {error}") from error
    if not isinstance(settings, dict):
        raise UserError(f"{path} must hold lines of `name: value`.")
    if unknown := [str(name) for name in settings if name not in known]:
        raise UserError(
            f"{path} has unknown settings: {', '.join(unknown)}. --help lists them all."
        )
    flags = []
    for name, value in settings.items():
        if f"--{name}" in given:  # or a flag that can be repeated would add to the file's value
            continue
        if isinstance(value, list):
            flags += [f"--{name}", *map(str, value)]
        elif isinstance(value, bool):
            # YAML reads `eval_strategy: no` as false, and boolean flags take yes and no too.
            flags.append(f"--{name}={'yes' if value else 'no'}")
        elif value is not None:
            flags.append(f"--{name}={json.dumps(value) if isinstance(value, dict) else value}")
    return flags
