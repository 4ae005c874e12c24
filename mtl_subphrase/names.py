"""Users' names for things, as parts of paths."""

import re


def slug(name: object) -> str:
    """Return a name that is safe for one file or folder."""
    return re.sub(r"[^\w.-]+", "_", str(name)).strip("._")[-100:] or "_"
