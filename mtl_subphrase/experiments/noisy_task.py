"""A preset as `training.run` sees it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from mtl_subphrase.experiments.adjustment import Adjustment
from mtl_subphrase.experiments.classes import Classes
from mtl_subphrase.experiments.classification import ClassifierCandidate
from mtl_subphrase.models.collator import Document
from mtl_subphrase.models.composed import ComposedModel
from mtl_subphrase.models.composition import compose, config_for
from mtl_subphrase.models.vectors.embedder import Pretrained
from mtl_subphrase.noise.protocols import Conditions
from mtl_subphrase.training.batches import FreshDocuments, TrainingDocuments


class NoisyCandidate(ClassifierCandidate):
    def __init__(
        self,
        conditions: Conditions,
        preset: str,
        vectors: Pretrained | None,
        max_length: int | None,
        settings: dict[str, Any],
    ) -> None:
        super().__init__(conditions, Classes(conditions))
        self.name, self.vectors = preset, vectors
        texts = conditions.corpus["train"]["text"][:]
        self.config = config_for(preset, texts, vectors, max_length)
        self.config.update(settings)
        self.classes.label(self.config)
        self.alphabet = self.config.read_alphabet()
        self._split = cache(lambda split: self._encode(split, range(len(conditions.corpus[split]))))

    def describe(self) -> dict[str, Any]:
        return {"preset": self.name, "vectors": self.vectors and self.vectors.describe()}

    def new_model(self) -> ComposedModel:
        model = compose(self.config, self.vectors)
        self.classes.start_from_priors(model)
        return model.for_checkpoints()

    def load_model(self, checkpoint: Path) -> ComposedModel:
        return compose(self.config, self.vectors).load_checkpoint(checkpoint)

    def training_documents(self) -> TrainingDocuments:
        if "train" not in self.conditions.noise:
            return self.documents("train")
        size = len(self.conditions.corpus["train"])
        return FreshDocuments(size, lambda rows, epoch: self._encode("train", rows, epoch))

    def documents(self, split: str) -> Sequence[Document]:
        return self._split(split)

    def _encode(self, split: str, rows: Sequence[int], epoch: int = 0) -> list[dict[str, Any]]:
        needed = None if self.alphabet.has_words else self.alphabet.max_word_length
        documents = self.alphabet.encode(self.conditions.texts(split, rows, epoch, needed))
        for document, target in zip(documents, self.classes.targets(split)[rows], strict=True):
            document["labels"] = target
        return documents

    def adjust(self, model: Any, chosen: Adjustment, thresholds: Sequence[float] | None) -> None:
        super().adjust(model, chosen, thresholds)
        model.config.thresholds = thresholds

    def save_companions(self, folder: Path) -> None:
        self.alphabet.tokenizer().save_pretrained(folder)
