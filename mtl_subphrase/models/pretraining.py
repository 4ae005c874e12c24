"""RoVe and ELMo with the losses that they learn from, without labels."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import field
from itertools import count

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForPreTraining
from transformers.modeling_outputs import SequenceClassifierOutput

from mtl_subphrase.layers.linear import RaggedLinear
from mtl_subphrase.layers.pack import to_device
from mtl_subphrase.layers.rove import cosines, rove_losses
from mtl_subphrase.layers.words import Words
from mtl_subphrase.models.composed import WordsConfig, WordsModel, build
from mtl_subphrase.noise.typos import Noise
from mtl_subphrase.settings.presets import Part

_EDGE, _RARE = 0, 1  # what ELMo predicts past a text's ends, and for a word outside `vocabulary`
_TYPOS = Noise(0.1, ("insert", "delete", "replace", "swap"))
_SHARPNESS = 10


class PretrainingConfig(WordsConfig):
    """`vocabulary` is the lower-case words that ELMo predicts. `typo_weight` is for RoVe."""

    model_type = "mtl_subphrase_pretraining"

    embedder: Part = field(default_factory=dict)
    vocabulary: list[str] = field(default_factory=list)
    dropout: float = 0.1
    typo_weight: float = 1.0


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
        return SequenceClassifierOutput(loss=loss, logits=means[:, None])

    def start_from_counts(self, words: Counter[str], texts: int) -> None:
        """Start ELMo at the words' frequencies. From zero, it saturates its LSTMs to learn them."""
        known = [words[word] for word in self.config.vocabulary]
        counts = torch.tensor([texts, words.total() - sum(known) + 1, *known])
        self.predictor.bias.detach().copy_((counts / counts.sum()).log())

    def _rove_losses(self, words: Words, windows: Tensor) -> Tensor:
        """Return the published loss, plus that of finding each word among mistyped words.

        The first alone squeezes the vectors into a few dimensions, too few to tell words apart.
        """
        vectors = self.embedder(words)
        losses = rove_losses(vectors, windows)
        if not self.config.typo_weight:
            return losses
        draw = int(torch.randint(2**31, ())) if self.training else 0
        mistyped = _TYPOS.tokens([[word] for word in words.distinct], epoch=draw)
        scores = _SHARPNESS * cosines(vectors, self.embedder(Words.of(mistyped)))
        own = to_device(words.ids, self.device)
        finding = nn.functional.cross_entropy(scores, own, reduction="none")
        return losses + self.config.typo_weight * finding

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
