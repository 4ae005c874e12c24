"""RoVe's and ELMo's pretraining as `training.run` sees it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from mtl_subphrase.errors import UserError
from mtl_subphrase.inference.predictions import Predictions
from mtl_subphrase.models.alphabet import Alphabet, common_characters, count_characters
from mtl_subphrase.models.collator import Document
from mtl_subphrase.models.pretraining import PretrainingConfig, PretrainingModel

_MOST_HELD_OUT, _TEXTS_AT_ONCE = 500, 1000


class Passages:
    """Whole texts, cut into passages of at most `length` words, with a space after each word."""

    def __init__(self, texts: Sequence[str], length: int) -> None:
        self.counts = count_characters(texts)
        self.alphabet = Alphabet.of(self.counts, max_words=max(map(len, texts)))
        self.texts: list[str] = []
        self.size = 0
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            documents = self.alphabet.encode(texts[start : start + _TEXTS_AT_ONCE])
            for words in self.alphabet.spell([document["input_ids"] for document in documents]):
                self.size += len(words)
                self.texts += (
                    " ".join(words[i : i + length]) for i in range(0, len(words), length)
                )
        if len(self.texts) < 2:
            raise UserError("Vectors need more than one short text to learn from.")

    def shuffled(self, seed: int) -> list[str]:
        """Corpora are often sorted by class or source."""
        return [self.texts[i] for i in np.random.default_rng(seed).permutation(len(self.texts))]


class PretrainingTask:
    def __init__(
        self, kind: str, sizes: dict[str, Any], passages: Passages, seed: int, typo_weight: float
    ) -> None:
        self.name, self.alphabet = kind, passages.alphabet
        texts = passages.shuffled(seed)
        held = min(_MOST_HELD_OUT, max(1, len(texts) // 20))
        self._texts = {"validation": texts[:held], "train": texts[held:]}
        embedder, vocabulary = {"type": kind, **sizes}, []
        if kind == "rove":
            embedder["characters"] = common_characters(passages.counts)
        else:
            self._words = Counter(word for text in texts[held:] for word in text.lower().split(" "))
            common = self._words.most_common(embedder.pop("vocabulary"))
            vocabulary = [word for word, count in common if count > 1]
        self.config = PretrainingConfig(
            alphabet=asdict(self.alphabet),
            embedder=embedder,
            vocabulary=vocabulary,
            typo_weight=typo_weight,
        )

    def new_model(self) -> PretrainingModel:
        model = PretrainingModel(self.config)
        if self.name == "elmo":
            model.start_from_counts(self._words, len(self._texts["train"]))
        return model

    def training_documents(self) -> Sequence[Document]:
        return self.documents("train")

    def documents(self, split: str) -> Sequence[Document]:
        return self.alphabet.encode(self._texts[split])

    def validation_scores(self, predictions: Predictions) -> dict[str, float]:
        return {"loss": float(predictions.logits.mean())}

    def save(self, checkpoint: Path, folder: Path) -> None:
        PretrainingModel.from_pretrained(checkpoint).save_pretrained(folder)
        self.alphabet.tokenizer().save_pretrained(folder)
