"""Read noisy words as the words that a model was trained on.

Unlike a spell-checker, it answers to a model and not to a reader: the noisier a text, the more it
dares, and it also parts words that have lost their space.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from mtl_subphrase.noise.aligned import Replacement
from mtl_subphrase.noise.words import WITHOUT_SPACES, cased_like, find_words, fold

MAX_WORDS = 60_000
LONGEST_WORD = 24

# A level is found for each stretch of words, so a text's start reads the same if its end is cut.
_STRETCH = 100
_LEVELS = np.array([0.0002, 0.005, 0.03, 0.1])
# Costs are negative log-probabilities. Saved models depend on them: a change needs a new format.
_EDIT = 2.5
_FOREIGN_LETTER = math.log(26)
_UNSEEN_COUNT = 0.3

_NEW_WORD_COSTS = (3.0, 1.0, -1.0, -3.0, -5.0, -8.0, -12.0)
_MOST_CHANGED = 0.025
_TEXTS_TO_CHECK, _CHARACTERS_TO_CHECK = 500, 1000


class _Reading(NamedTuple):
    cost: float
    edits: int
    text: str


class Restorer:
    """Picks the likeliest words behind a text, given how often each occurs.

    A word is found if dropping up to two letters from it, and from what was typed, leaves the two
    equal. That covers insertions, deletions, replacements and swaps.
    """

    def __init__(
        self, counts: Mapping[str, int], new_word_cost: float = _NEW_WORD_COSTS[0]
    ) -> None:
        self.counts, self.new_word_cost = dict(counts), new_word_cost
        total = sum(self.counts.values()) + _UNSEEN_COUNT * len(self.counts)
        self._costs = {w: math.log(total / (n + _UNSEEN_COUNT)) for w, n in self.counts.items()}
        self._readings = lru_cache(2**17)(self._read)
        self._part = lru_cache(2**17)(lambda typed: self._nearest(typed, 1))

    def __reduce__(self) -> tuple[type, tuple[dict[str, int], float]]:
        return Restorer, (self.counts, self.new_word_cost)

    @classmethod
    def learn(cls, texts: Sequence[str], other_words: Iterable[str] = ()) -> Restorer:
        """Count the texts' words. `other_words` are known to be right, commonest first.

        A word of one text alone is left out: it may be a typo, or tell something about that text.
        """
        counts: Counter[str] = Counter()
        documents: Counter[str] = Counter()
        for text in texts:
            words = [fold(word) for _, word in find_words(text) if _can_be_restored(word)]
            counts.update(words)
            documents.update(set(words))
        letters = set("".join(counts))
        others = dict.fromkeys(word for word in map(fold, other_words) if letters.issuperset(word))
        seen = [w for w, _ in counts.most_common() if documents[w] > 1 or w in others]
        kept = list(dict.fromkeys([*seen, *others]))[:MAX_WORDS]
        restorer = cls({word: counts[word] for word in kept})
        step = len(texts) // _TEXTS_TO_CHECK + 1
        restorer._spare([text[:_CHARACTERS_TO_CHECK] for text in texts[::step]])
        return restorer

    def _spare(self, clean: list[str]) -> None:
        """Make new words cheaper until few words of clean texts are changed.

        In a language with many forms of a word, most texts have new ones, and would seem noisy.
        """
        words = sum(1 for text in clean for _ in find_words(text))
        for cost in _NEW_WORD_COSTS:
            self.new_word_cost = cost
            self._readings.cache_clear()
            if sum(len(self.replacements(text)) for text in clean) <= _MOST_CHANGED * words:
                break

    def replacements(self, text: str) -> list[Replacement]:
        """Return the changes that restore a text."""
        words = find_words(text)
        replacements: list[Replacement] = []
        while stretch := list(islice(words, _STRETCH)):
            replacements += self._at_likeliest_level(stretch)
        return replacements

    def _at_likeliest_level(self, found: list[tuple[int, str]]) -> Iterator[Replacement]:
        readings = [self._readings(fold(word)) for _, word in found]
        kept, costs, edits, sizes = np.array([numbers for numbers, _ in readings]).T
        changed = costs + edits * (-np.log(_LEVELS[:, None]) - _EDIT)
        totals = np.minimum(kept, changed).sum(1) + 2 * _LEVELS * sizes.sum()
        for i in np.flatnonzero(changed[totals.argmin()] < kept).tolist():
            start, word = found[i]
            if readings[i][1] != fold(word):
                yield start, start + len(word), cased_like(word, readings[i][1])

    def _read(self, typed: str) -> tuple[tuple[float, float, int, int], str]:
        """Return the cost of a word as typed, and its best other reading."""
        kept = self._costs.get(typed) or self._cost_if_new(typed)
        best = _Reading(kept, 1, typed)
        if _can_be_restored(typed):
            best = min(best, self._nearest(typed, 2))
            if typed not in self._costs:
                best = min(best, self._split(typed))
        return (kept, best.cost, max(1, best.edits), len(typed) + 1), best.text

    def _cost_if_new(self, typed: str) -> float:
        """A word that the texts lack is the likelier, the more it is spelt like theirs."""
        stem, apostrophe, _ = typed.partition("'")
        if apostrophe and stem in self._costs:
            return self._costs[stem] + self.new_word_cost
        counts = self._trigram_counts
        return self.new_word_cost - sum(
            math.log((counts[trigram] + 0.1) / (counts[trigram[:2]] + 3))
            for trigram in _trigrams(typed)
        )

    def _split(self, typed: str) -> _Reading:
        best = _Reading(math.inf, 0, typed)
        for cut in range(1, len(typed)):
            left = self._part(typed[:cut])
            if left.cost < best.cost:
                right = self._part(typed[cut:])
                if (cost := left.cost + _EDIT + right.cost) < best.cost:
                    best = _Reading(cost, left.edits + 1 + right.edits, f"{left.text} {right.text}")
        return best

    def _nearest(self, typed: str, most_dropped: int) -> _Reading:
        best = _Reading(math.inf, 0, typed)
        for dropped in range(min(most_dropped, len(typed) - 1) + 1):
            extra = dropped * (_EDIT + _FOREIGN_LETTER)
            for found in filter(None, map(self._index.get, _without(typed, dropped))):
                # A letter lost and another gained may be one slip: a wrong key, or a swap.
                paired = min(dropped, found.edits)
                if (cost := found.cost + extra - paired * _EDIT) < best.cost:
                    best = _Reading(cost, found.edits + dropped - paired, found.text)
        return best

    @cached_property
    def _trigram_counts(self) -> Counter[str]:
        trigrams = [trigram for word in self.counts for trigram in _trigrams(word)]
        return Counter(trigrams) + Counter(trigram[:2] for trigram in trigrams)

    @cached_property
    def _index(self) -> dict[str, _Reading]:
        """For what is left of words after up to two letters, the likeliest word."""
        entries = [
            _Reading(cost + dropped * _EDIT, dropped, word)
            for word, cost in self._costs.items()
            for dropped in range(min(2, len(word) - 1) + 1)
        ]
        index: dict[str, _Reading] = {}
        for entry in sorted(entries, reverse=True):
            index.update(dict.fromkeys(_without(entry.text, entry.edits), entry))
        return index


def _can_be_restored(word: str) -> bool:
    return len(word) <= LONGEST_WORD and (word.isascii() or not WITHOUT_SPACES.search(word))


def _trigrams(word: str) -> list[str]:
    padded = f"  {word} "
    return [padded[i : i + 3] for i in range(len(word) + 1)]


def _without(word: str, dropped: int) -> Iterable[str]:
    return map("".join, combinations(word, len(word) - dropped))
