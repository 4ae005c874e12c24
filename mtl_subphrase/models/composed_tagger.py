"""The composed model with a CRF for its head: the taggers of Lyalin's slides."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification
from transformers.modeling_outputs import TokenClassifierOutput

from mtl_subphrase.layers.crf import Crf
from mtl_subphrase.layers.dropout import ByteDropout
from mtl_subphrase.layers.linear import RaggedLinear
from mtl_subphrase.layers.pack import to_device
from mtl_subphrase.layers.words import Words, take
from mtl_subphrase.models.alphabet import PAD_ID
from mtl_subphrase.models.composed import Composed, PartsConfig


class ComposedTaggerConfig(PartsConfig):
    """Its labels are `O`, and then each type's `B-` and `I-`."""

    model_type = "mtl_subphrase_composed_tagger"


class ComposedTagger(Composed):
    """Tags words. Its logits are max-marginals, so their argmax is the CRF's best path."""

    config: ComposedTaggerConfig

    def _add_head(self, width: int) -> None:
        self.dropout = ByteDropout(self.config.dropout)
        self.classifier = RaggedLinear(width, len(self.config.id2label or ()))
        self.crf = Crf(self.classifier.out_features)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        words: Words | None = None,
        totals: Mapping[str, float] | None = None,
    ) -> TokenClassifierOutput:
        """Run a padded batch of tokens, or `words`.

        `labels` and the logits have an entry for each token or, with `words`, are one row with an
        entry for each word. A word's label is that of its first token. The loss is the negative
        log-likelihood for each word; in a part of a batch, `totals["tags"]` is its divisor. While
        training on labels, no logits are computed.
        """
        if words is None:
            assert input_ids is not None
            tokens = input_ids if attention_mask is None else input_ids * attention_mask
            return self._on_tokens(tokens, labels, totals)
        rows, ids = self._embed(words)
        states = self.context(self.dropout(take(rows, ids)), np.arange(len(ids)), words)
        emissions = self.classifier(self.dropout(states))
        loss = logits = None
        if labels is not None:
            loss = self.crf(emissions, labels[0], words) / (totals["tags"] if totals else len(ids))
        if labels is None or not self.training:
            logits = self.crf.max_marginals(emissions, words)[None]
        return TokenClassifierOutput(loss=loss, logits=logits)

    def _on_tokens(
        self, tokens: Tensor, labels: Tensor | None, totals: Mapping[str, float] | None
    ) -> TokenClassifierOutput:
        words = self.words_of(tokens, None)
        on_host = tokens.cpu().numpy()
        starts = on_host % 2 == 1
        places = (starts.cumsum(1) - 1).clip(0) + (words.ends - words.lengths)[:, None]
        tags = None
        if labels is not None:
            on_words = np.zeros((1, len(words.ids)), np.int64)
            on_words[0, places[starts]] = labels.cpu().numpy()[starts]
            tags = torch.from_numpy(on_words)
        output = self.forward(labels=tags, words=words, totals=totals)
        if output.logits is None:
            return output
        # A word's other tokens continue its entity, so the pipeline needs no notion of words.
        first = output.logits[0]
        rest = first.clone()
        rest[:, 2::2], rest[:, 1::2] = first[:, 1::2].maximum(first[:, 2::2]), first.min() - 100
        rows = places + len(first) * (~starts & (on_host != PAD_ID))
        logits = torch.cat([first, rest])[to_device(rows, first.device)]
        return TokenClassifierOutput(loss=output.loss, logits=logits)


AutoConfig.register(ComposedTaggerConfig.model_type, ComposedTaggerConfig)
AutoModel.register(ComposedTaggerConfig, ComposedTagger)
AutoModelForTokenClassification.register(ComposedTaggerConfig, ComposedTagger)
