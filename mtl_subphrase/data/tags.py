"""Entity tags in any usual scheme, and the spans that they mark."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

OUTSIDE = "O"
_MARKED = re.compile(r"(?P<mark>[BIESLUM])[-_](?P<label>.+)|(?P<first>.+)-(?P<last>[BIES])|[BI]")


class Span(NamedTuple):
    """An entity's type, its first word, and the word after its last."""

    label: str
    start: int
    end: int


def is_marked(tag: str) -> bool:
    """Tell `B-PER` and its like from `O`, and from a bare `PER`."""
    return bool(_MARKED.fullmatch(tag))


@lru_cache(2**12)
def parse_tag(tag: str) -> tuple[str, str]:
    """Return a tag's mark and its type. A bare type continues an entity, as `I` does."""
    if tag == OUTSIDE:
        return OUTSIDE, ""
    if match := _MARKED.fullmatch(tag):
        return match["mark"] or match["last"] or tag, match["label"] or match["first"] or "entity"
    return "I", tag


def spans_of(tags: Iterable[str]) -> list[Span]:
    """Read IOB1, IOB2, BIOES, BILOU or bare types, which never contradict each other.

    >>> [tuple(span) for span in spans_of(["I-PER", "B-PER", "E-PER", "O", "S-LOC"])]
    [('PER', 0, 1), ('PER', 1, 3), ('LOC', 4, 5)]
    """
    spans: list[Span] = []
    unfinished = None
    for i, tag in enumerate(tags):
        if tag == OUTSIDE:
            unfinished = None
            continue
        mark, label = parse_tag(tag)
        start = spans.pop().start if label == unfinished and mark not in "BSU" else i
        spans.append(Span(label, start, i + 1))
        unfinished = None if mark in "ESLU" else label
    return spans


def tags_of(spans: Iterable[Span], length: int) -> list[str]:
    tags = [OUTSIDE] * length
    for label, start, end in spans:
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return tags


def to_iob2(tags: Sequence[str]) -> list[str]:
    return tags_of(spans_of(tags), len(tags))


def tag_names(labels: Iterable[str]) -> list[str]:
    """Return our models' tags: `O`, then each type's `B-`, whose id is odd, and its `I-`."""
    return [OUTSIDE, *(f"{mark}-{label}" for label in labels for mark in "BI")]
