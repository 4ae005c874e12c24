"""brat folders: each `.txt` has an `.ann` that lists its entities by their offsets."""

import logging
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import razdel

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.table import TAGGED, Row, Table
from mtl_subphrase.data.tags import Span, tags_of
from mtl_subphrase.data.text_file import TextFile
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)

_ENTITY = re.compile(r"T\S*\s+(\S+)\s+(\d{1,10} \d{1,10}(?:;\d{1,10} \d{1,10})*)\s(.*)", re.DOTALL)
_OTHER = re.compile(r"([REAMN#]\S*|\*)\s")  # relations, events, attributes and notes


def read_brat(name: str, annotations: list[Path], options: ReadingArguments) -> Table:
    rows: list[Row] = []
    overlapping = 0
    for document, path in enumerate(annotations):
        if not path.with_suffix(".txt").is_file():
            raise UserError(f"{path} has no {path.with_suffix('.txt').name} beside it.")
        source = TextFile.open(path.with_suffix(".txt"), options.encoding, quiet=True)
        text, entities = _located("".join(source), path, options)
        kept = _outermost(entities)
        overlapping += len(set(entities)) - len(kept)
        rows += [(words, tags, document) for words, tags in _sentences(text, kept)]
    if overlapping:
        logger.warning("Left out %d entities of %s that overlap others.", overlapping, name)
    details = {"format": "brat", "documents": len(annotations), "overlapping": overlapping}
    return Table(name, TAGGED.names, lambda: iter(rows), details, TAGGED)


def _located(text: str, path: Path, options: ReadingArguments) -> tuple[str, list[Span]]:
    """Return the text as the offsets count it, and its entities in characters."""
    listed = []
    lines = TextFile.open(path, options.encoding, quiet=True) if path.stat().st_size else ()
    for number, line in enumerate(lines, 1):
        if match := _ENTITY.fullmatch(line):
            bounds = list(map(int, re.split("[ ;]", match[2])))
            parts = zip(bounds[::2], bounds[1::2], strict=True)
            listed.append((number, [Span(match[1], *part) for part in parts], match[3]))
        elif line.strip() and not _OTHER.match(line):
            raise UserError(f"Line {number} of {path} is not like 'T1<tab>PER 0 4<tab>Anna'.")

    def misplaced(reading: str) -> list[int]:
        return [
            number
            for number, parts, quote in listed
            if _squeezed("".join(reading[a:b] for _, a, b in parts)) != _squeezed(quote)
        ]

    # Line ends or a byte-order mark may have changed since the offsets were counted.
    unix = text.replace("\r\n", "\n")
    readings = [m + each for m in ("", " ") for each in (text, unix, unix.replace("\n", "\r\n"))]
    if misplaced(text):
        text = min(readings, key=lambda reading: len(misplaced(reading)))
    if wrong := misplaced(text):
        raise UserError(
            f"Line {wrong[0]} of {path} quotes other words than the text has at its offsets. "
            "Was the text edited after it was annotated?"
        )
    return text, [span for _, parts, _ in listed for span in _joined(text, parts)]


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _joined(text: str, parts: list[Span]) -> list[Span]:
    """brat cuts an entity at a line break. Parts with words between them stay apart."""
    spans = parts[:1]
    for part in parts[1:]:
        touches = spans[-1].end <= part.start and not text[spans[-1].end : part.start].strip()
        spans.append(part._replace(start=spans.pop().start) if touches else part)
    return [span for span in spans if text[span.start : span.end].strip()]


def _outermost(entities: list[Span]) -> list[Span]:
    kept: list[Span] = []
    for span in sorted(entities, key=lambda span: (span.start, -span.end)):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
    return kept


def _sentences(text: str, entities: list[Span]) -> Iterator[tuple[list[str], list[str]]]:
    """Words are cut at the entities' borders, and no sentence ends inside an entity."""
    cuts = {0, len(text), *(border for _, *borders in entities for border in borders)}
    openings = []
    for line in re.finditer(r"[^\r\n]*[^\s]", text):
        for sentence in razdel.sentenize(line[0]):
            openings.append(start := line.start() + sentence.start)
            for word in razdel.tokenize(sentence.text):
                cuts.update((start + word.start, start + word.stop))
    places = [(a, b) for a, b in pairwise(sorted(cuts)) if text[a:b].strip()]
    starts, words = [a for a, _ in places], [text[a:b] for a, b in places]
    spans = (Span(label, *(bisect_left(starts, b) for b in own)) for label, *own in entities)
    tags = tags_of(spans, len(words))
    firsts = [bisect_left(starts, opening) for opening in openings]
    for a, b in pairwise([*(i for i in firsts if not tags[i].startswith("I-")), len(words)]):
        yield words[a:b], tags[a:b]
