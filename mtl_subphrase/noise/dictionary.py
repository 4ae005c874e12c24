"""Offline spelling: a dictionary says which words exist, and frequencies which one was meant."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property
from itertools import groupby

import numpy as np
import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA

from mtl_subphrase.noise.words import cased_like, fold

_SPELLING = {
    "en": regex.compile(r"[a-z]+(?:'[a-z]+)?"),
    "fr": regex.compile(r"[a-zàâæçéèêëîïôœùûüÿ]+(?:'[a-z]+)?"),
    "ru": regex.compile(r"[а-яё]+"),
}
# French elisions and the English possessive stay as they are.
_STEM = regex.compile(r"((?:[cdjlmnst]|\w*qu)['\u2019])?(.+?)(['\u2019]s)?", regex.IGNORECASE)
_VOWELS = regex.compile("[aeiouyаеиоя]")
_SHORTEST, _LONGEST, _SHORTEST_WITH_TWO_TYPOS = 3, 30, 6

# Frequencies and costs are on the Zipf scale: log10 of occurrences in a billion words. They were
# chosen on the development half of benchmarks/spelling.py.
_RAREST_CORRECTION = 2.2
_SURELY_A_WORD = 3.5
_UNLISTED = 0.5
_EDITS = {1: 1.0, 2: 3.0}
_COMMON_SLIP = 1.0
_FIRST_LETTER = 0.5
_EACH_LETTER_BELOW_SIX = 0.5
_IN_USE = 0.7
_CAPITAL = 2.0  # it may be a name

_WORDS_AT_ONCE = 256


@cache
def dictionary_of(language: str) -> Dictionary:
    return Dictionary(language)


class Dictionary:
    """Corrects words that do not exist, one at a time and without their context."""

    def __init__(self, language: str) -> None:
        import wordfreq  # an extra

        self.language = language
        self._frequencies = wordfreq.get_frequency_dict(language)
        self._is_listed = _word_list(language)

    def corrections(self, words: Collection[str]) -> dict[str, str]:
        """Return the correction of each word that gets one."""
        suspects = defaultdict(list)
        for word in words:
            before, stem, after = _STEM.fullmatch(word).groups("")
            is_plain = stem[1:].islower() or (stem.isupper() and len(stem) > 4)  # not iPod or SNA
            if is_plain and self._is_suspect(fold(stem)) and not self._exists(fold(word)):
                suspects[fold(stem)].append((word, before, stem, after))
        return {
            word: before + cased_like(stem, meant) + after
            for typed, gain, meant in self._best_guesses(suspects)
            for word, before, stem, after in suspects[typed]
            if gain > _CAPITAL * stem[0].isupper()
        }

    def _zipf(self, word: str) -> float:
        return math.log10(self._frequencies.get(word, 10 ** (_UNLISTED - 9))) + 9

    def _exists(self, word: str) -> bool:
        return self._zipf(word) >= _SURELY_A_WORD or self._is_listed(word)

    def _is_suspect(self, word: str) -> bool:
        return (
            _SHORTEST <= len(word) <= _LONGEST
            and bool(_SPELLING[self.language].fullmatch(word))
            and not self._exists(word)
        )

    @cached_property
    def _of_length(self) -> dict[int, list[str]]:
        words, rarest = defaultdict(list), 10 ** (_RAREST_CORRECTION - 9)
        for word, frequency in self._frequencies.items():
            if frequency > rarest and _SPELLING[self.language].fullmatch(word):
                words[len(word)].append(word)
        return words

    def _best_guesses(self, suspects: Collection[str]) -> Iterator[tuple[str, float, str]]:
        """Yield words, each with how much likelier its best correction is, and that correction."""
        for length, group in groupby(sorted(suspects, key=len), key=len):
            reach = 1 + (length >= _SHORTEST_WITH_TWO_TYPOS)
            sizes = range(length - reach, length + reach + 1)
            choices = [word for size in sizes for word in self._of_length[size]]
            alike = list(group)
            for start in range(0, len(alike), _WORDS_AT_ONCE):
                batch = alike[start : start + _WORDS_AT_ONCE]
                distances = process.cdist(
                    batch,
                    choices,
                    scorer=OSA.distance,
                    score_cutoff=reach,
                    dtype=np.uint8,
                    workers=-1,
                )
                for typed, row in zip(batch, distances, strict=True):
                    guesses = [
                        (self._gain(typed, choices[i], int(row[i])), choices[i])
                        for i in np.flatnonzero(row <= reach)
                        if self._exists(choices[i])
                    ]
                    if guesses:
                        yield typed, *max(guesses)

    def _gain(self, typed: str, meant: str, edits: int) -> float:
        shortness = _EACH_LETTER_BELOW_SIX * max(0, 6 - len(typed))
        cost = _EDITS[edits] + _FIRST_LETTER * (typed[0] != meant[0]) + shortness
        is_swap = edits == 1 and sorted(typed) == sorted(meant)
        if is_swap or _skeleton(typed) == _skeleton(meant):
            cost -= _COMMON_SLIP
        elif shortness or _VOWELS.sub("a", typed) != _VOWELS.sub("a", meant):
            # Slang, jargon and abbreviations are short, or too frequent to be a rare slip.
            cost += shortness + _IN_USE * (self._zipf(typed) - _UNLISTED)
        return self._zipf(meant) - self._zipf(typed) - cost


def _skeleton(word: str) -> str:
    """Drop what is most often got wrong: accents, apostrophes and doubled letters."""
    letters = filter(str.isalpha, unicodedata.normalize("NFD", word))
    return "".join(letter for letter, _ in groupby(letters))


def _word_list(language: str) -> Callable[[str], bool]:
    if language == "ru":  # too many forms for a plain list
        from pymorphy3 import MorphAnalyzer

        return MorphAnalyzer().word_is_known
    from spellchecker import SpellChecker

    return SpellChecker(language=language).word_frequency.dictionary.__contains__
