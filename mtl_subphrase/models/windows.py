"""From texts to documents: token ids, in one window or several."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerBase

from mtl_subphrase.errors import UserError
from mtl_subphrase.layers.losses import IGNORE
from mtl_subphrase.phrases.lexicon import Lexicon
from mtl_subphrase.phrases.tokens import tokenize


class DocumentEncoder:
    """Cuts a text into at most `max_windows` windows (0 for no limit) of `max_length` tokens.

    A document's `input_ids` are its windows end to end, each between its own special tokens, and
    `windows` are their lengths.
    """

    def __init__(
        self, tokenizer: PreTrainedTokenizerBase, max_length: int = 256, max_windows: int = 1
    ) -> None:
        if max_windows < 0:
            raise UserError("--max_windows is a number of windows, or 0 for the whole text.")
        self.tokenizer = tokenizer
        framed = tokenizer("a", return_special_tokens_mask=True)
        ids, is_text = np.array(framed["input_ids"]), ~np.array(framed["special_tokens_mask"], bool)
        first, last = np.flatnonzero(is_text)[[0, -1]]
        self._before, self._after = ids[:first], ids[last + 1 :]
        self.room = max_length - len(self._before) - len(self._after)
        if self.room < 1:
            raise UserError("--max_length leaves no room for text beside the special tokens.")
        self._limit = self.room * max_windows or None
        self._untagged = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}

    def describe(self) -> dict[str, int]:
        """Return the `window` in the config of a model that cuts whole texts itself."""
        closing = len(self._after)
        return {"length": len(self._before) + self.room + closing, "closing": closing}

    def encode(
        self, texts: Sequence[str], *, offsets: bool = False, whole: bool = False
    ) -> list[dict[str, Any]]:
        """Return each text's `input_ids` and `windows`.

        `offsets` adds the characters that each token spans, with -1 for the special tokens.
        `whole` adds all the text's tokens.
        """
        if offsets and not self.tokenizer.is_fast:
            raise UserError("This needs a tokenizer that gives offsets, and this model's does not.")
        sides = [self._before, self._after]
        if offsets:
            sides = [np.column_stack([side, np.full((len(side), 2), -1)]) for side in sides]
        documents = []
        for tokens in tokenize(
            texts, self.tokenizer, None if whole else self._limit, offsets=offsets
        ):
            rows, lengths = self._frame(tokens[: self._limit], *sides)
            own = {"input_ids": rows[:, 0], "offsets": rows[:, 1:]} if offsets else {}
            own |= {"whole": tokens} if whole else {}
            documents.append({"input_ids": rows, "windows": lengths, **own})
        return documents

    def tags(self, input_ids: np.ndarray, lexicon: Lexicon) -> np.ndarray:
        """Return the tagging head's targets, with -100 for special tokens."""
        ids = input_ids.tolist()
        tags = zip(ids, lexicon.tag(ids), strict=True)
        return np.array([IGNORE if i in self._untagged else tag for i, tag in tags], dtype=np.int16)

    def _parts(self, tokens: np.ndarray) -> list[np.ndarray]:
        # Of equal length, since a last window of a few tokens would have little to go by.
        count = math.ceil(len(tokens) / self.room)
        return np.array_split(tokens, count) if count > 1 else [tokens]

    def _frame(
        self, tokens: np.ndarray, before: np.ndarray, after: np.ndarray
    ) -> tuple[np.ndarray, tuple[int, ...]]:
        parts = self._parts(tokens)
        framed = np.concatenate(
            [a for part in parts for a in (before, part, after)], dtype=np.int32
        )
        return framed, tuple(len(before) + len(part) + len(after) for part in parts)
