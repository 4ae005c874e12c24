"""The three protocols of Malykh and Lyalin (2018)."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset, DatasetDict

from mtl_subphrase.data.splits import is_tagged, texts_of
from mtl_subphrase.noise.aligned import Aligned
from mtl_subphrase.noise.arguments import ProtocolArguments
from mtl_subphrase.noise.typos import Noise

logger = logging.getLogger(__name__)

# Held-out splits keep one draw, which no training epoch shares.
_EPOCH_OF = {"validation": -1, "test": -2}
_MARGIN = 24  # characters: more than a word that could be misspelt


@dataclass(frozen=True)
class Conditions:
    """A corpus without added typos, and the noise of those splits that get some."""

    corpus: DatasetDict
    noise: dict[str, Noise]
    description: dict[str, Any]

    def texts(
        self, split: str, rows: Sequence[int], epoch: int = 0, needed: int | None = None
    ) -> list[str]:
        """Return rows' texts as a model is to see them, or at least `needed` characters of each."""
        clean, noise = self._clean(split, rows), self.noise.get(split)
        if noise is None:
            return clean
        epoch = _EPOCH_OF.get(split, epoch)
        if needed is None:
            return noise.texts(clean, epoch=epoch, rows=rows)
        # A text's start gets the same typos with or without the rest, except near the cut.
        cut = needed + 2 * _MARGIN
        noisy = noise.texts([text[:cut] for text in clean], epoch=epoch, rows=rows)
        short = [
            i
            for i, text in enumerate(noisy)
            if len(text) < needed + _MARGIN and len(clean[i]) > cut
        ]
        whole = noise.texts([clean[i] for i in short], epoch=epoch, rows=[rows[i] for i in short])
        for i, text in zip(short, whole, strict=True):
            noisy[i] = text
        return noisy

    def typed(self, split: str, rows: Sequence[int], epoch: int = 0) -> list[Aligned]:
        """Return the same texts of a noisy split, with where their characters came from."""
        clean, noise = self._clean(split, rows), self.noise[split]
        return noise.aligned(clean, epoch=_EPOCH_OF.get(split, epoch), rows=rows)

    def tokens(
        self, split: str, rows: Sequence[int] | None = None, epoch: int = 0
    ) -> list[list[str]]:
        """Return the words of tagged sentences as a model is to see them."""
        rows = range(len(self.corpus[split])) if rows is None else rows
        clean, noise = self._clean(split, rows, "tokens"), self.noise.get(split)
        return noise.tokens(clean, epoch=_EPOCH_OF.get(split, epoch), rows=rows) if noise else clean

    def _clean(self, split: str, rows: Sequence[int], column: str = "text") -> list[Any]:
        return self.corpus[split].data[column].take(np.asarray(rows)).to_pylist()


def apply_protocol(
    corpus: DatasetDict, arguments: ProtocolArguments, noise: Noise | None
) -> Conditions:
    """Spell-check what the protocol says. Validation is always treated as test is."""
    description: dict[str, Any] = {"protocol": arguments.protocol, "level": 0.0}
    if noise is None:
        # Not an error, as a sweep gives the same settings to all its protocols.
        if arguments.operations or arguments.misspellings:
            logger.warning("No typos are added: that takes --robust or a noisy --protocol.")
        return Conditions(corpus, {}, description)
    description |= {"level": noise.p, "varied": noise.varied, **noise.describe()}
    splits = list(corpus) if arguments.protocol == "noisy-both" else ["train"]
    if arguments.protocol != "original":
        from mtl_subphrase.noise.spellcheck import choose_speller

        speller = choose_speller(arguments, list(texts_of(corpus["train"])))
        description["speller"] = speller.name
        corpus = DatasetDict(corpus)
        for split in splits:
            corpus[split] = _checked(corpus[split], speller.texts)
    return Conditions(corpus, dict.fromkeys(splits, noise) if noise.p else {}, description)


def _checked(rows: Dataset, correct: Callable[[list[str]], list[str]]) -> Dataset:
    table = rows.with_format("arrow")[:]
    inputs = table[0].to_pylist()
    if is_tagged(rows):  # word by word, so that each keeps its tag
        words = sorted({word for sentence in inputs for word in sentence})
        right = dict(zip(words, correct(words), strict=True))
        checked: list[Any] = [[right[word] for word in sentence] for sentence in inputs]
    else:
        checked = correct(inputs)
    return Dataset(table.set_column(0, table.field(0), pa.array(checked, table.field(0).type)))
