"""The multitask experiment as `training.run` sees it: one candidate for each n."""

import copy
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mtl_subphrase.errors import UserError
from mtl_subphrase.evaluation.metrics import span_f1
from mtl_subphrase.experiments.adjustment import Adjustment
from mtl_subphrase.experiments.classes import Classes, Merit
from mtl_subphrase.experiments.classification import ClassifierCandidate
from mtl_subphrase.experiments.preparation import prepare_encoder
from mtl_subphrase.inference.explain import Evidence, Explainer
from mtl_subphrase.inference.predictions import Predictions
from mtl_subphrase.layers.losses import IGNORE
from mtl_subphrase.models.collator import Document
from mtl_subphrase.models.linear import MOST_WEIGHTS, fit_branch
from mtl_subphrase.models.multitask import MultitaskModel
from mtl_subphrase.models.noisy import with_typos
from mtl_subphrase.models.own_config import as_own
from mtl_subphrase.models.whole_texts import ANY_LENGTH
from mtl_subphrase.models.windows import DocumentEncoder
from mtl_subphrase.noise.protocols import Conditions
from mtl_subphrase.phrases.lexicon import Lexicon
from mtl_subphrase.phrases.miner import mine_lexicons
from mtl_subphrase.phrases.tokens import tokenize
from mtl_subphrase.pretrained import load_tokenizer, load_with_new_heads
from mtl_subphrase.settings.methods import EncoderArguments
from mtl_subphrase.training.batches import FreshDocuments, TrainingDocuments

# All windows of a document are in one pass. Prediction has no such limit.
MAX_TRAINING_TOKENS = 32_768


