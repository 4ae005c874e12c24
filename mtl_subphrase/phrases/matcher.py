"""Find phrases in token sequences."""

from collections.abc import Iterable, Iterator, Sequence

from mtl_subphrase.phrases.bpe import Phrase


class Matcher:
    """Finds phrases of two or more tokens."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._phrases = set(phrases)
        self._prefixes = {p[:end] for p in self._phrases for end in range(2, len(p) + 1)}

    def find_all(self, tokens: Sequence[int]) -> Iterator[tuple[int, Phrase]]:
        """Yield each occurrence with its start: leftmost first, and then longest first."""
        tokens = tuple(tokens)
        for start in range(len(tokens) - 1):
            end = start + 1
            while end < len(tokens) and tokens[start : end + 1] in self._prefixes:
                end += 1
            while end > start + 1:
                if tokens[start:end] in self._phrases:
                    yield start, tokens[start:end]
                end -= 1

    def find_leftmost_longest(self, tokens: Sequence[int]) -> Iterator[tuple[int, Phrase]]:
        """Yield occurrences that do not overlap."""
        free_from = 0
        for start, phrase in self.find_all(tokens):
            if start >= free_from:
                free_from = start + len(phrase)
                yield start, phrase
