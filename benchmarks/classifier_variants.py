"""Ways to train the classifier that the package does not offer, for `classifier_study.py`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn
from transformers import TrainerCallback

from mtl_subphrase.layers.losses import IGNORE, cross_entropy
from mtl_subphrase.layers.pack import Pack
from mtl_subphrase.models.collator import Document
from mtl_subphrase.models.multitask import MultitaskModel, MultitaskOutput
from mtl_subphrase.phrases.lexicon import Lexicon
from mtl_subphrase.phrases.matcher import Matcher
from mtl_subphrase.training.batches import FreshDocuments

MASKED_SHARE = 0.15


def most_separating(lexicon: Lexicon, documents: Sequence[Document], n: int) -> Lexicon:
    """Give each class the n phrases whose presence correlates most with it."""
    text_of = {p: t for own in (lexicon.shared, *lexicon.classes.values()) for p, t in own.items()}
    matcher, column = Matcher(text_of), {phrase: i for i, phrase in enumerate(text_of)}
    sizes = Counter(int(document["labels"]) for document in documents)
    counts = np.zeros((len(lexicon.classes), len(text_of)))
    for document in documents:
        found = {column[phrase] for _, phrase in matcher.find_all(document["input_ids"].tolist())}
        counts[document["labels"], list(found)] += 1
    share = np.array([sizes[i] for i in range(len(counts))])[:, None] / len(documents)
    total = counts.sum(0)
    spread = np.sqrt(share * (1 - share) * total * (1 - total / len(documents))).clip(1e-9)
    correlation = (counts - share * total) / spread
    phrases, classes = list(text_of), {}
    for i, name in enumerate(lexicon.classes):
        (own,) = np.nonzero((correlation.argmax(0) == i) & (counts[i] > 1))
        best = own[np.argsort(-correlation[i, own])[:n]]
        classes[name] = {phrases[j]: text_of[phrases[j]] for j in best}
    return Lexicon(classes, {})


def with_masks(documents: Sequence[Document], mask_id: int, seed: int, kind: str) -> FreshDocuments:
    """Mask afresh in every epoch: `phrases` keep their tags, and masked `tokens` become tags."""

    def masked(row: int, epoch: int) -> Document:
        document = documents[row]
        ids = document["input_ids"]
        draws = np.random.default_rng([seed, epoch, row]).random(len(ids))
        if kind == "phrases":
            tags = document["tags"]
            phrase_start = np.maximum.accumulate(np.where(tags % 2, np.arange(len(ids)), 0))
            hidden = (tags > 0) & (draws[phrase_start] < 2 * MASKED_SHARE)
        else:
            hidden = draws < MASKED_SHARE
            hidden[[0, -1]] = False
            tags = np.where(hidden, ids, IGNORE)
        return {**document, "input_ids": np.where(hidden, mask_id, ids), "tags": tags}

    return FreshDocuments(len(documents), lambda rows, epoch: [masked(r, epoch) for r in rows])


class VariedModel(MultitaskModel):
    """The multitask model on packs, with what a variant changes."""

    def vary(self, change: str, priors: np.ndarray, documents: Sequence[Document]) -> None:
        self.priors, self.change = torch.tensor(priors, dtype=torch.float32), change
        if change == "language model":
            width = self.config.hidden_size
            self.transform = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width))
            # As the tagging head does, it starts near its targets' shares.
            tokens = np.concatenate([document["input_ids"] for document in documents])
            counts = torch.tensor(np.bincount(tokens, minlength=self.config.vocab_size) + 0.5)
            self.token_bias = nn.Parameter((counts / counts.sum()).log().float())
            nn.init.constant_(self.transform[-1].weight, 0.3)

    def forward(
        self,
        input_ids: Tensor,
        pack: Pack,
        labels: Tensor | None = None,
        tags: Tensor | None = None,
        totals: Any = None,
        tagging: bool = True,
    ) -> MultitaskOutput:
        logits, states = self._encode(input_ids, None, None, pack)
        if self.change == "mean pooling":
            logits = self.classifier(self.dropout(pack.mean(states[0])))
        if labels is None:
            return MultitaskOutput(logits=logits)
        shift = self.priors.log() if self.change == "priors in the loss" else 0
        losses = nn.functional.cross_entropy(logits.float() + shift, labels, reduction="none")
        if self.change == "class weights":
            losses = losses / (len(self.priors) * self.priors[labels])
        loss = losses.sum() / totals["labels"]
        if self.change == "language model":
            hidden = tags != IGNORE
            table = self.get_input_embeddings().weight
            guesses = nn.functional.linear(self.transform(states[hidden]), table, self.token_bias)
            weight = self.config.multitask["tagging_weight"]
            loss = loss + weight * cross_entropy(guesses, tags[hidden]) / totals["tags"]
        return MultitaskOutput(loss=loss, logits=logits)


class AverageWeights(TrainerCallback):
    """Ends with an exponential average of the weights, over about the last hundred steps."""

    def on_train_begin(self, *_: Any, model: Any, **__: Any) -> None:
        self.weights = [weight.detach() for weight in model.parameters()]
        self.average = [weight.clone() for weight in self.weights]

    def on_step_end(self, *_: Any, **__: Any) -> None:
        get_ema_multi_avg_fn(0.99)(self.average, self.weights, None)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        for weight, average in zip(self.weights, self.average, strict=True):
            weight.copy_(average)


def layer_wise_optimizer(model: Any, rate: float, decay: float = 0.75) -> torch.optim.Optimizer:
    """The top layer learns at twice the rate, and each one below it `decay` times as fast."""
    encoder = model.base_model
    layers = [encoder.embeddings, *encoder.encoder.layer][::-1]
    groups = [
        {"params": list(layer.parameters()), "lr": 2 * rate * decay**depth}
        for depth, layer in enumerate(layers)
    ]
    groups.append({"params": list(encoder.pooler.parameters()), "lr": 2 * rate})
    groups.append({"params": list(model.classifier.parameters()), "lr": 10 * rate})
    return torch.optim.AdamW(groups, weight_decay=0, fused=True)
