"""Where downloads and corrections are kept."""

import os
from pathlib import Path


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "mtl_subphrase")
    return Path(os.environ.get("MTL_SUBPHRASE_CACHE") or default).expanduser()
