"""Every cell is text. This is how a cell of any type becomes it."""

import datetime
import json
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from pandas import isna

JOINER = "\n"
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # half an emoji, as cut-off JSON exports have


def as_text(cell: Any) -> str:
    """Spell a cell as a spreadsheet would show it. A missing one is empty."""
    if isinstance(cell, str):
        return cell if cell.isascii() else _LONE_SURROGATE.sub("\ufffd", cell)
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, list | dict):
        return as_text(json.dumps(cell, ensure_ascii=False, default=str))
    if isna(cell) is True:
        return ""
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)


def unify(text: str) -> str:
    """Remove what depends on the system that saved a text: its line ends and accents' form."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def clean(cell: Any) -> str:
    """Return a cell as models read it."""
    return unify(as_text(cell)).strip()


def folded(cell: Any) -> str:
    """Return what names and labels are compared by."""
    return " ".join(unicodedata.normalize("NFKC", as_text(cell)).lower().split())


def join_texts(cells: Sequence[str]) -> str:
    """Return the text that a model reads for one or more cells, such as a subject and a body."""
    return JOINER.join(filter(None, map(clean, cells)))
