"""From bytes to text."""

import io
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import chardet

from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str

    @classmethod
    def open(cls, path: Path, encoding: str | None, *, quiet: bool = False) -> TextFile:
        file = cls(path, encoding or _detect(path))
        if not (encoding or quiet or file.is_unicode):
            logger.warning(
                "Reading %s as %s. If its letters come out wrong, give --encoding.",
                path,
                file.encoding,
            )
        return file

    @property
    def is_unicode(self) -> bool:
        return self.encoding.startswith(("utf", "ascii"))

    def __iter__(self) -> Iterator[str]:
        """Yield the lines, with their ends."""
        with self.path.open("rb") as stream:
            yield from decoded_lines(stream, self.encoding, self.path)


def decoded_lines(stream: BinaryIO, encoding: str, name: object) -> Iterator[str]:
    try:
        with io.TextIOWrapper(stream, encoding=encoding, newline="") as lines:
            # Files that were joined have a byte-order mark at each seam.
            yield from (line.removeprefix("\ufeff") for line in lines)
    except (UnicodeError, LookupError) as error:
        raise UserError(
            f"Could not read {name} as {encoding}. Name its encoding with --encoding. {error}"
        ) from error


def _detect(path: Path) -> str:
    content = path.read_bytes()
    encoding = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        exclude_encodings=["utf-7", "hz"],  # plain ASCII can look like these
    )["encoding"]
    if encoding is None:
        raise UserError(
            f"{path} is not text. The formats are CSV, TSV, xlsx, JSON, JSON Lines, parquet and "
            "plain text, known by their extensions, and not compressed."
        )
    return encoding.lower()
