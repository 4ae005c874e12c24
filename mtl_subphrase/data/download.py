"""Fetch pinned files."""

import hashlib
import os
import urllib.request
from dataclasses import dataclass

from mtl_subphrase.errors import UserError

TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class PinnedFile:
    """A file at a fixed commit of a GitHub repository."""

    path: str  # owner/repository/commit/path
    checksum: str  # SHA-256, or the 40 digits of its git blob id

    def fetch(self) -> bytes:
        content = _fetch("https://raw.githubusercontent.com", self.path)
        blob = hashlib.sha1(b"blob %d\0%b" % (len(content), content))
        if self.checksum not in (hashlib.sha256(content).hexdigest(), blob.hexdigest()):
            raise UserError(f"{self.path} does not match its checksum")
        return content


def fetch_archive(repository: str, commit: str) -> bytes:
    """Return a commit as `.tar.gz`. Its bytes may change, so check the content."""
    return _fetch("https://codeload.github.com", f"{repository}/tar.gz/{commit}")


def _fetch(host: str, path: str) -> bytes:
    host = os.environ.get("MTL_SUBPHRASE_MIRROR") or host
    with urllib.request.urlopen(f"{host.rstrip('/')}/{path}", timeout=TIMEOUT_SECONDS) as response:
        return response.read()
