"""Classify documents and tag their class phrases jointly (Kimura, Komamizu and Hatano, 2022)."""

import copy
import logging
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from datasets import DatasetDict

from mtl_subphrase import DEFAULT_ENCODER
from mtl_subphrase.data.corpus import DataArguments, class_names, load_corpus
from mtl_subphrase.errors import UserError
from mtl_subphrase.evaluation.metrics import AVERAGES, class_scores, span_f1
from mtl_subphrase.inference.predictions import Predictions
from mtl_subphrase.layers.losses import IGNORE, cross_entropy
from mtl_subphrase.models.collator import Document
from mtl_subphrase.models.multitask import MultitaskModel
from mtl_subphrase.models.packing import longest_input
from mtl_subphrase.phrases.lexicon import Lexicon
from mtl_subphrase.phrases.miner import check_settings, mine_lexicons, tokenize
from mtl_subphrase.pretrained import load_config, load_tokenizer, load_with_new_heads
from mtl_subphrase.training.arguments import RunArguments, option
from mtl_subphrase.training.run import run

logger = logging.getLogger(__name__)

_NUM_EXAMPLES = 5


@dataclass(kw_only=True)
class MultitaskArguments:
    """The encoder, the phrases and the loss."""

    model_name_or_path: str = option(DEFAULT_ENCODER, "The encoder: a Hub id or a folder.")
    n: list[int] = field(
        default_factory=lambda: [100],
        metadata={
            "help": "BPE merges a class; 0 for no tagging. Of several, validation picks one.",
            "aliases": ["--num_phrases"],  # torchrun takes --n for one of its own flags
        },
    )
    purity: float | None = option(
        None, "Give a phrase to the class with this share of its documents."
    )
    max_length: int = option(256, "Tokens read of each document.")
    loss: Literal["bce", "ce"] = option(
        "bce", "The paper's binary cross-entropy, or cross-entropy."
    )
    tagging_weight: float = option(1.0, "The weight of the tagging loss.")

    def __post_init__(self) -> None:
        check_settings(self.n, self.purity)
        self.n = sorted(set(self.n))
        if not 0 <= self.tagging_weight < float("inf"):
            raise UserError("--tagging_weight must be 0 or more.")


def train_multitask(
    data: DataArguments, method: MultitaskArguments, args: RunArguments
) -> dict[str, Any]:
    """Train or resume, and return the results. An unset `args.output_dir` is filled in."""
    if args.output_dir is None:
        parts = [
            Path(data.dataset).stem,
            Path(method.model_name_or_path).name,
            *(f"n{n}" for n in method.n),
        ]
        name = re.sub(r"[^\w.-]", "_", "-".join(parts))
        args.output_dir = str(Path("runs", f"{name}-seed{args.seed}"))
    corpus = load_corpus(**asdict(data), seed=args.seed_for_data)
    logger.info("Documents: %s.", ", ".join(f"{n} {split}" for split, n in corpus.num_rows.items()))
    task = _Task(corpus, method, args.label_smoothing_factor)
    return run(task.candidates, corpus, args, data, method)


class _Task:
    """What all candidates share: the corpus, tokenized once, and the encoder."""

    def __init__(self, corpus: DatasetDict, method: MultitaskArguments, smoothing: float) -> None:
        self.corpus, self.method, self.smoothing = corpus, method, smoothing
        self.classes = class_names(corpus["train"])
        self.class_ids = {name: i for i, name in enumerate(self.classes)}
        self.config = load_config(method.model_name_or_path)
        self.tokenizer = load_tokenizer(method.model_name_or_path)
        shortest = self.tokenizer.num_special_tokens_to_add() + 1
        longest = longest_input(self.config, self.tokenizer.model_max_length)
        if not shortest <= method.max_length <= longest:
            raise UserError(f"--max_length must be from {shortest} to {longest} for this model.")
        self.tokenizer.model_max_length = method.max_length  # where `truncation=True` will cut
        self.documents = cache(self._encode)

    def _encode(self, split: str) -> list[Document]:
        rows = self.corpus[split]
        encoded = tokenize(rows["text"], self.tokenizer, self.method.max_length, framed=True)
        return [
            {
                "input_ids": np.array(ids, dtype=np.int32),
                "labels": self.class_ids.get(label, IGNORE),
            }
            for ids, label in zip(encoded, rows["label"][:], strict=True)
        ]

    def candidates(self) -> list["_Candidate"]:
        train, method = self.corpus["train"], self.method
        lexicons = mine_lexicons(
            train["text"], train["label"][:], self.tokenizer, method.n, purity=method.purity
        )
        return [_Candidate(self, n, lexicon) for n, lexicon in lexicons.items()]


