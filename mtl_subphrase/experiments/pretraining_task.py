"""The two ways that vectors are pretrained: by gensim, or as a network on our Trainer."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from mtl_subphrase.errors import UserError
from mtl_subphrase.extras import require
from mtl_subphrase.inference.predictions import Predictions
from mtl_subphrase.models.alphabet import common_characters
from mtl_subphrase.models.collator import Document
from mtl_subphrase.models.passages import Passages
from mtl_subphrase.models.pretraining import PretrainingConfig, PretrainingModel
from mtl_subphrase.settings.presets import VECTOR_PRESETS
from mtl_subphrase.training.arguments import PresetRunArguments
from mtl_subphrase.training.run import train_candidate

logger = logging.getLogger(__name__)

MOST_EPOCHS, _FEWEST_EPOCHS = 20, 3
_MOST_HELD_OUT = 500
_LONGEST_LINE = 10_000  # gensim reads no more words of one


@dataclass(frozen=True)
class Plan:
    kind: str
    sizes: dict[str, Any]
    window: int
    typo_weight: float
    for_one_run: bool

    def epochs(self, words: int) -> float:
        """Return the default: as many as it takes to read the preset's budget of words."""
        enough = min(MOST_EPOCHS, VECTOR_PRESETS[self.kind].budget / words)
        return enough if self.for_one_run else max(_FEWEST_EPOCHS, enough)


class SkipGramTask:
    """fastText or word2vec. It has no checkpoints, and runs on the main process alone."""

    def __init__(self, texts: Sequence[str], plan: Plan, args: PresetRunArguments) -> None:
        self.plan, self.args, self.passages = plan, args, Passages(texts, _LONGEST_LINE)
        epochs = max(2, round(plan.epochs(self.passages.size)))
        args.settle(VECTOR_PRESETS[plan.kind].learning_rate, epochs)
        self._epochs, part = divmod(float(args.num_train_epochs or 0), 1)
        if part or args.max_steps > 0:
            raise UserError(
                f"{plan.kind} takes a whole number of --num_train_epochs, and no --max_steps."
            )

    def finish(self, folder: Path) -> dict[str, Any]:
        require("vectors")
        from mtl_subphrase.models.vectors.gensim_files import train_word_vectors

        plan, args, start = self.plan, self.args, time.perf_counter()
        logger.info(
            "Training %s: %d epochs of %d words.", plan.kind, self._epochs, self.passages.size
        )
        train_word_vectors(
            plan.kind,
            map(str.lower, self.passages.shuffled(args.seed_for_data)),
            folder,
            **plan.sizes,
            window=plan.window,
            epochs=int(self._epochs),
            alpha=args.learning_rate,
            seed=args.seed,
            # With several threads, gensim's result differs from run to run.
            workers=1 if plan.for_one_run else torch.get_num_threads(),
        )
        return {"seconds": time.perf_counter() - start}


class NetworkTask:
    """RoVe or ELMo, as `training.run` sees it."""

    def __init__(self, texts: Sequence[str], plan: Plan, args: PresetRunArguments) -> None:
        self.name, self.args, self.passages = plan.kind, args, Passages(texts, plan.window)
        args.settle(VECTOR_PRESETS[plan.kind].learning_rate, plan.epochs(self.passages.size))
        passages = self.passages.shuffled(args.seed_for_data)
        held = min(_MOST_HELD_OUT, max(1, len(passages) // 20))
        self._texts = {"validation": passages[:held], "train": passages[held:]}
        self.config = PretrainingConfig(
            alphabet=asdict(self.passages.alphabet),
            embedder={"type": plan.kind, **plan.sizes},
            typo_weight=plan.typo_weight,
        )
        if plan.kind == "rove":
            self.config.embedder["characters"] = common_characters(self.passages.counts)
        else:
            self._words = Counter(w for text in passages[held:] for w in text.lower().split(" "))
            common = self._words.most_common(self.config.embedder.pop("vocabulary"))
            self.config.vocabulary = [word for word, count in common if count > 1]

    def new_model(self) -> PretrainingModel:
        model = PretrainingModel(self.config)
        if self.name == "elmo":
            model.start_from_counts(self._words, len(self._texts["train"]))
        return model

    def callbacks(self) -> list[Any]:
        return []

    def training_documents(self) -> Sequence[Document]:
        return self.documents("train")

    def documents(self, split: str) -> Sequence[Document]:
        return self.passages.alphabet.encode(self._texts[split])

    def validation_scores(self, predictions: Predictions) -> dict[str, float]:
        return {"loss": float(predictions.logits.mean())}

    def train(self, place: Path) -> None:
        self._checkpoints = train_candidate(self, place, self.args)

    def finish(self, folder: Path) -> dict[str, Any]:
        record = self._checkpoints.record
        best = PretrainingModel.from_pretrained(self._checkpoints.path(record.best_step))
        best.save_pretrained(folder)
        best.alphabet.tokenizer().save_pretrained(folder)
        return {
            "seconds": record.seconds,
            "validation": record.best_scores,
            "train": record.summary(),
        }
