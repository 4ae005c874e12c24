"""An edited text that knows where its characters came from."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

type Replacement = tuple[int, int, str]  # start, end, and what goes there


def replace_spans(text: str, replacements: Iterable[Replacement]) -> str:
    """Apply replacements that are in order and do not overlap."""
    pieces: list[str] = []
    done = 0
    for start, end, new in replacements:
        pieces += text[done:start], new
        done = end
    return "".join([*pieces, text[done:]])


@dataclass(frozen=True)
class Aligned:
    """`origins[i]` is the position in the old text of `text[i]`.

    A new character takes the position of the one that it replaces or follows.
    """

    text: str
    origins: np.ndarray

    @classmethod
    def by_replacing(cls, text: str, replacements: list[Replacement]) -> Self:
        """Each replacement is stretched over its span, from first character to last."""
        new_places, old_places, shift = [-1.0], [-1.0], 0
        for start, end, new in replacements:
            first = start + shift
            shift += len(new) - (end - start)
            new_places += first - 0.5, first, end + shift - 1, end + shift - 0.5
            old_places += start - 0.5, start, end - 1, end - 0.5
        size = len(text) + shift
        origins = np.interp(np.arange(size), [*new_places, size], [*old_places, len(text)])
        return cls(replace_spans(text, replacements), origins.round().astype(np.int64))

    def after(self, earlier: Aligned) -> Aligned:
        """Trace this edit of `earlier.text` back to the text that `earlier` was made from."""
        return Aligned(self.text, earlier.origins[self.origins])
