"""Spell-check texts, with the built-in dictionaries or a user's function."""

import hashlib
import logging
import os
import pkgutil
import sqlite3
import sys
from collections.abc import Callable, Collection, Sequence
from importlib.metadata import version
from pathlib import Path

from mtl_subphrase.data.cache import cache_folder
from mtl_subphrase.errors import UserError
from mtl_subphrase.extras import require
from mtl_subphrase.noise import dictionary, words
from mtl_subphrase.noise.arguments import LANGUAGES, SpellingArguments
from mtl_subphrase.noise.word_cache import through_cache

logger = logging.getLogger(__name__)

_LIBRARIES = ("wordfreq", "pyspellchecker", "pymorphy3", "pymorphy3-dicts-ru")
_TEXTS_TO_DETECT, _CHARACTERS_TO_DETECT, _COMMON_WORDS = 300, 500, 10_000


class Speller:
    """Corrects words, and leaves addresses, mentions, numbers, case and spacing as they are."""

    def __init__(self, language: str = "en", *, cache: bool = True) -> None:
        if language not in LANGUAGES:
            raise UserError(f"--language takes one of {', '.join(LANGUAGES)}.")
        require("spelling")
        self.name = language
        self._cache = cache_folder() / "spelling" / f"{language}-{_edition()}.db" if cache else None

    def __call__(self, text: str) -> str:
        return self.texts([text])[0]

    def texts(self, texts: Sequence[str]) -> list[str]:
        """Return the corrected texts, far faster than one by one."""
        # Splitting is far faster than finding words, and most texts need no change.
        runs = {run for text in texts for run in _runs(text)}
        words_of = {run: [word for _, word in words.find_words(run)] for run in runs}
        corrections = self._corrections({word for own in words_of.values() for word in own})
        wrong = {run for run, own in words_of.items() if not corrections.keys().isdisjoint(own)}
        return [
            text if wrong.isdisjoint(_runs(text)) else words.replace_words(text, corrections)
            for text in texts
        ]

    def _corrections(self, distinct: Collection[str]) -> dict[str, str]:
        def correct(new: Collection[str]) -> dict[str, str]:
            return dictionary.dictionary_of(self.name).corrections(new)

        if self._cache:
            try:
                return through_cache(self._cache, distinct, correct)
            except (OSError, sqlite3.Error) as error:
                logger.warning("Going on without the cache %s: %s", self._cache, error)
                self._cache = None
        return correct(distinct)


class _OwnSpeller(Speller):
    """Never cached: nothing would tell when the function has changed."""

    def __init__(self, name: str, function: Callable[[str], str]) -> None:
        self.name, self._function = name, function

    def texts(self, texts: Sequence[str]) -> list[str]:
        corrected = list(map(self._function, texts))
        if not all(isinstance(text, str) for text in corrected):
            raise UserError(f"The speller {self.name} must return a text for every text.")
        return corrected


def choose_speller(arguments: SpellingArguments, texts: Sequence[str]) -> Speller:
    """Return the user's speller, or ours for the language given or found in `texts`."""
    if arguments.speller is None:
        return Speller(arguments.language or detect_language(texts))
    function = arguments.own_speller
    if isinstance(function, str):
        sys.path.append(os.getcwd())  # last, so that a file here hides no installed module
        try:
            function = pkgutil.resolve_name(function)
        except (ImportError, AttributeError, ValueError) as error:
            raise UserError(f"Could not import --speller {function}: {error}") from error
    if not callable(function):
        raise UserError(f"--speller {arguments.speller} is not a function. Give module:name.")
    return _OwnSpeller(arguments.speller, function)


def detect_language(texts: Sequence[str]) -> str:
    """Return the language whose common words make up most of the texts."""
    require("spelling")
    import wordfreq

    sample = [
        words.fold(word).rpartition("'")[2]
        for row in range(0, len(texts), len(texts) // _TEXTS_TO_DETECT + 1)
        for _, word in words.find_words(texts[row][:_CHARACTERS_TO_DETECT])
    ]
    found = {
        language: sum(map(set(common).__contains__, sample))
        for language in LANGUAGES
        for common in [wordfreq.top_n_list(language, _COMMON_WORDS, "small")]
    }
    language = max(found, key=found.__getitem__)
    if 2 * found[language] < len(sample):
        raise UserError(
            "The texts are not clearly English, Russian or French. Give --language if they are "
            "one of these, or else a --speller of your own."
        )
    logger.info("Language: %s.", language)
    return language


def _runs(text: str) -> list[str]:
    """Cut a text where no word goes on, nor an address inside markup."""
    return text.replace(">", "> ").split()


def _edition() -> str:
    """Name the rules and the word lists, so that a cache never outlives either."""
    rules = [Path(str(module.__file__)).read_bytes() for module in (dictionary, words)]
    return hashlib.sha256(repr([rules, *map(version, _LIBRARIES)]).encode()).hexdigest()[:12]
