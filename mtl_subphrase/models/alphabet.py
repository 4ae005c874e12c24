"""The composed models' tokens: characters that know whether they start a word."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice, pairwise
from typing import Any, Self

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from mtl_subphrase.batching import batched
from mtl_subphrase.layers.words import ranges
from mtl_subphrase.noise.characters import code_points, text_of
from mtl_subphrase.noise.words import WITHOUT_SPACES

PAD_ID, _PAD = 0, "[PAD]"
_UNKNOWN = "\ufffd"
_SPACES = "".join(c for c in map(chr, range(0x3001)) if c.isspace())
# Latin, Greek, Cyrillic and punctuation are always there, whatever the training texts hold.
_USUAL = "".join(map(chr, [*range(0x21, 0x530), *range(0x2010, 0x2027), 0x20AC, 0x2116]))
_SPACE, _LETTER, _SYMBOL = range(3)
_MOST_CHARACTERS = 300  # that get an embedding of their own
_CHARACTERS_AT_ONCE = 32_768  # so that the arrays stay in the processor's cache


@dataclass(frozen=True)
class Alphabet:
    """A word is a run of `letters` or a run of `symbols`. Without `has_words`, it is a whole text.

    The `i`th character is token `2i + 1` at the start of a word, and `2i + 2` elsewhere. A model
    reads `max_words` words of a text, and `max_word_length` characters of each. With
    `lone_symbols`, each symbol is a word, so spaces around punctuation make no difference.
    """

    letters: str
    symbols: str
    has_words: bool = True
    max_words: int = 256
    max_word_length: int = 100
    lone_symbols: bool = False

    @classmethod
    def of(cls, characters: Iterable[str], **settings: Any) -> Self:
        found = {*_USUAL, _UNKNOWN, *characters} - {*_SPACES, "\0"}
        letters = {c for c in found if unicodedata.category(c)[0] in "LMN"}
        if settings.get("lone_symbols"):
            letters = {c for c in letters if not WITHOUT_SPACES.match(c)}
        return cls("".join(sorted(letters)), "".join(sorted(found - letters)), **settings)

    @cached_property
    def _characters(self) -> str:
        return f" {self.letters}{self.symbols}"

    @cached_property
    def _tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each code point's inner token, and each token's kind and code point."""
        points = code_points(self._characters)
        tokens = np.full(points.max() + 2, 2 * self._characters.index(_UNKNOWN) + 2, np.int32)
        tokens[points], tokens[code_points(_SPACES)] = 2 * np.arange(len(points)) + 2, 2
        sizes = [3, 2 * len(self.letters), 2 * len(self.symbols)]
        kinds = np.array([_SPACE, _LETTER, _SYMBOL], np.int8).repeat(sizes)
        return tokens, kinds, np.append(np.int32(0), points.repeat(2))

    def tokenizer(self) -> PreTrainedTokenizerFast:
        """Return the stock tokenizer that gives these tokens: a BPE without merges."""

        def any_of(characters: str, opening: str = "[") -> str:
            return opening + "".join(f"\\x{{{ord(c):x}}}" for c in characters) + "]"

        tokens = [_PAD, *(prefix + c for c in self._characters for prefix in ("", "##"))]
        vocabulary = {token: i for i, token in enumerate(tokens)}
        backend = Tokenizer(models.BPE(vocabulary, [], continuing_subword_prefix="##"))
        backend.normalizer = normalizers.Sequence(
            [
                normalizers.NFC(),
                normalizers.Replace(Regex(any_of(_SPACES)), " "),
                normalizers.Replace(Regex(any_of(self._characters, "[^")), _UNKNOWN),
            ]
        )
        if self.has_words:
            symbols = any_of(self.symbols) + ("" if self.lone_symbols else "+")
            word = Regex(f"{any_of(self.letters)}+|{symbols}")
            backend.pre_tokenizer = pre_tokenizers.Split(word, "removed", invert=True)
        backend.decoder = decoders.WordPiece(cleanup=False)
        return PreTrainedTokenizerFast(
            tokenizer_object=backend,
            pad_token=_PAD,
            split_special_tokens=True,  # a text that spells it out is still text
            model_input_names=["input_ids", "attention_mask"],
        )

    def encode(self, texts: Sequence[str]) -> list[dict[str, Any]]:
        """Return documents with the tokens that a model reads.

        They are the stock tokenizer's, which would take longer than a training step.
        """
        tokens, bounds = self.encode_end_to_end(texts)
        return [{"input_ids": tokens[a:b]} for a, b in pairwise(bounds.tolist())]

    def encode_end_to_end(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the same tokens in one array, and the texts' bounds in it."""
        composed = (unicodedata.normalize("NFC", text) for text in texts)
        parts = [self._encode(batch) for batch in batched(composed, len, _CHARACTERS_AT_ONCE)]
        tokens, lengths = map(np.concatenate, zip(*parts or [self._encode([])], strict=True))
        return tokens, np.append(0, lengths.cumsum())

    def _encode(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        table, kind_of, _ = self._tables
        if not self.has_words:
            texts = [text[: self.max_word_length] for text in texts]
        tokens = table.take(code_points(" ".join(["", *texts, ""])), mode="clip")
        bounds = np.cumsum([1, *(len(text) + 1 for text in texts)])
        if not self.has_words:
            tokens[bounds[:-1]] -= 1
            return np.delete(tokens, bounds - 1), np.diff(bounds) - 1
        kinds = kind_of.take(tokens)
        is_change = kinds[1:] != kinds[:-1]
        if self.lone_symbols:
            is_change |= kinds[1:] == _SYMBOL
        changes = np.flatnonzero(is_change) + 1
        is_word = kinds[changes[:-1]] != _SPACE
        starts, ends = changes[:-1][is_word], changes[1:][is_word]
        tokens[starts] -= 1
        kept, new_bounds = self._cut(starts, ends, bounds)
        return tokens.take(kept), np.diff(new_bounds)

    def _cut(
        self, starts: np.ndarray, ends: np.ndarray, bounds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the places of the characters that are read, and the documents' new bounds."""
        firsts = np.searchsorted(starts, bounds)
        counts = np.minimum(np.diff(firsts), self.max_words)
        words = ranges(firsts[:-1], counts)
        lengths = np.minimum(ends - starts, self.max_word_length)[words]
        new_bounds = np.append(0, lengths.cumsum())[np.append(0, counts.cumsum())]
        return ranges(starts[words], lengths), new_bounds

    def spell(self, documents: Sequence[np.ndarray]) -> list[list[str]]:
        """Return each document's words, from its tokens."""
        tokens = np.concatenate(documents).astype(np.int64, copy=False)
        if not self.has_words:
            text = text_of(self._tables[2].take(tokens))
            bounds = accumulate(map(len, documents), initial=0)
            return [[text[a : min(b, a + self.max_word_length)]] for a, b in pairwise(bounds)]
        starts = np.flatnonzero(tokens & 1)
        points = np.insert(self._tables[2].take(tokens), starts, 0)
        words = text_of(points).split("\0")[1:]
        if len(words) and np.diff(starts, append=len(tokens)).max() > self.max_word_length:
            words = [word[: self.max_word_length] for word in words]
        firsts = np.searchsorted(starts, np.cumsum([0, *map(len, documents)])).tolist()
        return [words[a : min(b, a + self.max_words)] for a, b in pairwise(firsts)]


def count_characters(texts: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    rest = iter(texts)
    while batch := list(islice(rest, 1000)):
        found = np.bincount(code_points(unicodedata.normalize("NFC", " ".join(batch))))
        counts.update({chr(point): int(found[point]) for point in np.flatnonzero(found)})
    return counts


def common_characters(found: Counter[str], *, cased: bool = False) -> str:
    """Return the characters that occur often enough to learn something of."""
    counts: Counter[str] = Counter()
    for character, count in found.items():
        counts[" " if character in _SPACES else character if cased else character.lower()[0]] += (
            count
        )
    del counts["\0"]
    rarest = counts.total() / 50_000
    return "".join(sorted(c for c, n in counts.most_common(_MOST_CHARACTERS) if n > rarest))
