"""The corpora known by name, and where each comes from."""

import http.client
import logging
import os
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from mtl_subphrase.atomic import staged
from mtl_subphrase.data.cache import cache_folder
from mtl_subphrase.data.table import TAGGED
from mtl_subphrase.data.upstream import DOWNLOADS
from mtl_subphrase.data.upstream_tagged import TAGGED_DOWNLOADS
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)

# The last is a part of RuTweetCorp, for those who have one. It is never downloaded.
NAMES = (*DOWNLOADS, *TAGGED_DOWNLOADS, "tickets", "rutweetcorp_5k")


def locate(name: str) -> Path:
    """Find a corpus in `$MTL_SUBPHRASE_DATA`, the cache or its source, in that order."""
    supplied = os.environ.get("MTL_SUBPHRASE_DATA")
    if supplied and Path(supplied, name).expanduser().is_dir():
        return Path(supplied, name).expanduser()
    if name == "tickets":
        return Path(__file__).with_name("tickets.jsonl")
    folder = cache_folder() / name
    if not folder.is_dir():
        try:
            _download(name, folder)
        except (OSError, http.client.HTTPException, UserError) as error:
            columns = " and ".join(_columns(name)[:2])
            raise UserError(
                f"Could not download '{name}' into {folder}: {error}. To supply it yourself, put "
                f"train.parquet and test.parquet, with the columns {columns}, in a folder "
                f"named {name}, and set MTL_SUBPHRASE_DATA to that folder's parent."
            ) from error
    return folder


def _columns(name: str) -> list[str]:
    return TAGGED.names if name in TAGGED_DOWNLOADS else ["text", "label"]


def _download(name: str, folder: Path) -> None:
    make: Any = DOWNLOADS.get(name) or TAGGED_DOWNLOADS.get(name)
    if make is None:
        raise UserError("it has no pinned source")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if folder.is_dir():  # another process got there first
            return
        logger.info("Downloading %s. It keeps its own terms of use: see docs/corpora.md.", name)
        splits = make()
        with staged(folder) as staging:
            staging.mkdir()
            for split, rows in splits.items():
                table = pa.table(list(zip(*rows, strict=True)), names=_columns(name))
                pq.write_table(table, staging / f"{split}.parquet")
