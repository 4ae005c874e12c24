"""Results as plain text."""

from collections.abc import Sequence
from typing import Any

from mtl_subphrase.phrases.lexicon import Lexicon


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot act on the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """Align columns; the last is left ragged."""
    cells = [
        [f"{cell:.3f}" if isinstance(cell, float) else printable(str(cell)) for cell in row]
        for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def phrase_table(lexicon: Lexicon, top: int) -> str:
    groups = [("(shared)", lexicon.shared), *lexicon.classes.items()]
    rows = [(name, len(own), " | ".join(list(own.values())[:top]) or "-") for name, own in groups]
    return table(("class", "phrases", f"first {top}"), rows)
