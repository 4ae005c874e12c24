"""The base of models that extend whichever stock class suits their encoder."""

import os
from collections.abc import Collection
from functools import cache
from typing import Any, ClassVar, Self

from torch import nn
from transformers import AutoConfig, PreTrainedConfig, PreTrainedModel

from mtl_subphrase.errors import UserError
from mtl_subphrase.layers.dropout import ByteDropout
from mtl_subphrase.layers.linear import OneDnnLinear
from mtl_subphrase.models.packing import PACKED_ATTENTION, can_pack

_FASTER_SUBCLASS: dict[type, type] = {nn.Dropout: ByteDropout, nn.Linear: OneDnnLinear}
_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")


class OnStockModel(PreTrainedModel):
    """`from_pretrained` returns a subclass of both this and one of `stock_classes`."""

    stock_classes: ClassVar[Any]
    kind: ClassVar[str]
    settings_name: ClassVar[str]  # of the dict in the config, and of the keyword that overrides it

    # The loss is a mean unless `totals` is given, so the stock Trainer must scale it itself.
    accepts_loss_kwargs = False

    @classmethod
    def from_pretrained(cls, name_or_path: str | os.PathLike[str], **kwargs: Any) -> Self:  # type: ignore[override]
        """Load an encoder or a saved model."""
        config, settings = kwargs.pop("config", None), kwargs.pop(cls.settings_name, None) or {}
        if config is None:
            hub_options = {name: kwargs[name] for name in _HUB_OPTIONS if name in kwargs}
            config, kwargs = AutoConfig.from_pretrained(
                name_or_path, return_unused_kwargs=True, **kwargs
            )
            kwargs = {**kwargs, **hub_options}
            kwargs.pop("name_or_path", None)
            kwargs.pop("_from_auto", None)
        setattr(config, cls.settings_name, {**getattr(config, cls.settings_name, {}), **settings})
        if can_pack(config) and config._attn_implementation is None:
            kwargs.setdefault("attn_implementation", PACKED_ATTENTION)
        ours: Any = vars(cls).get("extension", cls)
        config_class: Any = type(config)
        load: Any = super(OnStockModel, with_stock_class(ours, config_class)).from_pretrained
        return load(name_or_path, config=config, **kwargs)

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        # Under BERT's old names `gamma` and `beta`, a resumed Trainer would skip the LayerNorms.
        super().save_pretrained(*args, **{"save_original_format": False, **kwargs})

    def prepare_new_heads(self, new_weights: Collection[str]) -> None:
        """Get ready to train, given the names of the weights that the loaded files lacked."""

    def _use_faster_layers(self) -> None:
        for module in self.modules():
            module.__class__ = _FASTER_SUBCLASS.get(type(module), type(module))


@cache
def with_stock_class(ours: Any, config_class: type[PreTrainedConfig]) -> Any:
    stock_config = getattr(config_class, "stock_class", config_class)
    if stock_config not in ours.stock_classes:
        raise UserError(
            f"transformers has no {ours.kind} for '{config_class.model_type}' models. "
            "Choose an encoder such as FacebookAI/roberta-base."
        )
    stock = ours.stock_classes[stock_config]
    # The stock name is saved as the architecture, which serving tools go by.
    return type(stock.__name__, (ours, stock), {"config_class": config_class, "extension": ours})
