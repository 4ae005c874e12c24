"""Character edits of many texts at once, in arrays."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from mtl_subphrase.noise.aligned import Aligned
from mtl_subphrase.noise.alphabets import alphabet_of, neighbours_of
from mtl_subphrase.noise.draws import derive, uniform

# An operation's place here numbers its stream of draws. Append, or every seed changes its typos.
OPERATIONS = ("insert", "delete", "replace", "swap", "keyboard")

_MAY_JOIN = regex.compile(r"[^\p{GCB=Other}\p{GCB=Control}\p{GCB=LF}\p{GCB=LV}\p{GCB=LVT}]")
_CLUSTER = regex.compile(r"\X")


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<i4")


def text_of(codes: np.ndarray) -> str:
    return codes.astype("<i4").tobytes().decode("utf-32-le", "surrogatepass")


def _last(is_marked: np.ndarray) -> np.ndarray:
    """Return, for each place, the last marked one up to it, or -1."""
    return np.maximum.accumulate(np.where(is_marked, np.arange(len(is_marked)), -1))


class Edited(NamedTuple):
    """Pieces laid end to end, between `bounds`. `origins` count from each piece's own start."""

    text: str
    origins: np.ndarray
    bounds: list[int]

    def texts(self) -> list[str]:
        return [self.text[start:end] for start, end in pairwise(self.bounds)]

    def aligned(self) -> list[Aligned]:
        return [Aligned(self.text[a:b], self.origins[a:b]) for a, b in pairwise(self.bounds)]


