"""The multitask experiment as `training.run` sees it: one candidate for each n."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedModel

from mtl_subphrase.data.corpus import class_names, class_sizes, is_multi_label
from mtl_subphrase.errors import UserError
from mtl_subphrase.evaluation.metrics import AVERAGES, class_scores, span_f1
from mtl_subphrase.evaluation.mistakes import most_confident_mistakes, most_confused
from mtl_subphrase.evaluation.thresholds import choose_thresholds
from mtl_subphrase.inference.decoding import Decoder
from mtl_subphrase.inference.explain import Explainer
from mtl_subphrase.inference.predictions import Predictions
from mtl_subphrase.layers.losses import IGNORE, cross_entropy, sigmoid_bce
from mtl_subphrase.models.collator import Document
from mtl_subphrase.models.multitask import MultitaskModel
from mtl_subphrase.models.noisy import with_typos
from mtl_subphrase.models.own_config import as_own
from mtl_subphrase.models.packing import longest_input
from mtl_subphrase.models.restoring_tokenizer import RestoringTokenizer
from mtl_subphrase.models.windows import DocumentEncoder
from mtl_subphrase.noise.protocols import Conditions
from mtl_subphrase.phrases.lexicon import Lexicon
from mtl_subphrase.phrases.miner import mine_lexicons
from mtl_subphrase.pretrained import load_config, load_tokenizer, load_with_new_heads
from mtl_subphrase.training.batches import FreshDocuments, TrainingDocuments

# All windows of a document are in one pass. Prediction has no such limit.
MAX_TRAINING_TOKENS = 32_768

_NUM_EXAMPLES, _NUM_CONFUSIONS, _NUM_MISTAKES = 5, 10, 15
_QUOTED_CHARACTERS = 1000


class Task:
    """What all candidates share: the corpus, tokenized once, and the encoder."""

    def __init__(
        self,
        conditions: Conditions,
        model_name: str,
        max_length: int,
        settings: dict[str, Any],
        *,
        restore_typos: bool,
    ) -> None:
        self.conditions, self.model_name, self.settings = conditions, model_name, settings
        self.corpus = corpus = conditions.corpus
        self.classes = class_names(corpus["train"])
        self.class_ids = {name: i for i, name in enumerate(self.classes)}
        self.is_multi_label = is_multi_label(corpus["train"])
        self.config = load_config(model_name)
        self.tokenizer = load_tokenizer(model_name)
        shortest = self.tokenizer.num_special_tokens_to_add() + 1
        longest = longest_input(self.config, self.tokenizer.model_max_length)
        if not shortest <= max_length <= longest:
            raise UserError(f"--max_length must be from {shortest} to {longest} for this model.")
        self.tokenizer.model_max_length = max_length  # where `truncation=True` will cut
        reader = self.tokenizer
        if restore_typos:
            reader = RestoringTokenizer.learn(self.tokenizer, corpus["train"]["text"][:])
            self.config = as_own(self.config)
        self.encoder = DocumentEncoder(reader, max_length, settings["max_windows"])
        self.documents = cache(self._encode)

    def _encode(self, split: str) -> list[dict[str, Any]]:
        """Return a split's documents before any noise."""
        rows = self.corpus[split]
        documents = self.encoder.encode(rows["text"], offsets=split in self.conditions.noise)
        for document, label in zip(documents, rows["label"][:], strict=True):
            document["labels"] = self._target(label)
        return documents

    def _target(self, label: str | list[str]) -> int | np.ndarray:
        if isinstance(label, str):
            return self.class_ids.get(label, IGNORE)
        target = np.zeros(len(self.classes), dtype=np.int8)
        target[[self.class_ids[name] for name in label if name in self.class_ids]] = 1
        return target

    def targets(self, split: str) -> np.ndarray:
        return np.array([document["labels"] for document in self.documents(split)], dtype=np.int64)

    def priors(self) -> np.ndarray:
        train = self.corpus["train"]
        sizes = class_sizes(train)
        return (np.array([sizes[name] for name in self.classes]) + 0.5) / (len(train) + 1)

    def candidates(self, sizes: list[int], purity: float | None) -> list["Candidate"]:
        longest = max(self.documents("train"), key=lambda document: len(document["input_ids"]))
        if len(longest["input_ids"]) > MAX_TRAINING_TOKENS and len(longest["windows"]) > 1:
            windows = max(1, MAX_TRAINING_TOKENS // self.tokenizer.model_max_length)
            raise UserError(
                f"A training document has {len(longest['input_ids']):,} tokens; the limit is "
                f"{MAX_TRAINING_TOKENS:,}. Add --max_windows {windows} to read that much of it."
            )
        train = self.corpus["train"]
        lexicons = mine_lexicons(
            train["text"], train["label"][:], self.tokenizer, sizes, purity=purity
        )
        return [Candidate(self, n, lexicon) for n, lexicon in lexicons.items()]

    def decoder_for(self, validation: Predictions) -> Decoder:
        if not self.is_multi_label:
            return Decoder(self.classes)
        probabilities = Decoder(self.classes, thresholds=[]).probabilities(validation.logits)
        return Decoder(self.classes, choose_thresholds(probabilities, self.targets("validation")))

    def scores(self, split: str, predictions: Predictions, decoder: Decoder) -> dict[str, Any]:
        predicted, _ = decoder.decide(predictions.logits)
        # Of the class head alone, so that it compares across n and across losses.
        summed = sigmoid_bce if self.is_multi_label else cross_entropy
        loss = summed(torch.from_numpy(predictions.logits), torch.from_numpy(self.targets(split)))
        scores = class_scores(predicted, self.corpus[split]["label"][:])
        return {**scores, "loss": loss.item() / len(predicted)}


@dataclass
class Candidate:
    task: Task
    n: int
    lexicon: Lexicon

    def new_model(self) -> MultitaskModel:
        task, config = self.task, copy.deepcopy(self.task.config)
        config.id2label, config.label2id = dict(enumerate(task.classes)), task.class_ids
        config.problem_type = (
            "multi_label_classification" if task.is_multi_label else "single_label_classification"
        )
        config.multitask = {
            **task.settings,
            "num_tags": len(self.lexicon.tag_names) if self.n else 0,
        }
        model = load_with_new_heads(MultitaskModel, task.model_name, config=config)
        if task.is_multi_label:
            model.start_from_priors(torch.from_numpy(task.priors()))
        return model

    def load_model(self, checkpoint: Path) -> MultitaskModel:
        return MultitaskModel.from_pretrained(checkpoint)

    def training_documents(self) -> TrainingDocuments:
        documents = self._clean_documents("train")
        if "train" not in self.task.conditions.noise:
            return documents

        def draw(rows: list[int], epoch: int) -> list[Document]:
            typed = self.task.conditions.typed("train", rows, epoch)
            return with_typos([documents[row] for row in rows], typed, self.task.encoder)

        return FreshDocuments(len(documents), draw)

    def documents(self, split: str) -> Sequence[Document]:
        documents = self._clean_documents(split)
        if split not in self.task.conditions.noise:
            return documents
        typed = self.task.conditions.typed(split, range(len(documents)))
        return with_typos(documents, typed, self.task.encoder)

    def _clean_documents(self, split: str) -> Sequence[Document]:
        documents, tags = self.task.documents(split), self.task.encoder.tags
        if not self.n:
            return documents
        return [{**each, "tags": tags(each["input_ids"], self.lexicon)} for each in documents]

    def validation_scores(self, predictions: Predictions) -> dict[str, float]:
        scores = self.task.scores("validation", predictions, self.task.decoder_for(predictions))
        return {name: scores[name] for name in (*AVERAGES, "loss")}

    def calibrate(self, model: PreTrainedModel, predictions: Predictions) -> None:
        self.decoder = self.task.decoder_for(predictions)
        model.config.multitask["thresholds"] = self.decoder.thresholds

    def report(self, split: str, predictions: Predictions) -> dict[str, Any]:
        report = self.task.scores(split, predictions, self.decoder)
        if self.n:
            report["tagging"] = self._tagging_scores(split, predictions)
        if split == "test":
            report |= self._test_cases(predictions)
        elif self.decoder.thresholds is not None:
            report["thresholds"] = dict(
                zip(self.task.classes, self.decoder.thresholds, strict=True)
            )
        return report

    def _tagging_scores(self, split: str, predictions: Predictions) -> dict[str, Any]:
        names = np.array(self.lexicon.tag_names, dtype=object)
        predicted, true = [], []
        for document, tags in zip(self.documents(split), predictions.tags, strict=True):
            is_tagged = document["tags"] != IGNORE
            predicted.append(names[tags[is_tagged]].tolist())
            true.append(names[document["tags"][is_tagged]].tolist())
        return span_f1(predicted, true)

    def _test_cases(self, predictions: Predictions) -> dict[str, Any]:
        test, classes = self.task.corpus["test"], self.task.classes
        true, (predicted, scores) = test["label"][:], self.decoder.decide(predictions.logits)

        explainer = Explainer(self.task.encoder, self.lexicon)

        def text_of(row: int) -> str:
            return self.task.conditions.typed("test", [row])[0].text

        def case(row: int, characters: int) -> dict[str, Any]:
            text = text_of(row)
            return {"text": text[:characters], "label": true[row], "prediction": predicted[row]}

        def mistake(row: int, confidence: float) -> dict[str, Any]:
            text = text_of(row)
            found = explainer([text], predictions.tags[row]) if self.n else []
            return {
                **case(row, _QUOTED_CHARACTERS),
                "is_cut": len(text) > _QUOTED_CHARACTERS,
                "confidence": confidence,
                "phrases": [asdict(each) for each in found if each.end <= _QUOTED_CHARACTERS],
            }

        spread = np.linspace(0, len(test) - 1, min(_NUM_EXAMPLES, len(test)), dtype=int).tolist()
        probabilities = self.decoder.probabilities(predictions.logits)
        worst = most_confident_mistakes(predicted, true, probabilities, classes, _NUM_MISTAKES)
        return {
            "examples": [{**case(row, 200), "score": scores[row]} for row in spread],
            "confusions": most_confused(predicted, true, _NUM_CONFUSIONS),
            "mistakes": [mistake(*pair) for pair in worst],
        }

    def save_companions(self, folder: Path) -> None:
        self.task.encoder.tokenizer.save_pretrained(folder)
        if self.n:
            self.lexicon.save(folder)
