"""A stock sequence classifier with a second head that tags every token."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING, PreTrainedConfig
from transformers.utils import ModelOutput

from mtl_subphrase.errors import UserError, refuse_newer
from mtl_subphrase.layers.lexical import LexicalBranch
from mtl_subphrase.layers.losses import IGNORE, LOSSES, sigmoid_bce
from mtl_subphrase.layers.pack import Pack
from mtl_subphrase.models.packing import encoder_type, run_packed
from mtl_subphrase.models.stock import OnStockModel
from mtl_subphrase.models.whole_texts import cut_padded

FORMAT_VERSION = 1
_DEFAULT_SETTINGS = {
    "format_version": FORMAT_VERSION,
    "num_tags": 0,
    "loss": "bce",
    "tagging_weight": 1.0,
    "label_smoothing": 0.0,
    "max_windows": 1,
    "lexical_features": 0,
    "thresholds": None,
    "data": None,
}


def settings_of(config: PreTrainedConfig) -> dict[str, Any]:
    """Return `config.multitask`, checked and completed with the defaults."""
    settings = {**_DEFAULT_SETTINGS, **getattr(config, "multitask", {})}
    refuse_newer(settings["format_version"], FORMAT_VERSION, "This model")
    if settings.keys() != _DEFAULT_SETTINGS.keys() or settings["loss"] not in LOSSES:
        raise UserError(f"Bad multitask settings {settings}; the defaults are {_DEFAULT_SETTINGS}.")
    return settings


@dataclass
class MultitaskOutput(ModelOutput):
    """The joint loss, class logits (documents, classes) and tag logits (rows, tokens, tags)."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    tag_logits: Tensor | None = None


class MultitaskModel(OnStockModel):
    """Classifies a document and tags its class phrases.

    `from_pretrained` returns a subclass of the encoder's stock `...ForSequenceClassification`. It
    adds only the weights `tagger.*`, so stock transformers loads what it saves. Its settings are in
    `config.multitask`, among them `num_tags` (0 for no tagging head), `loss`, `tagging_weight` and
    `label_smoothing`. The keyword `multitask` of `from_pretrained` overrides them.

    A model with a lexical branch also has `lexical.*`, and a model type that stock transformers
    refuses. It takes padded batches of whole texts, and cuts them for its encoder.
    """

    stock_classes = MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING
    kind, settings_name = "sequence classifier", "multitask"

    def __init__(self, config: PreTrainedConfig) -> None:
        settings = config.multitask = settings_of(config)
        super().__init__(config)
        num_tags = settings["num_tags"]
        self.tagger = nn.Linear(config.hidden_size, num_tags) if num_tags else None
        features = settings["lexical_features"]
        self.lexical = LexicalBranch(features, len(config.id2label or ())) if features else None
        self._use_faster_layers()
        self.post_init()

    @property
    def last_layer(self) -> Any:
        """The linear layer that gives the class logits."""
        encoder = {*self.base_model.modules(), self.tagger}
        return [m for m in self.modules() if isinstance(m, nn.Linear) and m not in encoder][-1]

    def prepare_new_heads(self, new_weights: Collection[str]) -> None:
        # BERT's pooler was trained for another task, or not at all, and hides much of its input.
        if encoder_type(self.config) == "bert" and "classifier.weight" in new_weights:
            pooler: Any = self.base_model.pooler
            nn.init.eye_(pooler.dense.weight)
            nn.init.zeros_(pooler.dense.bias)

    def start_tagger_from(self, tags: Tensor) -> None:
        """Make the tagging head answer with the shares of these tags, whatever the token.

        From random weights, its first steps would bend the whole encoder to say that most are `O`.
        """
        tagger: Any = self.tagger
        counts = torch.bincount(tags[tags != IGNORE], minlength=tagger.out_features) + 0.5
        tagger.weight.detach().zero_()
        tagger.bias.detach().copy_((counts.double() / counts.sum()).log())

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        tags: Tensor | None = None,
        pack: Pack | None = None,
        totals: Mapping[str, float] | None = None,
        windows: Tensor | None = None,
        tagging: bool = True,
    ) -> MultitaskOutput:
        """Run a padded batch or, with `pack`, one row of documents laid end to end.

        `tags` has the shape of `input_ids`, and -100 where there is nothing to learn. Each task's
        loss is a mean over its targets. When this is a part of a batch, `totals` gives the divisors
        for `labels` and `tags`, so that the parts' losses add up to the batch's.

        `labels` are class ids, or rows of 0 and 1 for multi-label data. `windows` lists each
        document's inputs, filled up with -1, and its logits are then their log-sum-exp. Without
        `tagging`, no tag logits are computed.
        """
        tagger, texts = self.tagger if tagging else None, None
        if self.lexical is not None:
            if pack is not None or windows is not None or tags is not None:
                raise ValueError("A lexical branch takes whole texts. Use Classifier, or pad them.")
            texts, input_ids, attention_mask = cut_padded(input_ids, attention_mask, self.config)
            token_type_ids = None
        logits, states = self._encode(input_ids, attention_mask, token_type_ids, pack, not tagging)
        if self.lexical is not None:
            logits = logits + self.lexical(texts)
        tag_logits = None if tagger is None else tagger(states)
        if windows is not None:
            # Not the maximum, under which a class can get stuck on a window without evidence.
            absent = (windows < 0)[..., None]
            logits = logits.float()[windows].masked_fill(absent, -torch.inf).logsumexp(1)
        if labels is None:
            return MultitaskOutput(logits=logits, tag_logits=tag_logits)

        loss, totals = self._class_loss(logits, labels, totals), totals or {}
        if tag_logits is not None and tags is not None:
            tag_loss = self._mean_loss(tag_logits.flatten(0, 1), tags.flatten(), totals.get("tags"))
            loss = loss + self.config.multitask["tagging_weight"] * tag_loss
        return MultitaskOutput(loss=loss, logits=logits, tag_logits=tag_logits)

    def _encode(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None,
        token_type_ids: Tensor | None,
        pack: Pack | None,
        logits_only: bool = False,
    ) -> tuple[Tensor, Tensor]:
        """Return the stock head's logits and the last states."""
        if pack is not None:
            return run_packed(self, input_ids, pack, logits_only=logits_only)
        segments = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        stock = super().forward(
            input_ids, attention_mask=attention_mask, output_hidden_states=True, **segments
        )
        return stock.logits, stock.hidden_states[-1]

    def _class_loss(
        self, logits: Tensor, labels: Tensor, totals: Mapping[str, float] | None
    ) -> Tensor:
        smoothing = self.config.multitask["label_smoothing"]
        return self._mean_loss(logits, labels, (totals or {}).get("labels"), smoothing)

    def _mean_loss(
        self, logits: Tensor, targets: Tensor, total: float | None, smoothing: float = 0.0
    ) -> Tensor:
        name = self.config.multitask["loss"]
        if targets.shape == logits.shape:
            # The divisor counts every class. As with one label, `ce` sums over them instead.
            scale = logits.shape[-1] if name == "ce" else 1
            summed = scale * sigmoid_bce(logits, targets, smoothing=smoothing)
        else:
            summed = LOSSES[name](logits, targets, smoothing=smoothing)
        return summed / (total or (targets != IGNORE).sum().clamp(min=1))
