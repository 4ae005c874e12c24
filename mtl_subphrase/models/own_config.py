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

from mtl_subphrase.models.gcn import GcnModel
from mtl_subphrase.models.multitask import MultitaskModel
from mtl_subphrase.models.packing import encoder_type
from mtl_subphrase.models.stock import with_stock_class
from mtl_subphrase.models.transformer_tagger import TransformerTagger

# Stock transformers quotes these in its error.
MODEL_TYPE, GCN_TYPE = "needs_mtl_subphrase", "needs_mtl_subphrase_gcn"
_MODEL_OF_AUTO_CLASS: dict[str, dict[Any, Any]] = {
    MODEL_TYPE: {
        AutoModelForSequenceClassification: MultitaskModel,
        AutoModelForTokenClassification: TransformerTagger,
    },
    GCN_TYPE: {AutoModelForSequenceClassification: GcnModel},
}
_OWN_KEYS = {"model_type", "encoder_type", "multitask", "tagger", "gcn", "window"}


class OwnConfig(PreTrainedConfig):
    """What `AutoConfig` finds. It loads as a subclass of the config named by `encoder_type`."""

    model_type = MODEL_TYPE

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        own = _subclass_for(config_dict["encoder_type"], cls.model_type)
        return own.from_dict(config_dict, **kwargs)


class _GcnConfig(OwnConfig):
    model_type = GCN_TYPE


def as_own(config: PreTrainedConfig, model_type: str = MODEL_TYPE) -> PreTrainedConfig:
    """Return a copy that is saved under a model type of ours."""
    settings = {**config.to_dict(), "model_type": model_type, "encoder_type": encoder_type(config)}
    return CONFIG_MAPPING[model_type].from_dict(settings)


def as_stock(config: PreTrainedConfig) -> PreTrainedConfig:
    """Return the encoder's config, without what an earlier training added."""
    settings = config.to_dict()
    if (_OWN_KEYS - {"model_type"}).isdisjoint(settings):
        return config
    stock = CONFIG_MAPPING[encoder_type(config)]
    return stock.from_dict({key: settings[key] for key in settings.keys() - _OWN_KEYS})


@cache
def _subclass_for(stock_type: str, model_type: str) -> Any:
    stock = CONFIG_MAPPING[stock_type]
    members = {"model_type": model_type, "stock_class": stock, "__module__": __name__}
    # The Auto classes tell configs apart by their names.
    own = type(f"{CONFIG_MAPPING[model_type].__name__}Of{stock.__name__}", (stock,), members)
    for auto, ours in _MODEL_OF_AUTO_CLASS[model_type].items():
        if stock in ours.stock_classes:
            auto.register(own, with_stock_class(ours, own))
    return own


AutoConfig.register(MODEL_TYPE, OwnConfig)
AutoConfig.register(GCN_TYPE, _GcnConfig)
