"""What a run records about itself: enough to repeat it, and to recognise it again."""

import json
import platform
from dataclasses import MISSING, asdict, fields
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from mtl_subphrase import __version__
from mtl_subphrase.training import hardware
from mtl_subphrase.training.arguments import RunArguments
from mtl_subphrase.training.identity import is_incidental

_LIBRARIES = ("torch", "transformers", "tokenizers", "accelerate", "datasets", "numpy", "gensim")


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in _LIBRARIES if find_spec(name)}
    return {"mtl_subphrase": __version__, "python": platform.python_version(), **libraries}


def arguments_of(args: RunArguments, *others: Any) -> dict[str, Any]:
    """Return all settings as JSON values, without the Hub token."""
    settings = {name: value for other in others for name, value in asdict(other).items()}
    settings |= args.to_dict()
    del settings["hub_token"]
    return json.loads(json.dumps(settings, default=str))


def identity_of(args: RunArguments, *others: Any, marks: dict[str, str]) -> dict[str, Any]:
    """Return what decides the trained weights.

    Settings at their defaults are left out, so that a new option does not orphan older runs.
    """
    defaults = {f.name: f.default for group in (args, *others) for f in fields(group)}
    chosen = {
        name: value
        for name, value in arguments_of(args, *others).items()
        if value != defaults.get(name, MISSING) and not is_incidental(name)
    }
    hashes = {name: mark[:16] for name, mark in marks.items()}  # in place of their paths
    return {**chosen, **hashes, "processes": args.world_size}


def circumstances(args: RunArguments, *others: Any) -> dict[str, Any]:
    """Return what `results.json` needs, besides the data, for a run to be repeated."""
    return {
        "seed": args.seed,
        "arguments": arguments_of(args, *others),
        "versions": versions(),
        "hardware": {**hardware.describe(args.device), "processes": args.world_size},
    }
