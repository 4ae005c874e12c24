"""Files and folders that appear whole or not at all, and ways to tell that they still are."""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mtl_subphrase.errors import UserError

STAGING_PREFIX = ".partial-"
_NO_ROOM = re.compile(
    "No space left|Disk quota exceeded|File too large"
    "|file write failed|unexpected pos|iostream error"  # PyTorch's
)


@contextmanager
def writing(target: object) -> Iterator[None]:
    """Name a full disk. Each library reports it in a type of its own, and with no path."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if not _NO_ROOM.search(f"{error} {error.__context__}"):
            raise
        raise UserError(
            f"There is no room to write {target}. Free some space, and run the same command again."
        ) from error


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at, and rename it to `target` on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=target.parent))
    try:
        with writing(target):
            yield staging / target.name
        (staging / target.name).replace(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def write_text(target: Path, content: str) -> None:
    with staged(target) as path:
        path.write_text(content, encoding="utf-8", errors="replace")


def write_json(target: Path, content: Any) -> None:
    write_text(target, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged, or is not JSON: {error}") from error


def mark_of(file: Path) -> str:
    """Hash a file's size and samples from all over it, which is quick on gigabytes."""
    size = file.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with file.open("rb") as stream:
        for start in range(0, size, max(2**16, size // 256)):
            stream.seek(start)
            digest.update(stream.read(2**16))
    return digest.hexdigest()