class Task:
    """What all candidates share: the corpus, tokenized once, and the encoder."""

    def __init__(
        self,
        conditions: Conditions,
        encoder: EncoderArguments,
        settings: dict[str, Any],
        *,
        lexical_branch: bool,
        restore_typos: bool,
    ) -> None:
        model_name, max_length = encoder.model_name_or_path, encoder.max_length
        self.lexical_branch, self.prior_adjustments = lexical_branch, encoder.prior_adjustments
        self.conditions, self.model_name, self.settings = conditions, model_name, settings
        self.corpus = corpus = conditions.corpus
        self.classes = Classes(conditions)
        texts = corpus["train"]["text"][:] if restore_typos else None
        self.config, reader = prepare_encoder(model_name, max_length, texts)
        self.config = as_own(self.config) if lexical_branch else self.config
        # Phrases are mined from the texts as they are.
        self.tokenizer = load_tokenizer(model_name) if restore_typos else reader
        self.encoder = DocumentEncoder(reader, max_length, settings["max_windows"])
        self.documents = cache(self._encode)

    def _encode(self, split: str) -> list[dict[str, Any]]:
        """Return a split's documents before any noise."""
        rows = self.corpus[split]
        documents = self.encoder.encode(rows["text"], offsets=split in self.conditions.noise)
        for document, target in zip(documents, self.classes.targets(split), strict=True):
            document["labels"] = target
        return documents

    def candidates(self, sizes: list[int], purity: float | None) -> list[Candidate]:
        longest = max(self.documents("train"), key=lambda document: len(document["input_ids"]))
        if len(longest["input_ids"]) > MAX_TRAINING_TOKENS and len(longest["windows"]) > 1:
            windows = max(1, MAX_TRAINING_TOKENS // self.encoder.tokenizer.model_max_length)
            raise UserError(
                f"A training document has {len(longest['input_ids']):,} tokens; the limit is "
                f"{MAX_TRAINING_TOKENS:,}. Add --max_windows {windows} to read that much of it."
            )
        train = self.corpus["train"]
        lexicons = mine_lexicons(
            train["text"], train["label"][:], self.tokenizer, sizes, purity=purity
        )
        return [Candidate(self, n, lexicon) for n, lexicon in lexicons.items()]


class Candidate(ClassifierCandidate):
    def __init__(self, task: Task, n: int, lexicon: Lexicon) -> None:
        super().__init__(task.conditions, task.classes, task.prior_adjustments)
        self.task, self.n, self.lexicon = task, n, lexicon
        self.name = f"n={n}"
        self._clean_documents = cache(self._tagged)

    def describe(self) -> dict[str, Any]:
        return {"n": self.n}

    def new_model(self) -> MultitaskModel:
        task, config = self.task, copy.deepcopy(self.task.config)
        self.classes.label(config)
        config.multitask = {
            **task.settings,
            "num_tags": len(self.lexicon.tag_names) if self.n else 0,
        }
        model = load_with_new_heads(MultitaskModel, task.model_name, config=config)
        self.classes.start_from_priors(model)
        if self.n:
            tags = [document["tags"] for document in self._clean_documents("train")]
            model.start_tagger_from(torch.from_numpy(np.concatenate(tags)))
        return model

    def load_model(self, checkpoint: Path) -> MultitaskModel:
        return MultitaskModel.from_pretrained(checkpoint)

    def training_documents(self) -> TrainingDocuments:
        documents = self._clean_documents("train")
        if "train" not in self.conditions.noise:
            return documents

        def draw(rows: list[int], epoch: int) -> list[Document]:
            typed = self.conditions.typed("train", rows, epoch)
            return with_typos([documents[row] for row in rows], typed, self.task.encoder)

        return FreshDocuments(len(documents), draw)

    def documents(self, split: str) -> Sequence[Document]:
        documents = self._clean_documents(split)
        if split not in self.conditions.noise:
            return documents
        typed = self.conditions.typed(split, range(len(documents)))
        return with_typos(documents, typed, self.task.encoder)

    def _tagged(self, split: str) -> Sequence[Document]:
        documents, tags = self.task.documents(split), self.task.encoder.tags
        if not self.n:
            return documents
        return [{**each, "tags": tags(each["input_ids"], self.lexicon)} for each in documents]

    def finish(
        self, model: Any, predictions: Mapping[str, Predictions], merit: Merit
    ) -> dict[str, Any]:
        results = super().finish(model, predictions, merit)
        for split in predictions if self.n else ():
            results[split]["tagging"] = self._tagging_scores(split, predictions[split])
        return results

    def lexical_logits(self, model: Any) -> dict[str, np.ndarray]:
        if not self.task.lexical_branch:
            return {}
        tokenizer = self.task.encoder.tokenizer

        def whole(split: str) -> list[np.ndarray]:
            texts = self.conditions.texts(split, range(len(self.task.corpus[split])))
            return list(tokenize(texts, tokenizer, None))

        most = MOST_WEIGHTS // len(self.classes.names) ** 2
        groups = (self.lexicon.shared, *self.lexicon.classes.values())
        phrases = [phrase for group in groups for phrase in list(group)[:most]]
        # Apart: beside an encoder that knows the training texts by heart, it would learn little.
        model.lexical = fit_branch(
            whole("train"), self.classes.targets("train"), phrases, tokenizer.all_special_ids
        )
        model.config.multitask["lexical_features"] = len(model.lexical.keys)
        model.config.window = self.task.encoder.describe()
        return {split: model.lexical(whole(split)).numpy() for split in ("validation", "test")}

    def adjust(self, model: Any, chosen: Adjustment, thresholds: Sequence[float] | None) -> None:
        super().adjust(model, chosen, thresholds)
        model.config.multitask["thresholds"] = thresholds
        if model.lexical is not None:
            model.lexical.weight *= chosen.lexical_weight
            model.lexical.bias *= chosen.lexical_weight

    def _tagging_scores(self, split: str, predictions: Predictions) -> dict[str, Any]:
        names = np.array(self.lexicon.tag_names, dtype=object)
        predicted, true = [], []
        for document, tags in zip(self.documents(split), predictions.tags, strict=True):
            is_tagged = document["tags"] != IGNORE
            predicted.append(names[tags[is_tagged]].tolist())
            true.append(names[document["tags"][is_tagged]].tolist())
        return span_f1(predicted, true)

    def evidence(self, text: str, tags: np.ndarray) -> list[Evidence]:
        return self._explainer([text], tags) if self.n else []

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.task.encoder, self.lexicon)

    def save_companions(self, folder: Path) -> None:
        if self.task.lexical_branch:
            self.task.encoder.tokenizer.model_max_length = ANY_LENGTH
        self.task.encoder.tokenizer.save_pretrained(folder)
        if self.n:
            self.lexicon.save(folder)
