"""The class phrases that the tagging head finds, as spans of the user's own text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import regex

from mtl_subphrase.data.cells import JOINER, join_texts, unify
from mtl_subphrase.models.windows import DocumentEncoder
from mtl_subphrase.phrases.lexicon import Lexicon

type Span = tuple[int, int, int]  # class, start, end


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


@dataclass(frozen=True)
class Explainer:
    """Reads the tagging head's output."""

    encoder: DocumentEncoder
    lexicon: Lexicon

    def __call__(self, cells: Sequence[str], tags: np.ndarray) -> list[Evidence]:
        """Return the phrases in one document, whose text is the joined `cells`."""
        (document,) = self.encoder.encode([join_texts(cells)], offsets=True)
        offsets = document["offsets"]
        known = _spans(self.encoder.tags(document["input_ids"], self.lexicon))
        spans = _whole_phrases(_spans(np.where(offsets[:, 0] < 0, 0, tags)), known)
        characters = [(c, int(offsets[i, 0]), int(offsets[j - 1, 1])) for c, i, j in spans]
        return _in_cells(cells, characters, list(self.lexicon.classes))


def _spans(tags: np.ndarray) -> list[Span]:
    """As in seqeval, a stray `I-` begins a span."""
    spans: list[Span] = []
    for i, tag in enumerate(tags.tolist()):
        group, is_inside = divmod(tag - 3, 2)  # after O, and the two tags of shared phrases
        if group >= 0:
            continues = is_inside and spans and (spans[-1][0], spans[-1][2]) == (group, i)
            spans.append((group, spans.pop()[1] if continues else i, i + 1))
    return spans


def _whole_phrases(found: list[Span], known: list[Span]) -> list[Span]:
    """One token is no phrase. It stands for its class's mined phrase around it, if there is one."""
    around = {(group, i): (group, a, b) for group, a, b in known for i in range(a, b)}
    whole = [(g, a, b) if b - a > 1 else around.get((g, a)) for g, a, b in found]
    spans: list[Span] = []
    for span in sorted(filter(None, whole), key=lambda span: (span[1], -span[2])):
        if not spans or span[1] >= spans[-1][2]:
            spans.append(span)
    return spans


def _in_cells(cells: Sequence[str], spans: list[Span], classes: list[str]) -> list[Evidence]:
    """Find spans of the cleaned and joined text in the cells as they were given."""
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
