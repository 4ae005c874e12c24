"""Run stock encoders on packs, through transformers' `AttentionInterface`."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedConfig
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from mtl_subphrase.layers.attention import packed_attention
from mtl_subphrase.layers.pack import Pack

PACKED_ATTENTION = "mtl_subphrase_packed"


def _attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    pack: Pack | None = None,
    **kwargs: Any,
) -> tuple[Tensor, None]:
    if pack is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **kwargs)
    window = kwargs.get("sliding_window")  # counts the token itself
    query, key, value = (tensor.squeeze(0).transpose(0, 1) for tensor in (query, key, value))
    output = packed_attention(
        query,
        key,
        value,
        pack,
        scale=kwargs["scaling"],
        dropout=kwargs["dropout"],
        reach=None if window is None else window - 1,
    )
    return output.unsqueeze(0), None


AttentionInterface.register(PACKED_ATTENTION, _attention)
# Without a mask function, padded input would silently lose its mask.
AttentionMaskInterface.register(PACKED_ATTENTION, sdpa_mask)


def _roberta_head(model: Any, first: Tensor) -> Tensor:
    return model.classifier(first[:, None])


def _bert_head(model: Any, first: Tensor) -> Tensor:
    return model.classifier(model.dropout(model.base_model.pooler(first[:, None])))


def _distilbert_head(model: Any, first: Tensor) -> Tensor:
    return model.classifier(model.dropout(model.pre_classifier(first).relu()))


def _modernbert_head(model: Any, pooled: Tensor) -> Tensor:
    return model.classifier(model.drop(model.head(pooled)))


@dataclass(frozen=True)
class _Architecture:
    head: Callable[[Any, Tensor], Tensor]
    positions_follow_padding_id: bool = False
    has_bert_layers: bool = False


# An architecture belongs here only with a test that shows it equal to the padded stock model.
_ARCHITECTURES = {
    "roberta": _Architecture(_roberta_head, positions_follow_padding_id=True, has_bert_layers=True),
    "xlm-roberta": _Architecture(
        _roberta_head, positions_follow_padding_id=True, has_bert_layers=True
    ),
    "bert": _Architecture(_bert_head, has_bert_layers=True),
    "distilbert": _Architecture(_distilbert_head),
    "modernbert": _Architecture(_modernbert_head),
}


def encoder_type(config: PreTrainedConfig) -> str:
    """Return the stock model type, also of a config that has one of ours in its place."""
    return getattr(config, "encoder_type", config.model_type)


def can_pack(config: PreTrainedConfig) -> bool:
    """Tell whether this architecture runs without padding."""
    return encoder_type(config) in _ARCHITECTURES and not getattr(config, "is_decoder", False)


def has_bert_layers(config: PreTrainedConfig) -> bool:
    """Tell whether the encoder's layers have the modules and names of BERT's."""
    return can_pack(config) and _ARCHITECTURES[encoder_type(config)].has_bert_layers


def is_packed(config: PreTrainedConfig) -> bool:
    """Tell whether a loaded model accepts packs."""
    return config._attn_implementation == PACKED_ATTENTION


def longest_input(config: PreTrainedConfig, stated: int) -> int:
    """Return the most tokens that the encoder has positions for.

    The tokenizer's `stated` limit may be a mere preference, so it counts only for encoders whose
    numbering of positions is unknown here.
    """
    architecture = _ARCHITECTURES.get(encoder_type(config))
    positions = getattr(config, "max_position_embeddings", 0)
    if architecture is None:
        return min(positions, stated) if positions > 0 else stated
    return positions - (config.pad_token_id + 1 if architecture.positions_follow_padding_id else 0)


def _finish_first_rows_only(model: Any, pack: Pack) -> RemovableHandle:
    """After the last attention, the class head needs only each document's first token."""
    return model.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(
        lambda _, inputs: tuple(pack.first(states[0])[None] for states in inputs)
    )


def packed_inputs(model: Any, input_ids: Tensor, pack: Pack) -> dict[str, Any]:
    """Return the arguments with which a stock model reads a pack."""
    if not is_packed(model.config):
        raise ValueError("This model was loaded with an attention that cannot take a pack.")
    architecture = _ARCHITECTURES[encoder_type(model.config)]
    positions = pack.positions
    if architecture.positions_follow_padding_id:
        # The stock numbering skips the padding token, which a text can spell out.
        counted = (input_ids[0] != model.config.pad_token_id).long()
        before = counted.cumsum(0) - counted
        document_start = torch.arange(len(positions), device=positions.device) - positions
        positions = (before - before[document_start] + 1) * counted + model.config.pad_token_id
    return {
        "input_ids": input_ids,
        "position_ids": positions[None],
        # A ready 4-D mask stops transformers from building one of (tokens, tokens).
        "attention_mask": input_ids.new_empty(1, 1, 0, 0),
        "pack": pack,
    }


def run_packed(
    model: Any, input_ids: Tensor, pack: Pack, *, logits_only: bool = False
) -> tuple[Tensor, Tensor]:
    """Return a stock classifier's logits (documents, classes) and states (1, tokens, width).

    With `logits_only`, the states may be those of the first tokens alone.
    """
    inputs = packed_inputs(model, input_ids, pack)
    architecture = _ARCHITECTURES[encoder_type(model.config)]
    shorten = logits_only and architecture.has_bert_layers and not model.training
    with _finish_first_rows_only(model, pack) if shorten else nullcontext():
        states = model.base_model(**inputs).last_hidden_state
    takes_mean = (
        encoder_type(model.config) == "modernbert" and model.config.classifier_pooling == "mean"
    )
    pool = pack.mean if takes_mean else pack.first
    pooled = states[0] if shorten else pool(states.squeeze(0))
    return architecture.head(model, pooled), states


def logits_after_last_attention(model: Any, attended: Tensor, residual: Tensor) -> Tensor:
    """Finish a model with BERT's layers from the first tokens' rows (documents, width)."""
    layer = model.base_model.encoder.layer[-1]
    first = layer.feed_forward_chunk(layer.attention.output(attended, residual))
    return _ARCHITECTURES[encoder_type(model.config)].head(model, first)
