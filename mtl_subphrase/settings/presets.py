"""The papers' networks as rows of sizes."""

from dataclasses import dataclass
from typing import Any

type Part = dict[str, Any]  # a `type`, and the keywords of its class


@dataclass(frozen=True, kw_only=True)
class Preset:
    """A network. It reads pretrained `vectors` of that kind or a `table`, an `embedder`, or both.

    `max_length` counts words or, where the whole text is read as one word, characters.
    """

    embedder: Part | None = None
    vectors: str | None = None
    table: Part | None = None
    context: Part | None = None
    pooler: str = "last"
    has_words: bool = True
    max_length: int = 256
    learning_rate: float = 2e-3
    epochs: int = 10


def _char_cnn(kernel: int, stride: int = 1) -> Part:
    sizes = {"character_width": 64, "width": 256, "kernel": kernel, "stride": stride}
    return {"type": "char_cnn", **sizes}


def _gru(width: int) -> Part:
    return {"type": "gru", "width": width}


PRESETS = {
    "charcnn": Preset(embedder=_char_cnn(15, stride=2), has_words=False, max_length=512),
    "fasttext-gru": Preset(vectors="fasttext", context=_gru(256), learning_rate=3e-3, epochs=6),
    "charcnn-wordrnn": Preset(embedder=_char_cnn(5), context=_gru(128)),
    "charcnn-wordrnn-attention": Preset(
        embedder=_char_cnn(5), context=_gru(128), pooler="attention"
    ),
    "rove-gru": Preset(vectors="rove", context=_gru(256), learning_rate=3e-3, epochs=6),
    "elmo-gru": Preset(vectors="elmo", context=_gru(256), learning_rate=3e-3, epochs=6),
}


_WORDS: dict[str, dict[str, Any]] = {
    "learned": {"table": {"type": "word_table", "width": 300, "frozen": False}},
    "random": {"table": {"type": "word_table", "width": 300, "frozen": True}},
    "word2vec": {"vectors": "word2vec"},
    "fasttext": {"vectors": "fasttext"},
}
_SPELLING = {
    "-char": {"type": "char_cnn", "character_width": 25, "width": 25, "kernel": 5},
    "": None,
}
_CONTEXTS = {
    "bilstm": {"type": "bilstm", "cells": 128, "layers": 2, "dropout": 0.5},
    "cnn": {"type": "cnn", "width": 256, "kernel": 7, "layers": 2, "dropout": 0.5},
}
TAGGER_PRESETS = {
    f"{words}{char}-{name}": Preset(
        **source, embedder=embedder, context=context, learning_rate=5e-3, epochs=5
    )
    for words, source in _WORDS.items()
    for char, embedder in _SPELLING.items()
    for name, context in _CONTEXTS.items()
}


@dataclass(frozen=True, kw_only=True)
class VectorPreset:
    """Word vectors to pretrain. `full` has the published sizes, and `budget` is words to read."""

    full: dict[str, Any]
    small: dict[str, Any]
    budget: int
    window: int
    learning_rate: float


def _filters(*counts: int) -> list[list[int]]:
    return [[kernel, count] for kernel, count in enumerate(counts, 1)]


VECTOR_PRESETS = {
    "fasttext": VectorPreset(
        full={"vector_size": 300, "bucket": 2_000_000, "min_count": 5},
        small={"vector_size": 100, "bucket": 100_000, "min_count": 2},
        budget=3_000_000,
        window=5,
        learning_rate=0.05,
    ),
    "word2vec": VectorPreset(
        full={"vector_size": 300, "min_count": 5},
        small={"vector_size": 100, "min_count": 2},
        budget=3_000_000,
        window=5,
        learning_rate=0.025,
    ),
    "rove": VectorPreset(
        full={"width": 300, "hidden_width": 256},
        small={"width": 128, "hidden_width": 128},
        budget=600_000,
        window=32,
        learning_rate=2e-3,
    ),
    "elmo": VectorPreset(
        full={
            "state_width": 512,
            "cells": 4096,
            "filters": _filters(32, 32, 64, 128, 256, 512, 1024),
            "highways": 2,
            "vocabulary": 50_000,
        },
        small={
            "state_width": 64,
            "cells": 128,
            "filters": _filters(16, 32, 48, 64, 96),
            "highways": 1,
            "vocabulary": 2000,
        },
        budget=800_000,
        window=64,
        learning_rate=3e-3,
    ),
}
