"""A stock token classifier that also reads packs."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor
from transformers import MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING, PreTrainedConfig
from transformers.modeling_outputs import TokenClassifierOutput

from mtl_subphrase.errors import refuse_newer
from mtl_subphrase.layers.losses import IGNORE, cross_entropy
from mtl_subphrase.layers.pack import Pack
from mtl_subphrase.models.packing import packed_inputs
from mtl_subphrase.models.stock import OnStockModel

FORMAT_VERSION = 1
_DEFAULT_SETTINGS: dict[str, Any] = {
    "format_version": FORMAT_VERSION,
    "label_smoothing": 0.0,
    "data": None,
}


def tagger_settings(config: PreTrainedConfig) -> dict[str, Any]:
    """Return `config.tagger`, completed with the defaults."""
    settings = {**_DEFAULT_SETTINGS, **getattr(config, "tagger", {})}
    refuse_newer(settings["format_version"], FORMAT_VERSION, "This model")
    return settings


class TransformerTagger(OnStockModel):
    """The encoder's stock `...ForTokenClassification`, with no weights added."""

    stock_classes = MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING
    kind, settings_name = "token classifier", "tagger"

    def __init__(self, config: PreTrainedConfig) -> None:
        config.tagger = tagger_settings(config)
        super().__init__(config)
        self._use_faster_layers()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        pack: Pack | None = None,
        totals: Mapping[str, float] | None = None,
    ) -> TokenClassifierOutput:
        """Run a padded batch or, with `pack`, one row of sentences laid end to end.

        `labels` has the shape of `input_ids`, and -100 where there is nothing to learn. When this
        is a part of a batch, `totals["tags"]` is the divisor of its loss.
        """
        if pack is not None:
            logits = super().forward(**packed_inputs(self, input_ids, pack)).logits
        else:
            segments = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
            logits = super().forward(input_ids, attention_mask=attention_mask, **segments).logits
        if labels is None:
            return TokenClassifierOutput(logits=logits)
        smoothing = self.config.tagger["label_smoothing"]
        summed = cross_entropy(logits.flatten(0, 1), labels.flatten(), smoothing=smoothing)
        total = totals["tags"] if totals else (labels != IGNORE).sum().clamp(min=1)
        return TokenClassifierOutput(loss=summed / total, logits=logits)
