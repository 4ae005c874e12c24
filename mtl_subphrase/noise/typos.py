"""The one source of typos, for training, evaluation and the command."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from mtl_subphrase.errors import UserError
from mtl_subphrase.noise import characters
from mtl_subphrase.noise.aligned import Aligned
from mtl_subphrase.noise.alphabets import KEYBOARDS
from mtl_subphrase.noise.draws import derive, row_keys, uniform
from mtl_subphrase.noise.words import cased_like, find_words, fold

OPERATIONS = (*characters.OPERATIONS, "misspell")
PAPER_OPERATIONS = ("insert", "delete")

_CHARACTERS_AT_ONCE = 32_768  # so that the arrays stay in the processor's cache


@dataclass(frozen=True)
class Noise:
    """Applies each operation with probability `p` at every character, or `misspell` at every word.

    The typos are a function of the text, `seed`, `epoch` and the text's row, and of nothing else.
    With `varied`, each row's probability is drawn too, from 0, `p / 2` and `p`.
    """

    p: float
    operations: Sequence[str] = PAPER_OPERATIONS
    seed: int = 0
    keyboard: str = "qwerty"
    misspellings: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    varied: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.p <= 1:
            raise UserError(f"A noise level is a probability from 0 to 1, not {self.p}.")
        given = [self.operations] if isinstance(self.operations, str) else self.operations
        if not given or set(given) - set(OPERATIONS):
            raise UserError(f"--operations takes some of {', '.join(OPERATIONS)}.")
        object.__setattr__(self, "operations", tuple(o for o in OPERATIONS if o in given))
        if self.keyboard not in KEYBOARDS:
            raise UserError(f"--keyboard takes {' or '.join(KEYBOARDS)}.")
        if ("misspell" in given) != bool(self.misspellings):
            raise UserError("The operation misspell and --misspellings need each other.")

    def __call__(self, text: str, *, epoch: int = 0, row: int = 0) -> str:
        """Return one text with typos."""
        return self.texts([text], epoch=epoch, rows=[row])[0]

    def texts(
        self, texts: Sequence[str], *, epoch: int = 0, rows: Sequence[int] | None = None
    ) -> list[str]:
        """Return texts with typos, far faster than one by one. `rows` count from 0 by default."""
        return [each.text for (each,) in self._edit([[text] for text in texts], epoch, rows)]

    def aligned(
        self, texts: Sequence[str], *, epoch: int = 0, rows: Sequence[int] | None = None
    ) -> list[Aligned]:
        """Return the same texts, each with the origins of its characters."""
        return [each for (each,) in self._edit([[text] for text in texts], epoch, rows)]

    def tokens(
        self,
        sentences: Sequence[Sequence[str]],
        *,
        epoch: int = 0,
        rows: Sequence[int] | None = None,
    ) -> list[list[str]]:
        """Put typos inside tokens. Their number stays, and none becomes empty."""
        edited = self._edit(sentences, epoch, rows, never_empty=True)
        return [[token.text for token in sentence] for sentence in edited]

    def describe(self) -> dict[str, Any]:
        """Return what a result must say of its noise, besides the level."""
        keyboard = {"keyboard": self.keyboard} if "keyboard" in self.operations else {}
        listed = {"misspelt_words": len(self.misspellings)} if self.misspellings else {}
        return {"operations": list(self.operations), **keyboard, **listed}

    def _edit(
        self,
        sentences: Sequence[Sequence[str]],
        epoch: int,
        rows: Sequence[int] | None,
        *,
        never_empty: bool = False,
    ) -> Iterator[list[Aligned]]:
        numbers = np.arange(len(sentences)) if rows is None else np.array(rows, dtype=np.int64)
        if len(numbers) != len(sentences):
            raise UserError(f"There are {len(sentences)} texts, but {len(numbers)} rows.")
        keys = row_keys(int(self.seed), int(epoch), numbers)
        levels = np.full(len(keys), float(self.p))
        if self.varied:
            levels *= (uniform(derive(keys, -1)) * 3).astype(int) / 2
        for part in _parts(sentences):
            counts = list(map(len, sentences[part]))
            pieces = [piece for sentence in sentences[part] for piece in sentence]
            misspelt = None
            if self.misspellings:
                misspelt = self._misspell(sentences[part], levels[part], derive(keys[part], -2))
                pieces = [each.text for each in misspelt]
            edited = characters.Characters(pieces, counts).edit(
                self.operations,
                levels[part],
                keys[part],
                keyboard=self.keyboard,
                never_empty=never_empty,
            )
            stream = map(Aligned.after, edited, misspelt) if misspelt else iter(edited)
            yield from (list(islice(stream, count)) for count in counts)

    def _misspell(
        self, sentences: Sequence[Sequence[str]], levels: np.ndarray, keys: np.ndarray
    ) -> list[Aligned]:
        misspelt = []
        for sentence, level, key in zip(sentences, levels, keys[:, None], strict=True):
            found = [list(find_words(piece)) for piece in sentence]
            bits = derive(key, np.arange(sum(map(len, found))))
            draws = zip((uniform(bits) < level).tolist(), derive(bits, 0).tolist(), strict=True)
            for piece, words in zip(sentence, found, strict=True):
                replacements = [
                    (start, start + len(word), cased_like(word, wrong[choice % len(wrong)]))
                    for (start, word), (is_struck, choice) in zip(words, draws, strict=False)
                    if is_struck and (wrong := self.misspellings.get(fold(word)))
                ]
                misspelt.append(Aligned.by_replacing(piece, replacements))
        return misspelt


def _parts(sentences: Sequence[Sequence[str]]) -> Iterator[slice]:
    start = size = 0
    for end, sentence in enumerate(sentences, 1):
        size += sum(map(len, sentence))
        if size >= _CHARACTERS_AT_ONCE or end == len(sentences):
            yield slice(start, end)
            start, size = end, 0
