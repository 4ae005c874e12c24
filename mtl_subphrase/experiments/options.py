"""From flags, YAML or keywords to the dataclasses that hold settings."""

import argparse
import difflib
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


def parse(command: str, groups: Sequence[Any], argv: Sequence[str]) -> tuple[Any, ...]:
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
    given = {arg.split("=")[0] for arg in argv}
    settings = read_yaml(config) if config else {}
    # Without those given, or a flag that can be repeated would add to the file's value.
    defaults = as_flags(
        {k: v for k, v in settings.items() if f"--{k}" not in given}, groups, config
    )
    values = vars(parser.parse_args([*defaults, *argv]))
    return share_out({name: values[name] for name in _names(*groups)}, groups)


def share_out(settings: dict[str, Any], groups: Sequence[Any]) -> tuple[Any, ...]:
    """Return one instance of each dataclass in `groups`, from values of the right types."""
    _refuse_unknown(settings, groups, "The call")
    return tuple(
        group(**{name: settings[name] for name in _names(group) & settings.keys()})
        for group in groups
    )


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"Could not read the config {path}: {error}") from error
    if not isinstance(settings, dict):
        raise UserError(f"{path} must hold lines of `name: value`.")
    return settings


def _names(*groups: Any) -> set[str]:
    return {field.name for group in groups for field in fields(group) if field.init}


def _refuse_unknown(settings: dict[str, Any], groups: Sequence[Any], source: object) -> None:
    known = _names(*groups)
    if unknown := [str(name) for name in settings if name not in known]:
        close = difflib.get_close_matches(unknown[0], known, n=1)
        hint = f"Is it '{close[0]}'?" if close else "--help lists them all."
        raise UserError(f"{source} has unknown settings: {', '.join(unknown)}. {hint}")


def as_flags(settings: dict[str, Any], groups: Sequence[Any], source: object) -> list[str]:
    """As flags, a file's values get the same types and checks. YAML reads 3e-5 as a string."""
    _refuse_unknown(settings, groups, source)
    flags = []
    for name, value in settings.items():
        if isinstance(value, list):
            flags += [f"--{name}", *map(str, value)]
        elif isinstance(value, bool):
            # YAML reads `eval_strategy: no` as false, and boolean flags take yes and no too.
            flags.append(f"--{name}={'yes' if value else 'no'}")
        elif value is not None:
            flags.append(f"--{name}={json.dumps(value) if isinstance(value, dict) else value}")
    return flags
