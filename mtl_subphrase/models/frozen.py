"""Speed a model up for prediction on a CPU. It can then no longer be trained, moved or saved."""

from typing import Any

from torch import nn

from mtl_subphrase.layers.linear import FrozenLinear
from mtl_subphrase.models.packing import has_bert_layers


def freeze(model: Any) -> None:
    if not has_bert_layers(model.config):
        return
    for layer in model.base_model.encoder.layer:
        widening = layer.intermediate
        if not FrozenLinear.can_replace(widening.dense):
            return
        if model.config.hidden_act == "gelu":
            widening.dense = FrozenLinear(widening.dense, gelu=True)
            widening.intermediate_act_fn = nn.Identity()
        for name, module in list(layer.named_modules()):
            if isinstance(module, nn.Linear):
                layer.set_submodule(name, FrozenLinear(module))
