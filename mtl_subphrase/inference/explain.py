"""The class phrases that the tagging head finds, as spans of the user's own text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import regex

from mtl_subphrase.data.cells import JOINER, unify


@dataclass(frozen=True)
class Evidence:
    """Characters `start` to `end` of a text, which the tagger marks as a phrase of `label`.

    `part` says which of several joined texts, such as a subject and a body, they lie in.
    """

    text: str
    label: str
    start: int
    end: int
    part: int = 0


def find_evidence(
    cells: Sequence[str], tags: np.ndarray, offsets: np.ndarray, classes: Sequence[str]
) -> list[Evidence]:
    """Read one document's tags. `offsets` refer to the cleaned and joined `cells`."""
    spans = _spans(tags, offsets)
    found, shift = [], 0
    for part, cell in enumerate(cells):
        unified = unify(cell)
        cleaned = unified.strip()
        indent = len(unified) - len(unified.lstrip())
        inside = [
            (group, max(start - shift, 0) + indent, min(end - shift, len(cleaned)) + indent)
            for group, start, end in spans
            if start - shift < len(cleaned) and end > shift
        ]
        locate = _locator(cell, unified, max((end for *_, end in inside), default=0))
        for group, start, end in inside:
            start, end = locate(start, end)
            if text := cell[start:end].strip():
                start = cell.index(text, start)
                found.append(Evidence(text, classes[group], start, start + len(text), part))
        shift += len(cleaned) + len(JOINER) if cleaned else 0
    return found


def _spans(tags: np.ndarray, offsets: np.ndarray) -> list[tuple[int, int, int]]:
    """Return (class, start, end). As in seqeval, a stray `I-` begins a span."""
    spans: list[tuple[int, int, int]] = []
    previous = None
    for tag, (start, end) in zip(tags.tolist(), offsets.tolist(), strict=True):
        group, is_inside = divmod(tag - 3, 2)  # after O, and the two tags of shared phrases
        if group < 0 or start < 0:
            previous = None
            continue
        if is_inside and group == previous:
            start = spans.pop()[1]
        spans.append((group, start, end))
        previous = group
    return spans


def _locator(cell: str, unified: str, needed: int) -> Callable[[int, int], tuple[int, int]]:
    """Map spans of the unified text back to the cell, where CRLF and accents may take more room."""
    if cell == unified:
        return lambda start, end: (start, end)
    origins: list[tuple[int, int]] = []
    for cluster in regex.finditer(r"\X", cell):
        origins += [cluster.span()] * len(unify(cluster[0]))
        if len(origins) > needed:
            break
    return lambda start, end: (origins[start][0], origins[end - 1][1])
