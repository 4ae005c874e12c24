"""From sentences of words to a tagger's documents, and from words' tags to its targets.

A tagger tags units: subwords, or the runs of letters and the symbols that an `Alphabet` finds. A
document's `owners` give the word of each unit, or -1 for a unit that only lends context.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerBase

from mtl_subphrase.layers.losses import IGNORE
from mtl_subphrase.models.alphabet import Alphabet
from mtl_subphrase.models.windows import DocumentEncoder

type Sentence = Sequence[str]

_OPENING = re.compile(r"[(\[«“$#@]|\w+['’]")
_CLOSING = re.compile(r"[.,;:!?)\]»”%]+|['’]\w{0,2}|n't")


class SentenceEncoder(DocumentEncoder):
    """Reads a sentence whole. The windows of a long one overlap, so that each word has context."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, max_length: int = 256) -> None:
        super().__init__(tokenizer, max_length, max_windows=0)

    def encode_words(
        self, sentences: Sequence[Sentence], glued: Sequence[Sequence[bool]] | None = None
    ) -> list[dict[str, Any]]:
        """`glued` marks the words that have no space before them."""
        texts, all_ends = [], []
        for i, words in enumerate(sentences):
            flags = glued[i] if glued else [False] * len(words)
            spaced = [w if flag or not w else f" {w}" for w, flag in zip(words, flags, strict=True)]
            texts.append(text := "".join(spaced).removeprefix(" "))
            ends = np.cumsum([0, *map(len, spaced)])
            all_ends.append(ends[1:] - (ends[-1] - len(text)))
        documents = self.encode(texts, offsets=True)
        for document, ends in zip(documents, all_ends, strict=True):
            starts = document.pop("offsets")[:, 0]
            # A unit that is only a space goes with the word after it.
            owners = np.searchsorted(ends, starts, side="right")
            document["owners"] = np.where((starts < 0) | (owners == len(ends)), -1, owners)
        return documents

    def _parts(self, tokens: np.ndarray) -> list[np.ndarray]:
        if len(tokens) <= self.room:
            return [tokens]
        context = tokens.copy()
        context[:, 1:] = -1
        return [
            np.concatenate([context[before:a], tokens[a:b], context[b:after]])
            for before, a, b, after in _overlapping(len(tokens), self.room)
        ]


@dataclass(frozen=True)
class SpellingEncoder:
    """The same for a composed tagger, whose windows of `room` units only keep memory in bounds."""

    alphabet: Alphabet
    room: int | None = 4096

    def encode_words(
        self, sentences: Sequence[Sentence], glued: object = None
    ) -> list[dict[str, Any]]:
        """Spacing makes no difference, as long as no two `glued` words are both letters."""
        tokens, bounds = self.alphabet.encode_end_to_end(list(chain.from_iterable(sentences)))
        units = np.diff(np.searchsorted(np.flatnonzero(tokens & 1), bounds))
        return [
            self._document(tokens[bounds[a] : bounds[b]], np.arange(b - a).repeat(units[a:b]))
            for a, b in pairwise(accumulate(map(len, sentences), initial=0))
        ]

    def _document(self, tokens: np.ndarray, owners: np.ndarray) -> dict[str, Any]:
        if self.room is None or len(owners) <= self.room:
            # A model reads an empty sentence as one empty word.
            return {"input_ids": tokens, "owners": owners if len(owners) else np.array([-1])}
        starts, parts, own = np.append(np.flatnonzero(tokens & 1), len(tokens)), [], []
        for before, a, b, after in _overlapping(len(owners), self.room):
            parts.append(tokens[starts[before] : starts[after]])
            own.append(np.pad(owners[a:b], (a - before, after - b), constant_values=-1))
        windows = tuple(map(len, parts))
        return {"input_ids": np.hstack(parts), "windows": windows, "owners": np.hstack(own)}


def _overlapping(length: int, room: int) -> list[tuple[int, int, int, int]]:
    """Return where each window starts, where its own part starts and ends, and where it ends."""
    margin = room // 8
    count = math.ceil(length / (room - 2 * margin))
    bounds = [i * length // count for i in range(count + 1)]
    return [(max(0, a - margin), a, b, min(length, b + margin)) for a, b in pairwise(bounds)]


def natural_spacing(words: Sentence) -> list[bool]:
    """Mark the words that raw text would have no space before, as corpora always put one."""
    glued, previous, is_quoted = [], " ", False
    for word in words:
        touches = _OPENING.fullmatch(previous) or _CLOSING.fullmatch(word)
        glued.append(bool(touches) or (is_quoted and '"' in (previous, word)))
        is_quoted ^= word == '"'
        previous = word
    return glued


def first_units(owners: np.ndarray) -> np.ndarray:
    """Return the place of the first unit of each word that has one."""
    return np.flatnonzero(owners > np.maximum.accumulate(np.append(-1, owners[:-1])))


def targets(owners: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """Spread IOB2 ids, of which `B-` is odd, over the words' units. Only the first unit begins."""
    is_read = owners >= 0
    own, entities = tags[owners[is_read]], (tags % 2).cumsum()[owners[is_read]]
    begins = entities != np.append(0, np.where(own > 0, entities, 0)[:-1])
    spread = np.full(len(owners), IGNORE, dtype=np.int16)
    spread[is_read] = np.where(own > 0, own + own % 2 - begins, 0)
    return spread