@dataclass
class _Candidate:
    task: _Task
    n: int
    lexicon: Lexicon

    def new_model(self) -> MultitaskModel:
        task, config = self.task, copy.deepcopy(self.task.config)
        config.id2label, config.label2id = dict(enumerate(task.classes)), task.class_ids
        config.problem_type = "single_label_classification"
        settings = {
            "num_tags": len(self.lexicon.tag_names) if self.n else 0,
            "loss": task.method.loss,
            "tagging_weight": task.method.tagging_weight,
            "label_smoothing": task.smoothing,
        }
        name = task.method.model_name_or_path
        return load_with_new_heads(MultitaskModel, name, config=config, multitask=settings)

    def load_model(self, checkpoint: Path) -> MultitaskModel:
        return MultitaskModel.from_pretrained(checkpoint)

    def documents(self, split: str) -> Sequence[Document]:
        documents = self.task.documents(split)
        if not self.n:
            return documents
        special = set(self.task.tokenizer.all_special_ids) - {self.task.tokenizer.unk_token_id}
        tagged = []
        for document in documents:
            ids = document["input_ids"].tolist()
            tags = [
                IGNORE if i in special else tag
                for i, tag in zip(ids, self.lexicon.tag(ids), strict=True)
            ]
            tagged.append({**document, "tags": np.array(tags, dtype=np.int16)})
        return tagged

    def _class_scores(self, split: str, predictions: Predictions) -> dict[str, Any]:
        predicted = [self.task.classes[i] for i in predictions.logits.argmax(-1)]
        labels = torch.tensor([document["labels"] for document in self.task.documents(split)])
        # Of the class head alone, so that it compares across n and across losses.
        loss = cross_entropy(torch.from_numpy(predictions.logits), labels) / len(labels)
        return {**class_scores(predicted, self.task.corpus[split]["label"][:]), "loss": loss.item()}

    def validation_scores(self, predictions: Predictions) -> dict[str, float]:
        scores = self._class_scores("validation", predictions)
        return {name: scores[name] for name in (*AVERAGES, "loss")}

    def report(self, split: str, predictions: Predictions) -> dict[str, Any]:
        report = self._class_scores(split, predictions)
        if self.n:
            names = np.array(self.lexicon.tag_names, dtype=object)
            predicted, true = [], []
            for document, tags in zip(self.documents(split), predictions.tags, strict=True):
                is_tagged = document["tags"] != IGNORE
                predicted.append(names[tags[is_tagged]].tolist())
                true.append(names[document["tags"][is_tagged]].tolist())
            report["tagging"] = span_f1(predicted, true)
        if split == "test":
            report["examples"] = self._examples(predictions)
        return report

    def _examples(self, predictions: Predictions) -> list[dict[str, Any]]:
        test, examples = self.task.corpus["test"], []
        for i in np.linspace(0, len(test) - 1, min(_NUM_EXAMPLES, len(test)), dtype=int).tolist():
            score, best = torch.from_numpy(predictions.logits[i]).softmax(-1).max(-1)
            prediction = {"prediction": self.task.classes[best], "score": score.item()}
            examples.append(
                {"text": test[i]["text"][:200], "label": test[i]["label"], **prediction}
            )
        return examples

    def save_companions(self, folder: Path) -> None:
        self.task.tokenizer.save_pretrained(folder)
        if self.n:
            self.lexicon.save(folder)
