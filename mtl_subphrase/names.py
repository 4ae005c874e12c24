"""Users' names for things, for paths and titles."""

import re
from pathlib import Path
from typing import Any


def slug(name: object) -> str:
    """Return a name that is safe for one file or folder."""
    return re.sub(r"[^\w.-]+", "_", str(name)).strip("._")[-100:] or "_"


def model_name(arguments: dict[str, Any]) -> str:
    """Return a run's preset, or its encoder without the path."""
    return arguments.get("preset") or Path(arguments["model_name_or_path"]).name
