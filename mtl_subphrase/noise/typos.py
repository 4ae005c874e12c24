"""The one source of typos, for training, evaluation and the command."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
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
        listed = {
            fold(word): tuple(filter(None, [wrong] if isinstance(wrong, str) else wrong))
            for word, wrong in self.misspellings.items()
        }
        object.__setattr__(self, "misspellings", listed)
        if ("misspell" in given) != bool(self.misspellings):
            raise UserError("The operation misspell and --misspellings need each other.")

    def __call__(self, text: str, *, epoch: int = 0, row: int = 0) -> str:
        """Return one text with typos."""
        return self.texts([text], epoch=epoch, rows=[row])[0]

    def texts(
        self, texts: Sequence[str], *, epoch: int = 0, rows: Sequence[int] | None = None
    ) -> list[str]:
        """Return texts with typos, far faster than one by one. `rows` count from 0 by default."""
        parts = self._edit(texts, [1] * len(texts), epoch, rows)
        return [text for edited, _ in parts for text in edited.texts()]

    def aligned(
        self, texts: Sequence[str], *, epoch: int = 0, rows: Sequence[int] | None = None
    ) -> list[Aligned]:
        """Return the same texts, each with the origins of its characters."""
        aligned: list[Aligned] = []
        for edited, misspelt in self._edit(texts, [1] * len(texts), epoch, rows):
            own = edited.aligned()
            aligned += map(Aligned.after, own, misspelt, strict=True) if misspelt else own
        return aligned

    def tokens(
        self,
        sentences: Sequence[Sequence[str]],
        *,
        epoch: int = 0,
        rows: Sequence[int] | None = None,
    ) -> list[list[str]]:
        """Put typos inside tokens. Their number stays, and none becomes empty."""
        counts, tokens = list(map(len, sentences)), list(chain.from_iterable(sentences))
        parts = self._edit(tokens, counts, epoch, rows, never_empty=True)
        noisy = (token for edited, _ in parts for token in edited.texts())
        return [list(islice(noisy, count)) for count in counts]

    def describe(self) -> dict[str, Any]:
        """Return what a result must say of its noise, besides the level."""
        keyboard = {"keyboard": self.keyboard} if "keyboard" in self.operations else {}
        listed = {"misspelt_words": len(self.misspellings)} if self.misspellings else {}
        return {"operations": list(self.operations), **keyboard, **listed}

    def _edit(
        self,
        pieces: Sequence[str],
        counts: list[int],
        epoch: int,
        rows: Sequence[int] | None,
        *,
        never_empty: bool = False,
    ) -> Iterator[tuple[characters.Edited, list[Aligned]]]:
        """Yield a part of the rows at a time: its edits, and the misspellings made before them."""
        if isinstance(pieces, str):
            raise UserError("Give a list of texts, or call the noise itself on one text.")
        pieces = list(pieces)
        numbers = np.arange(len(counts)) if rows is None else np.array(rows, dtype=np.int64)
        if len(numbers) != len(counts):
            raise UserError(f"There are {len(counts)} texts, but {len(numbers)} rows.")
        keys = row_keys(int(self.seed), int(epoch), numbers)
        levels = np.full(len(keys), float(self.p))
        if self.varied:
            levels *= (uniform(derive(keys, -1)) * 3).astype(int) / 2
        firsts = np.cumsum([0, *counts])
        blocks = np.cumsum([0, *map(len, pieces)])[firsts[:-1]] // _CHARACTERS_AT_ONCE
        cuts = np.flatnonzero(blocks[1:] != blocks[:-1]) + 1
        for start, end in pairwise([0, *cuts.tolist(), len(counts)]):
            part, own, misspelt = slice(start, end), pieces[firsts[start] : firsts[end]], []
            if self.misspellings:
                misspelt = self._misspell(own, counts[part], levels[part], derive(keys[part], -2))
                own = [each.text for each in misspelt]
            edited = characters.Characters(own, counts[part]).edit(
                self.operations,
                levels[part],
                keys[part],
                keyboard=self.keyboard,
                never_empty=never_empty,
            )
            yield edited, misspelt

    def _misspell(
        self, pieces: list[str], counts: list[int], levels: np.ndarray, keys: np.ndarray
    ) -> list[Aligned]:
        misspelt, rest = [], iter(pieces)
        for count, level, key in zip(counts, levels, keys[:, None], strict=True):
            found = [(piece, list(find_words(piece))) for piece in islice(rest, count)]
            bits = derive(key, np.arange(sum(len(words) for _, words in found)))
            draws = zip((uniform(bits) < level).tolist(), derive(bits, 0).tolist(), strict=True)
            for piece, words in found:
                replacements = [
                    (start, start + len(word), cased_like(word, wrong[choice % len(wrong)]))
                    for (start, word), (is_struck, choice) in zip(words, draws, strict=False)
                    if is_struck and (wrong := self.misspellings.get(fold(word)))
                ]
                misspelt.append(Aligned.by_replacing(piece, replacements))
        return misspelt
