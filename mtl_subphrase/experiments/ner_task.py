"""A tagger as `training.run` sees it."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset, DatasetDict
from transformers import PreTrainedConfig, PreTrainedModel

from mtl_subphrase.data.corpus import class_names
from mtl_subphrase.data.splits import texts_of
from mtl_subphrase.data.tags import tag_names, tags_of
from mtl_subphrase.errors import UserError
from mtl_subphrase.evaluation.entity_cases import entity_cases
from mtl_subphrase.evaluation.metrics import entity_scores
from mtl_subphrase.experiments.preparation import prepare_encoder
from mtl_subphrase.inference.entities import find_spans
from mtl_subphrase.inference.predictions import Predictions
from mtl_subphrase.layers.losses import IGNORE, cross_entropy
from mtl_subphrase.models.collator import Document
from mtl_subphrase.models.composition import compose, tagger_config_for
from mtl_subphrase.models.sentences import (
    Sentence,
    SentenceEncoder,
    SpellingEncoder,
    natural_spacing,
    targets,
)
from mtl_subphrase.models.transformer_tagger import TransformerTagger
from mtl_subphrase.models.vectors.embedder import Pretrained
from mtl_subphrase.names import AVERAGES
from mtl_subphrase.noise.protocols import Conditions
from mtl_subphrase.pretrained import load_with_new_heads
from mtl_subphrase.training.batches import FreshDocuments, TrainingDocuments

# A file without sentence breaks would otherwise be one step, and would not fit in memory.
_WORDS_IN_A_TRAINING_ROW = 200
_MOST_TYPES_FOR_A_CRF = 200  # its cost grows with their square


class TaggerCandidate(ABC):
    """The part of a `training.run.Candidate` that does not depend on its model."""

    name: str

    def __init__(self, conditions: Conditions) -> None:
        train = conditions.corpus["train"]
        corpus = DatasetDict({**conditions.corpus, "train": _in_short_rows(train)})
        self.conditions = replace(conditions, corpus=corpus)
        self.names = tag_names(class_names(train))
        self.ids = {name: i for i, name in enumerate(self.names)}
        self._tags = cache(lambda split: corpus[split].data["tags"].to_pylist())
        self._split = cache(lambda split: self._draw(split, range(len(corpus[split]))))

    @abstractmethod
    def new_model(self) -> PreTrainedModel: ...

    @abstractmethod
    def load_model(self, checkpoint: Path) -> PreTrainedModel: ...

    @abstractmethod
    def save_companions(self, folder: Path) -> None: ...

    @abstractmethod
    def _encode(self, sentences: Sequence[Sentence], as_raw: Sequence[bool] | None) -> list[Any]:
        """Return documents with `owners`. In training, some are spaced `as_raw` text is."""

    def describe(self) -> dict[str, Any]:
        return {"task": "tagging"}

    def _label(self, config: PreTrainedConfig) -> None:
        config.id2label, config.label2id = dict(enumerate(self.names)), self.ids
        config.problem_type = None

    def training_documents(self) -> TrainingDocuments:
        if "train" not in self.conditions.noise:
            return self.documents("train")
        size = len(self.conditions.corpus["train"])
        return FreshDocuments(size, lambda rows, epoch: self._draw("train", rows, epoch))

    def documents(self, split: str) -> Sequence[Document]:
        return self._split(split)

    def _draw(self, split: str, rows: Sequence[int], epoch: int = 0) -> list[dict[str, Any]]:
        as_raw = [(row + epoch) % 3 == 0 for row in rows] if split == "train" else None
        documents = self._encode(self.conditions.tokens(split, rows, epoch), as_raw)
        for document, row in zip(documents, rows, strict=True):
            ids = np.array([self.ids.get(tag, 0) for tag in self._tags(split)[row]])
            document["tags"] = targets(document["owners"], ids)
        return documents

    def _predicted(self, split: str, predictions: Predictions) -> list[list[str]]:
        rows = zip(predictions.tags, self.documents(split), self._tags(split), strict=True)
        return [
            tags_of(find_spans(logits, document["owners"], self.names), len(true))
            for logits, document, true in rows
        ]

    def _scores(self, split: str, predictions: Predictions) -> dict[str, Any]:
        true = np.concatenate([document["tags"] for document in self.documents(split)])
        logits = torch.from_numpy(np.concatenate(predictions.tags))
        loss = cross_entropy(logits, torch.from_numpy(true).long()).item()
        scores = entity_scores(self._predicted(split, predictions), self._tags(split))
        return {**scores, "loss": loss / max(1, int((true != IGNORE).sum()))}

    def validation_scores(self, predictions: Predictions) -> dict[str, float]:
        scores = self._scores("validation", predictions)
        return {name: scores[name] for name in (*AVERAGES, "loss")}

    def finish(
        self, model: Any, predictions: Mapping[str, Predictions], merit: Any
    ) -> dict[str, Any]:
        results = {split: self._scores(split, own) for split, own in predictions.items()}
        predicted = self._predicted("test", predictions["test"])
        results["test"] |= entity_cases(
            self.conditions.tokens("test"), predicted, self._tags("test")
        )
        return results

    def baseline(self, merit: Any) -> dict[str, Any]:
        return {}

    def callbacks(self) -> list[Any]:
        return []


class PresetCandidate(TaggerCandidate):
    def __init__(
        self, conditions: Conditions, preset: str, vectors: Pretrained | None, origin: Any
    ) -> None:
        super().__init__(conditions)
        if (types := len(self.names) // 2) > _MOST_TYPES_FOR_A_CRF:
            raise UserError(
                f"The data has {types:,} entity types, and a preset takes {_MOST_TYPES_FOR_A_CRF}. "
                "Check --label_column, or train an encoder."
            )
        self.name, self.vectors = preset, vectors
        texts = list(texts_of(conditions.corpus["train"]))
        self.config, self.vocabulary = tagger_config_for(preset, texts, vectors)
        self.config.data = origin
        self._label(self.config)
        self.alphabet = self.config.read_alphabet()

    def describe(self) -> dict[str, Any]:
        vectors = self.vectors and self.vectors.describe()
        return {**super().describe(), "preset": self.name, "vectors": vectors}

    def _encode(self, sentences: Sequence[Sentence], as_raw: Sequence[bool] | None) -> list[Any]:
        encoder = SpellingEncoder(self.alphabet)
        # A CRF learns from whole rows.
        return (replace(encoder, room=None) if as_raw else encoder).encode_words(sentences)

    def new_model(self) -> PreTrainedModel:
        return compose(self.config, self.vectors, self.vocabulary).for_checkpoints()

    def load_model(self, checkpoint: Path) -> PreTrainedModel:
        return compose(self.config, self.vectors, self.vocabulary).load_checkpoint(checkpoint)

    def save_companions(self, folder: Path) -> None:
        self.alphabet.tokenizer().save_pretrained(folder)


class TransformerCandidate(TaggerCandidate):
    def __init__(
        self,
        conditions: Conditions,
        model_name: str,
        max_length: int,
        restore_typos: bool,
        settings: dict[str, Any],
    ) -> None:
        super().__init__(conditions)
        self.name, self.model_name = Path(model_name).name, model_name
        texts = list(texts_of(conditions.corpus["train"])) if restore_typos else None
        # With a space before it, RoBERTa's first word is spelt like the others.
        self.config, tokenizer = prepare_encoder(
            model_name, max_length, texts, add_prefix_space=True
        )
        self.config.tagger = settings
        self._label(self.config)
        self.encoder = SentenceEncoder(tokenizer, max_length)

    def _encode(self, sentences: Sequence[Sentence], as_raw: Sequence[bool] | None) -> list[Any]:
        # RoBERTa has other tokens for punctuation without a space, and must learn those too.
        glued = [
            natural_spacing(words) if as_raw and as_raw[i] else [False] * len(words)
            for i, words in enumerate(sentences)
        ]
        return self.encoder.encode_words(sentences, glued)

    def new_model(self) -> PreTrainedModel:
        config = copy.deepcopy(self.config)
        return load_with_new_heads(TransformerTagger, self.model_name, config=config)

    def load_model(self, checkpoint: Path) -> PreTrainedModel:
        return TransformerTagger.from_pretrained(checkpoint)

    def save_companions(self, folder: Path) -> None:
        self.encoder.tokenizer.save_pretrained(folder)


def _in_short_rows(rows: Dataset) -> Dataset:
    short: dict[str, list[list[str]]] = {"tokens": [], "tags": []}
    for words, tags in zip(*(rows.data[name].to_pylist() for name in short), strict=True):
        for part in _stretches(tags):
            short["tokens"].append(words[part])
            short["tags"].append(tags[part])
    return Dataset.from_dict(short)


def _stretches(tags: list[str]) -> Iterator[slice]:
    """Cut a long sentence, but never an entity."""
    start = 0
    while start < len(tags):
        end = start + _WORDS_IN_A_TRAINING_ROW
        while end < len(tags) and tags[end].startswith("I-"):
            end += 1
        yield slice(start, end)
        start = end
