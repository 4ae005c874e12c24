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
        host = os.environ.get("MTL_SUBPHRASE_MIRROR") or "https://raw.githubusercontent.com"
        url = f"{host.rstrip('/')}/{self.path}"
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content: bytes = response.read()
        blob = hashlib.sha1(b"blob %d\0%b" % (len(content), content))
        if self.checksum not in (hashlib.sha256(content).hexdigest(), blob.hexdigest()):
            raise UserError(f"{url} does not match its checksum")
        return content
