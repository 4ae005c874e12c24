"""How much noise a text has, in edits."""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from rapidfuzz.distance import OSA, DamerauLevenshtein

from mtl_subphrase.errors import UserError
from mtl_subphrase.noise.typos import Noise
from mtl_subphrase.noise.words import WORD

if TYPE_CHECKING:
    from mtl_subphrase.noise.spellcheck import Speller

# A distance costs the square of a text's length, so long texts are measured by their start.
_CHARACTERS = 2000
_PROBE = Noise(0.01)


def edit_rate(rows: Sequence[Any], noise: Noise) -> float:
    """Return the edits a character that `noise` makes in texts, or in lists of words.

    A swap is one, and some edits cancel.
    """
    if rows and not isinstance(rows[0], str):
        words = [[word[:_CHARACTERS] for word in sentence] for sentence in rows]
        starts, noisy = list(chain(*words)), list(chain(*noise.tokens(words)))
    else:
        starts = [text[:_CHARACTERS] for text in rows]
        noisy = noise.texts(starts)
    edits = sum(map(OSA.distance, starts, noisy, strict=True))
    return edits / max(1, sum(map(len, starts)))


def natural_noise(texts: Sequence[str], speller: Speller) -> dict[str, Any]:
    """Measure the typos that a speller finds, and the p at which it would find as many."""
    starts = [text[:_CHARACTERS] for text in texts]
    checked = speller.texts(starts)
    distances = _word_distances(starts, checked)
    if not len(distances):
        raise UserError("There are no words to measure.")
    # A speller misses many typos. Known ones, added to its own output, show how many.
    probed = _PROBE.texts(checked)
    found = _word_distances(probed, speller.texts(probed)).sum()
    counts = np.bincount(distances.clip(max=3), minlength=4).tolist()
    return {
        "speller": speller.name,
        "texts": len(starts),
        "words": len(distances),
        "words_at_distance": dict(zip(("0", "1", "2", "3 or more"), counts, strict=True)),
        "share_misspelt": float((distances > 0).mean()),
        "edits_per_word": float(distances.mean()),
        "edits_per_character": float(distances.sum() / sum(map(len, starts))),
        "equivalent_p": float(_PROBE.p * distances.sum() / found) if found else None,
    }


def _word_distances(texts: Sequence[str], corrected: Sequence[str]) -> np.ndarray:
    """Return each word's Damerau-Levenshtein distance from its corrected form."""
    distances: list[int] = []
    for text, other in zip(texts, corrected, strict=True):
        old, new = WORD.findall(text), WORD.findall(other)
        if len(old) == len(new):
            distances += map(DamerauLevenshtein.distance, old, new, strict=True)
        elif old:
            # A user's speller may join or part words. Each edit then counts for a word of its own.
            edits = min(len(old), DamerauLevenshtein.distance(" ".join(old), " ".join(new)))
            distances += [1] * edits + [0] * (len(old) - edits)
    return np.array(distances, dtype=np.int64)