class Characters:
    """Pieces of text laid end to end, as characters that readers see (grapheme clusters).

    `counts` says how many pieces each row has: one text, or the tokens of a sentence.
    """

    def __init__(self, pieces: Sequence[str], counts: Sequence[int]) -> None:
        self.codes = code_points("".join(pieces))
        self.piece_starts = np.cumsum([0, *map(len, pieces)])
        is_start = np.ones(len(self.codes) + 1, dtype=bool)
        for piece, offset in zip(pieces, self.piece_starts.tolist(), strict=False):
            if ("\r" in piece or not piece.isascii()) and _MAY_JOIN.search(piece):
                is_start[offset : offset + len(piece)] = False
                is_start[offset + np.cumsum([0, *map(len, _CLUSTER.findall(piece))])] = True
        self.starts = np.flatnonzero(is_start)  # with one more, for the end
        self.bases = self.codes[self.starts[:-1]]
        self.size = len(self.bases)
        self.piece_bounds = np.searchsorted(self.starts, self.piece_starts)
        self.row_bounds = self.piece_bounds[np.cumsum([0, *counts])]

        # Python looks at each distinct character once. Its place in this list is its kind.
        is_present = np.zeros(int(self.bases.max(initial=0)) + 1, dtype=bool)
        is_present[self.bases] = True
        codes = np.flatnonzero(is_present)
        self._distinct = text_of(codes)
        kind_of = np.empty(len(is_present), dtype=np.intp)
        kind_of[codes] = np.arange(len(self._distinct))
        self._kinds = kind_of.take(self.bases)

    def edit(
        self,
        operations: Collection[str],
        levels: np.ndarray,
        keys: np.ndarray,
        *,
        keyboard: str,
        never_empty: bool,
    ) -> Edited:
        """Return the pieces, edited with each row's probability and key."""
        lengths = np.diff(self.row_bounds)
        places = np.arange(self.size) - self.row_bounds[:-1].repeat(lengths)
        keys, levels = derive(keys.repeat(lengths), places), levels.repeat(lengths)

        # Each character has two slots: its own, and one for a letter after it. 0 is no new letter.
        letters = np.zeros((self.size, 2), dtype=np.int32)
        struck = dict.fromkeys(OPERATIONS, places[:0])
        new_letters: dict[str, tuple[int, Callable[..., np.ndarray]]] = {
            "keyboard": (0, partial(self._slips, keyboard)),
            "replace": (0, self._replacements),
            "insert": (1, self._insertions),
        }
        # Reversed, so that a replacement overwrites a slip: a key without neighbours gives 0.
        for operation in filter(operations.__contains__, reversed(OPERATIONS)):
            bits = derive(keys, OPERATIONS.index(operation))
            struck[operation] = own = np.flatnonzero(uniform(bits) < levels)
            if operation in new_letters and len(own):
                slot, choose = new_letters[operation]
                letters[own, slot] = choose(own, uniform(derive(bits[own], 0)))

        sizes = (letters > 0).astype(np.int64)
        whole = np.where(letters[:, 0], 1, np.diff(self.starts))
        sizes[:, 0] = whole
        sizes[struck["delete"], 0] = 0
        if never_empty:
            first = self.piece_bounds[:-1]
            is_emptied = (np.diff(self._ends(sizes)) == 0) & (np.diff(self.piece_bounds) > 0)
            sizes[first[is_emptied], 0] = whole[first[is_emptied]]
        starts = self.starts[:-1]
        if "swap" in operations:
            order = self._swapped(struck["swap"])
            letters, sizes, starts = letters[order], sizes[order], starts[order]
        return self._assemble(letters, sizes, starts)

    def _kinds_that_are(self, test: Callable[[str], object]) -> np.ndarray:
        return np.fromiter(map(bool, map(test, self._distinct)), dtype=bool)

    def _is_upper(self, places: np.ndarray) -> np.ndarray:
        return self._kinds_that_are(str.isupper)[self._kinds[places]]

    def _rows_around(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.searchsorted(self.row_bounds, places, side="right")
        return self.row_bounds[rows - 1], self.row_bounds[rows]

    def _nearest_letters(self, places: np.ndarray) -> np.ndarray:
        """Return the kind of the row's last letter up to each place, or else of its first."""
        is_letter = self._kinds_that_are(alphabet_of).take(self._kinds)
        letters = np.append(np.flatnonzero(is_letter), [self.size, -1])
        after = np.searchsorted(letters[:-1], places, side="right")
        before, after = letters[after - 1], letters[after]
        starts, ends = self._rows_around(places)
        return self._kinds[
            np.where(before >= starts, before, np.where(after < ends, after, places))
        ]

    def _slips(self, keyboard: str, places: np.ndarray, choices: np.ndarray) -> np.ndarray:
        pools = [neighbours_of(character, keyboard) for character in self._distinct]
        return _pick(pools, self._kinds[places], choices, self._is_upper(places))

    def _replacements(self, places: np.ndarray, choices: np.ndarray) -> np.ndarray:
        # A letter drawn in place of itself would lower the rate.
        pools = [*map(_alphabet_or_latin, self._distinct), *map(_other_letters, self._distinct)]
        nearest = self._nearest_letters(places)
        kinds = nearest + len(self._distinct) * (nearest == self._kinds[places])
        return _pick(pools, kinds, choices, self._is_upper(places))

    def _insertions(self, places: np.ndarray, choices: np.ndarray) -> np.ndarray:
        following = self._kinds[np.minimum(places + 1, self._rows_around(places)[1] - 1)]
        is_capital = self._is_upper(places) & ~self._kinds_that_are(str.islower)[following]
        pools = list(map(_alphabet_or_latin, self._distinct))
        nearest = self._nearest_letters(places) if len(set(pools)) > 1 else np.zeros_like(places)
        return _pick(pools, nearest, choices, is_capital)

    def _swapped(self, struck: np.ndarray) -> np.ndarray:
        """Return the order after swaps with the next character. None moves twice."""
        order = np.arange(self.size)
        is_struck = np.zeros(self.size + 1, dtype=bool)
        is_struck[struck] = True
        is_struck[self.piece_bounds - 1] = False
        is_struck = is_struck[:-1]
        first = np.flatnonzero(is_struck & ((order - _last(~is_struck)) % 2 == 1))
        order[first], order[first + 1] = first + 1, first
        return order

    def _ends(self, sizes: np.ndarray) -> np.ndarray:
        """Return where the pieces begin and end, once the slots have these sizes."""
        return np.append(0, (sizes[:, 0] + sizes[:, 1]).cumsum())[self.piece_bounds]

    def _assemble(self, letters: np.ndarray, sizes: np.ndarray, starts: np.ndarray) -> Edited:
        bounds, sizes = self._ends(sizes), sizes.ravel()
        is_plain = self.size == len(self.codes)  # no slot holds several code points
        slots = np.flatnonzero(sizes > 0) if is_plain else np.arange(len(sizes)).repeat(sizes)
        origins = starts.take(slots >> 1)
        if not is_plain:
            origins += np.arange(len(slots)) - (sizes.cumsum() - sizes).take(slots)
        new = letters.take(slots)
        text = text_of(new + self.codes.take(origins) * (new == 0))
        origins -= self.piece_starts[:-1].repeat(np.diff(bounds))
        return Edited(text, origins, bounds.tolist())


def _pick(
    pools: list[str], kinds: np.ndarray, choices: np.ndarray, is_capital: np.ndarray
) -> np.ndarray:
    """Draw a letter from the pool of each kind, or 0 from an empty pool."""
    sizes = np.fromiter(map(len, pools), dtype=np.intp)
    own_sizes = sizes[kinds]
    places = sizes.cumsum()[kinds] - own_sizes + (choices * own_sizes).astype(np.intp)
    picked = code_points("".join(pools) + "\0")[places] * (own_sizes > 0)
    picked[is_capital] = [ord(c.upper()[0]) for c in text_of(picked[is_capital])]
    return picked


@cache
def _alphabet_or_latin(character: str) -> str:
    return alphabet_of(character) or alphabet_of("a")


@cache
def _other_letters(character: str) -> str:
    return _alphabet_or_latin(character).replace(character.lower(), "")
