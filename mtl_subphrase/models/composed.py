"""One model for all of the typo studies' networks: embedders, a context and a head."""

from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    PreTrainedConfig,
    PreTrainedModel,
)
from transformers.modeling_outputs import SequenceClassifierOutput

from mtl_subphrase.errors import refuse_newer
from mtl_subphrase.layers.char_cnn import CharCnn
from mtl_subphrase.layers.elmo import Elmo
from mtl_subphrase.layers.gru import Gru
from mtl_subphrase.layers.losses import IGNORE, cross_entropy, sigmoid_bce
from mtl_subphrase.layers.lstm import BiLstm
from mtl_subphrase.layers.poolers import AttentionPooler, LastState
from mtl_subphrase.layers.rove import Rove
from mtl_subphrase.layers.word_cnn import WordCnn
from mtl_subphrase.layers.word_table import WordTable
from mtl_subphrase.layers.word_vectors import WordVectors
from mtl_subphrase.layers.words import Words, take
from mtl_subphrase.models.alphabet import PAD_ID, Alphabet
from mtl_subphrase.settings.presets import Part

FORMAT_VERSION = 1

_PARTS: dict[str, Any] = {
    "char_cnn": CharCnn,
    "word_vectors": WordVectors,
    "rove": Rove,
    "elmo": Elmo,
    "word_table": WordTable,
    "gru": Gru,
    "bilstm": BiLstm,
    "cnn": WordCnn,
    "last": LastState,
    "attention": AttentionPooler,
}


def build(part: Part, *widths: int) -> Any:
    return _PARTS[part["type"]](*widths, **{k: v for k, v in part.items() if k != "type"})


def frozen_part(embedder: Any) -> Any:
    """Return the pretrained module that a classifier leaves as it is, or None."""
    if isinstance(embedder, Elmo):
        return embedder.language_model
    return embedder if isinstance(embedder, WordVectors | Rove) else None


class WordsConfig(PreTrainedConfig):
    """What a model needs to read words: the fields of an `Alphabet`."""

    has_no_defaults_at_init = True

    format_version: int = FORMAT_VERSION
    alphabet: dict[str, Any] = field(default_factory=dict)
    pad_token_id: int = PAD_ID

    def read_alphabet(self) -> Alphabet:
        refuse_newer(self.format_version, FORMAT_VERSION, "This model")
        return Alphabet(**self.alphabet)


class WordsModel(PreTrainedModel):
    """A model that folds character tokens into words."""

    # The loss is a mean unless `totals` is given, so the stock Trainer must scale it itself.
    accepts_loss_kwargs = False

    def __init__(self, config: WordsConfig) -> None:
        super().__init__(config)
        self.alphabet = config.read_alphabet()

    def _init_weights(self, module: Any) -> None:
        own = list(module.parameters(recurse=False))
        if own and not any(getattr(weight, "_is_hf_initialized", False) for weight in own):
            module.reset_parameters()

    def words_of(self, input_ids: Tensor, attention_mask: Tensor | None) -> Words:
        tokens = input_ids if attention_mask is None else input_ids * attention_mask
        return Words.of(self.alphabet.spell([row[row != PAD_ID] for row in tokens.cpu().numpy()]))


class PartsConfig(WordsConfig):
    """Each part is a `type` and its sizes. `scales` multiply the first embedders' vectors."""

    preset: str | None = None
    embedders: list[Part] = field(default_factory=list)
    scales: list[float] = field(default_factory=list)
    context: Part | None = None
    dropout: float = 0.5
    data: dict[str, Any] | None = None


class Composed(WordsModel):
    """Embedders and a context. Pretrained ones are inside it, so its folder is all it needs."""

    config: PartsConfig

    def __init__(self, config: PartsConfig) -> None:
        super().__init__(config)
        embedders = list(map(build, config.embedders))
        self.embedders: Any = nn.ModuleList(embedders)
        width = sum(embedder.width for embedder in embedders)
        self.context: Any = build(config.context, width) if config.context else None
        self._add_head(self.context.width if self.context else width)
        self.post_init()
        self.train()

    def _add_head(self, width: int) -> None:
        raise NotImplementedError

    def frozen_parts(self) -> list[nn.Module]:
        return list(filter(None, map(frozen_part, self.embedders)))

    def frozen_names(self) -> set[str]:
        """Return the keys of `state_dict` that training never changes."""
        parts = self.frozen_parts()
        modules = ((name, module) for name, module in self.named_modules() if module in parts)
        return {f"{name}.{key}" for name, module in modules for key in module.state_dict()}

    def for_checkpoints(self) -> Self:
        """Leave the frozen parts out of what is saved, since they can be gigabytes."""
        self._keys_to_ignore_on_save = self.frozen_names()
        return self

    def load_checkpoint(self, folder: Path) -> Self:
        self.load_state_dict(load_file(folder / "model.safetensors"), strict=False)
        return self

    def train(self, mode: bool = True) -> Self:
        # Here, because `from_pretrained` thaws all weights, and ends with `eval`.
        for module in self.frozen_parts():
            module.requires_grad_(False)
        return super().train(mode)

    def _embed(self, words: Words) -> tuple[Tensor, np.ndarray]:
        """Return vectors, and each word's row. Equal words share one unless context matters."""
        parts, ids = [embedder(words) for embedder in self.embedders], words.ids
        for i, scale in enumerate(self.config.scales):
            parts[i] = parts[i] * scale
        if any(embedder.reads_context for embedder in self.embedders):
            pairs = zip(self.embedders, parts, strict=True)
            parts = [rows if each.reads_context else take(rows, ids) for each, rows in pairs]
            ids = np.arange(len(ids))
        return torch.cat(parts, 1) if len(parts) > 1 else parts[0], ids


class ComposedConfig(PartsConfig):
    model_type = "mtl_subphrase_composed"

    pooler: Part = field(default_factory=lambda: {"type": "last"})
    label_smoothing: float = 0.0
    thresholds: list[float] | None = None


class ComposedModel(Composed):
    """Classifies a document."""

    config: ComposedConfig

    def _add_head(self, width: int) -> None:
        self.pooler = build(self.config.pooler, width)
        self.dropout = nn.Dropout(self.config.dropout)
        self.classifier = nn.Linear(width, len(self.config.id2label or ()))

    @property
    def last_layer(self) -> nn.Linear:
        return self.classifier

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        words: Words | None = None,
        totals: Mapping[str, float] | None = None,
    ) -> SequenceClassifierOutput:
        """Run a padded batch of tokens, or `words`.

        `labels` are class ids, or rows of 0 and 1. The loss is their mean cross-entropy. When this
        is a part of a batch, `totals["labels"]` is its divisor.
        """
        words = words or self.words_of(input_ids, attention_mask)  # type: ignore[arg-type]
        rows, ids = self._embed(words)
        states = self.context(rows, ids, words) if self.context else take(rows, ids)
        logits = self.classifier(self.dropout(self.pooler(states, words)))
        if labels is None:
            return SequenceClassifierOutput(logits=logits)
        smoothing = self.config.label_smoothing
        if labels.shape == logits.shape:
            summed = logits.shape[-1] * sigmoid_bce(logits, labels, smoothing=smoothing)
        else:
            summed = cross_entropy(logits, labels, smoothing=smoothing)
        total = totals["labels"] if totals else (labels != IGNORE).sum().clamp(min=1)
        return SequenceClassifierOutput(loss=summed / total, logits=logits)


AutoConfig.register(ComposedConfig.model_type, ComposedConfig)
AutoModel.register(ComposedConfig, ComposedModel)
AutoModelForSequenceClassification.register(ComposedConfig, ComposedModel)
