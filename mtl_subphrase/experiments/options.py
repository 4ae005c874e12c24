"""From flags, YAML or keywords to the dataclasses that hold settings."""

import json
from collections.abc import Sequence
from typing import Any, NoReturn

from transformers import HfArgumentParser

from mtl_subphrase.errors import UserError
from mtl_subphrase.settings.commands import names_of, suggestion
from mtl_subphrase.settings.configs import read_config


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. --help lists the flags.")


def parse(groups: Sequence[Any], argv: Sequence[str]) -> tuple[Any, ...]:
    """Return one instance of each dataclass in `groups`."""
    return _share_out(_values(groups, argv), groups)


def from_keywords(groups: Sequence[Any], keywords: dict[str, Any]) -> tuple[Any, ...]:
    """Do the same for a Python call, which may have a `config` too."""
    keywords = dict(keywords)
    if (config := keywords.pop("config", None)) is None:
        return _share_out(keywords, groups)
    required = [f"--{name}={keywords[name]}" for name in ("dataset", "preset") if name in keywords]
    return _share_out(_values(groups, [f"--config={config}", *required]) | keywords, groups)


def _values(groups: Sequence[Any], argv: Sequence[str]) -> dict[str, Any]:
    config_parser = _Parser(add_help=False, allow_abbrev=False)
    config_parser.add_argument("--config")
    config = config_parser.parse_known_args(argv)[0].config
    parser = _Parser(groups, parents=[config_parser], add_help=False, allow_abbrev=False)
    given = {arg.split("=")[0] for arg in argv}
    settings = read_config(config) if config else {}
    # Without those given, or a flag that can be repeated would add to the file's value.
    defaults = as_flags(
        {k: v for k, v in settings.items() if f"--{k}" not in given}, groups, config
    )
    values = vars(parser.parse_args([*defaults, *argv]))
    return {name: values[name] for name in names_of(*groups)}


def _share_out(settings: dict[str, Any], groups: Sequence[Any]) -> tuple[Any, ...]:
    """Return one instance of each dataclass in `groups`, from values of the right types."""
    _refuse_unknown(settings, groups, "The call")
    return tuple(
        group(**{name: settings[name] for name in names_of(group) & settings.keys()})
        for group in groups
    )


def _refuse_unknown(settings: dict[str, Any], groups: Sequence[Any], source: object) -> None:
    known = names_of(*groups)
    if unknown := [str(name) for name in settings if name not in known]:
        hint = suggestion(unknown[0], known)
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
