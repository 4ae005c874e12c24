"""Configs that stock transformers refuses, for models that it would run wrongly."""

from functools import cache
from typing import Any

from transformers import (
    CONFIG_MAPPING,
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    PreTrainedConfig,
)

from mtl_subphrase.models.multitask import MultitaskModel
from mtl_subphrase.models.packing import encoder_type
from mtl_subphrase.models.stock import with_stock_class
from mtl_subphrase.models.transformer_tagger import TransformerTagger

# Stock transformers quotes this in its error.
MODEL_TYPE = "needs_mtl_subphrase"
_MODEL_OF_AUTO_CLASS: dict[Any, Any] = {
    AutoModelForSequenceClassification: MultitaskModel,
    AutoModelForTokenClassification: TransformerTagger,
}


class OwnConfig(PreTrainedConfig):
    """What `AutoConfig` finds. It loads as a subclass of the config named by `encoder_type`."""

    model_type = MODEL_TYPE

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        return _subclass_for(config_dict["encoder_type"]).from_dict(config_dict, **kwargs)


def as_own(config: PreTrainedConfig) -> PreTrainedConfig:
    """Return a copy that is saved under our model type."""
    settings = {**config.to_dict(), "model_type": MODEL_TYPE, "encoder_type": encoder_type(config)}
    return OwnConfig.from_dict(settings)


@cache
def _subclass_for(stock_type: str) -> Any:
    stock = CONFIG_MAPPING[stock_type]
    members = {"model_type": MODEL_TYPE, "stock_class": stock, "__module__": __name__}
    own = type(f"Own{stock.__name__}", (stock,), members)
    for auto, ours in _MODEL_OF_AUTO_CLASS.items():
        if stock in ours.stock_classes:
            auto.register(own, with_stock_class(ours, own))
    return own


AutoConfig.register(MODEL_TYPE, OwnConfig)
