"""Read a folder of parquet splits."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from mtl_subphrase.errors import UserError

SPLIT_OF_NAME = {
    "train": "train",
    "validation": "validation",
    "valid": "validation",
    "val": "validation",
    "dev": "validation",
    "test": "test",
}


def read_folder(folder: Path) -> dict[str, pa.Table]:
    """Read `train.parquet` and so on, or shards such as `train-00000-of-00002.parquet`."""
    shards: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        match = re.fullmatch(r"([a-z]+)(-\d[\w-]*)?\.(\w+)", path.name.lower())
        if match and match[1] in SPLIT_OF_NAME:
            shards.setdefault(SPLIT_OF_NAME[match[1]], []).append(path)
    if "train" not in shards:
        raise UserError(f"{folder} has no train.parquet.")
    # A split in another format is an error unless it has a parquet twin: it must not go unnoticed.
    return {
        split: read_files([p for p in paths if p.suffix.lower() == ".parquet"] or paths)
        for split, paths in shards.items()
    }


def read_files(paths: list[Path]) -> pa.Table:
    try:
        return pa.concat_tables([pq.read_table(path) for path in paths], promote_options="default")
    except (OSError, pa.ArrowException) as error:
        names = ", ".join(map(str, paths))
        raise UserError(
            f"Could not read {names} as parquet, the only file format supported: {error}"
        ) from error
