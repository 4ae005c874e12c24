"""Results as plain text."""

from collections.abc import Sequence
from typing import Any

from mtl_subphrase.errors import printable
from mtl_subphrase.phrases.lexicon import Lexicon


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value)) or "-"
    return f"{value:.3f}" if isinstance(value, float) else printable(str(value))


def table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """Align columns; the last is left ragged."""
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)


def facts(content: dict[str, Any]) -> str:
    """List names and values, with a nested level on one line."""

    def spell(value: Any, nested: bool = False) -> str:
        if isinstance(value, dict):
            return "; ".join(f"{k.replace('_', ' ')} {spell(v, True)}" for k, v in value.items())
        if isinstance(value, list):
            return ", ".join(value)
        if isinstance(value, float):
            return f"{value:.4g}"
        return repr(value) if nested and isinstance(value, str) and len(value) == 1 else str(value)

    first, *rest = [
        (k.replace("_", " "), spell(v)) for k, v in content.items() if v not in ({}, None)
    ]
    return table(first, rest)


def class_table(scores: dict[str, Any]) -> str:
    rows = [(name, *row.values()) for name, row in scores["per_class"].items()]
    kind, unit = ("type", "entities") if "entities" in scores else ("class", "rows")
    return table((kind, "precision", "recall", "f1", unit), rows)


def phrase_table(lexicon: Lexicon, top: int) -> str:
    groups = [("(shared)", lexicon.shared), *lexicon.classes.items()]
    rows = [(name, len(own), " | ".join(list(own.values())[:top]) or "-") for name, own in groups]
    return table(("class", "phrases", f"first {top}"), rows)
