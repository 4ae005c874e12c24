"""RoVe and ELMo with the losses that they learn from, without labels."""

from collections.abc import Mapping
from dataclasses import field
from itertools import count

import numpy as np
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForPreTraining
from transformers.modeling_outputs import SequenceClassifierOutput

from mtl_subphrase.layers.linear import RaggedLinear
from mtl_subphrase.layers.pack import to_device
from mtl_subphrase.layers.rove import rove_losses
from mtl_subphrase.layers.words import Words, ranges
from mtl_subphrase.models.composed import WordsConfig, WordsModel, build
from mtl_subphrase.models.presets import Part

_EDGE, _RARE = 0, 1  # what ELMo predicts past a text's ends, and for a word outside `vocabulary`
_SPAN = 3


class PretrainingConfig(WordsConfig):
    """`vocabulary` is the lower-case words that ELMo learns to predict."""

    model_type = "mtl_subphrase_pretraining"

    embedder: Part = field(default_factory=dict)
    vocabulary: list[str] = field(default_factory=list)
    dropout: float = 0.1


class PretrainingModel(WordsModel):
    """Its `logits` are a column with each document's mean loss a word."""

    config: PretrainingConfig

    def __init__(self, config: PretrainingConfig) -> None:
        super().__init__(config)
        self.embedder = build(config.embedder)
        self._is_elmo = config.embedder["type"] == "elmo"
        if self._is_elmo:
            self._targets = dict(zip(config.vocabulary, count(2), strict=False))
            self.dropout = nn.Dropout(config.dropout)
            self.predictor = RaggedLinear(self.embedder.width // 2, len(self._targets) + 2)
            for weight in self.embedder.parameters(recurse=False):
                weight.requires_grad_(False)  # the mix is for a classifier to learn
        self.post_init()

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        words: Words | None = None,
        totals: Mapping[str, float] | None = None,
    ) -> SequenceClassifierOutput:
        words = words or self.words_of(input_ids, attention_mask)  # type: ignore[arg-type]
        documents = to_device(words.documents, self.device)
        losses = self._elmo_losses(words) if self._is_elmo else self._rove_losses(words, documents)
        sums = losses.new_zeros(len(words.lengths)).index_add(0, documents, losses)
        means = sums / to_device(words.lengths, self.device)
        loss = means.sum() / (totals["labels"] if totals else len(means))
        return SequenceClassifierOutput(loss=loss, logits=means[:, None])  # type: ignore[arg-type]

    def _rove_losses(self, words: Words, windows: Tensor) -> Tensor:
        # An encoder that saw a whole window could give all its words one vector.
        counts = -(-words.lengths // _SPAN)
        starts = ranges(words.ends - words.lengths, counts, _SPAN)
        spans = Words(words.distinct, words.ids, np.diff(starts, append=len(words.ids)))
        return rove_losses(self.embedder(spans), windows)

    def _elmo_losses(self, words: Words) -> Tensor:
        """Return the mean cross-entropy of each word's next and previous word."""
        own = np.array([self._targets.get(word.lower(), _RARE) for word in words.distinct])
        following, preceding = np.roll(own[words.ids], -1), np.roll(own[words.ids], 1)
        following[words.ends - 1] = preceding[words.ends - words.lengths] = _EDGE
        targets = to_device(np.column_stack([following, preceding]).ravel(), self.device)
        top = self.embedder.language_model(words)[:, -1].flatten(0, 1)
        logits = self.predictor(self.dropout(top))
        losses = nn.functional.cross_entropy(logits.float(), targets, reduction="none")
        return losses.view(-1, 2).mean(1)


AutoConfig.register(PretrainingConfig.model_type, PretrainingConfig)
AutoModelForPreTraining.register(PretrainingConfig, PretrainingModel)
