"""Character edits of many texts at once, in arrays."""

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise

import numpy as np
import regex

from mtl_subphrase.noise.aligned import Aligned
from mtl_subphrase.noise.alphabets import alphabet_of, neighbours_of
from mtl_subphrase.noise.draws import derive, uniform

# An operation's place here numbers its stream of draws. Append, or every seed changes its typos.
OPERATIONS = ("insert", "delete", "replace", "swap", "keyboard")

_MAY_JOIN = regex.compile(r"[^\p{GCB=Other}\p{GCB=Control}\p{GCB=LF}\p{GCB=LV}\p{GCB=LVT}]")
_CLUSTER = regex.compile(r"\X")


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<i4")


def _text(codes: np.ndarray) -> str:
    return codes.astype("<i4").tobytes().decode("utf-32-le", "surrogatepass")


def _last(is_marked: np.ndarray) -> np.ndarray:
    """Return, for each place, the last marked one up to it, or -1."""
    return np.maximum.accumulate(np.where(is_marked, np.arange(len(is_marked)), -1))


class Characters:
    """Pieces of text laid end to end, as characters that readers see (grapheme clusters).

    `counts` says how many pieces each row has: one text, or the tokens of a sentence.
    """

    def __init__(self, pieces: Sequence[str], counts: Sequence[int]) -> None:
        self.codes = _code_points("".join(pieces))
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
        self.rows = np.arange(len(counts)).repeat(np.diff(self.row_bounds))

        self._distinct = list(map(chr, np.unique(self.bases).tolist()))
        table = np.zeros(int(self.bases.max(initial=0)) + 1, dtype=np.int32)
        table[list(map(ord, self._distinct))] = np.arange(len(self._distinct))
        self._kinds = table[self.bases]

    def edit(
        self,
        operations: Collection[str],
        levels: np.ndarray,
        keys: np.ndarray,
        *,
        keyboard: str,
        never_empty: bool,
    ) -> list[Aligned]:
        """Return the pieces, edited with each row's probability and key."""
        places = np.arange(self.size)
        keys = derive(keys[self.rows], places - self.row_bounds[self.rows])
        levels = levels[self.rows]

        def draw(operation: str) -> tuple[np.ndarray, np.ndarray]:
            """Return where an operation strikes, and a second random number for each place."""
            if operation not in operations:
                return places[:0], levels[:0]
            bits = derive(keys, OPERATIONS.index(operation))
            struck = np.flatnonzero(uniform(bits) < levels)
            return struck, uniform(derive(bits[struck], 0))

        # Each character has two slots: its own, and one for a letter after it. 0 is no new letter.
        letters = np.zeros((self.size, 2), dtype=np.int32)
        is_upper = self._lookup(str.isupper)
        struck, choices = draw("keyboard")
        letters[struck, 0] = self._pick(
            lambda c: neighbours_of(c, keyboard), self._kinds[struck], choices, is_upper[struck]
        )
        struck, choices = draw("replace")
        letters[struck, 0] = self._replacements(struck, choices, is_upper[struck])
        struck, choices = draw("insert")
        is_capital = is_upper[struck] & ~self._is_before_small_letter(struck)
        letters[struck, 1] = self._pick(
            _alphabet_or_latin, self._nearest_letters(struck), choices, is_capital
        )

        sizes = (letters > 0).astype(np.int64)
        whole = np.where(letters[:, 0], 1, np.diff(self.starts))
        sizes[:, 0] = whole
        sizes[draw("delete")[0], 0] = 0
        if never_empty:
            first = self.piece_bounds[:-1]
            is_emptied = (np.diff(self._ends(sizes)) == 0) & (np.diff(self.piece_bounds) > 0)
            sizes[first[is_emptied], 0] = whole[first[is_emptied]]
        starts = self.starts[:-1]
        if "swap" in operations:
            order = self._swapped(draw("swap")[0])
            letters, sizes, starts = letters[order], sizes[order], starts[order]
        return self._assemble(letters, sizes, starts)

    def _lookup(self, test: Callable[[str], object]) -> np.ndarray:
        return np.array([bool(test(c)) for c in self._distinct], dtype=bool)[self._kinds]

    def _is_before_small_letter(self, places: np.ndarray) -> np.ndarray:
        row_ends = self.row_bounds[self.rows[places] + 1]
        return self._lookup(str.islower)[np.minimum(places + 1, row_ends - 1)]

    def _nearest_letters(self, places: np.ndarray) -> np.ndarray:
        """Return the kind of the row's last letter up to each place, or else of its first."""
        letters = np.append(np.flatnonzero(self._lookup(alphabet_of)), [self.size, -1])
        after = np.searchsorted(letters[:-1], places, side="right")
        before, after, rows = letters[after - 1], letters[after], self.rows[places]
        after = np.where(after < self.row_bounds[rows + 1], after, places)
        return self._kinds[np.where(before >= self.row_bounds[rows], before, after)]

    def _replacements(
        self, places: np.ndarray, choices: np.ndarray, is_capital: np.ndarray
    ) -> np.ndarray:
        def others(character: str) -> str:
            return _alphabet_or_latin(character).replace(character.lower(), "")

        # A letter drawn in place of itself would lower the rate.
        nearest = self._nearest_letters(places)
        return np.where(
            nearest == self._kinds[places],
            self._pick(others, nearest, choices, is_capital),
            self._pick(_alphabet_or_latin, nearest, choices, is_capital),
        )

    def _pick(
        self,
        pool_of: Callable[[str], str],
        kinds: np.ndarray,
        choices: np.ndarray,
        is_capital: np.ndarray,
    ) -> np.ndarray:
        """Draw a letter from the pool of each kind of character, or 0 from an empty pool."""
        if not len(kinds):
            return kinds
        pools = list(map(pool_of, self._distinct))
        sizes = np.array(list(map(len, pools)))
        places = (sizes.cumsum() - sizes)[kinds] + (choices * sizes[kinds]).astype(np.int64)
        picked = np.where(sizes[kinds] > 0, _code_points("".join(pools) + "\0")[places], 0)
        picked[is_capital] = [ord(chr(code).upper()[0]) for code in picked[is_capital].tolist()]
        return picked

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
        return np.append(0, sizes.cumsum())[2 * self.piece_bounds]

    def _assemble(
        self, letters: np.ndarray, sizes: np.ndarray, starts: np.ndarray
    ) -> list[Aligned]:
        bounds, sizes = self._ends(sizes), sizes.ravel()
        slots = np.arange(len(sizes)).repeat(sizes)
        origins = starts[slots >> 1]
        if self.size < len(self.codes):
            origins += np.arange(len(slots)) - (sizes.cumsum() - sizes)[slots]
        new = letters.ravel()[slots]
        text = _text(np.where(new, new, self.codes[origins]))
        origins -= self.piece_starts[:-1].repeat(np.diff(bounds))
        ends = bounds.tolist()
        return [Aligned(text[a:b], origins[a:b]) for a, b in pairwise(ends)]


def _alphabet_or_latin(character: str) -> str:
    return alphabet_of(character) or alphabet_of("a")
