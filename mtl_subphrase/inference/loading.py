"""Find a trained model, tell its kind, and make it ready to run."""

import os
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from mtl_subphrase.errors import UserError
from mtl_subphrase.inference.predictions import TorchRunner
from mtl_subphrase.models.collator import collator_for
from mtl_subphrase.models.composed_tagger import ComposedTaggerConfig
from mtl_subphrase.models.frozen import freeze
from mtl_subphrase.models.packing import longest_input
from mtl_subphrase.models.splitter import Splitter
from mtl_subphrase.pretrained import load_trained

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


def model_folder(model: str | os.PathLike[str]) -> str:
    """Return the model's own folder for a run's folder, and leave a Hub id as it is."""
    path = Path(model).expanduser()
    for folder in (path, path / "model"):
        if (folder / "config.json").is_file():
            return str(folder)
    # A mistyped path should not be sent to the Hub.
    if path.exists() or (len(path.parts) > 1 and path.parent.exists()) or len(path.parts) > 2:
        raise UserError(f"There is no model in {model}. Give a run's folder or a Hub id.")
    return os.fspath(model)


def is_tagger(config: PreTrainedConfig) -> bool:
    is_stock = any(name.endswith("ForTokenClassification") for name in config.architectures or ())
    return is_stock or isinstance(config, ComposedTaggerConfig)


def window_of(config: PreTrainedConfig, tokenizer: PreTrainedTokenizerBase) -> int:
    if hasattr(config, "window"):
        return config.window["length"]
    return min(tokenizer.model_max_length, longest_input(config, tokenizer.model_max_length))


def load_runner(
    model_class: Any, name: str, config: PreTrainedConfig, precision: str, device: str | None
) -> TorchRunner:
    if precision not in _DTYPES:
        raise UserError(f"--precision takes {' or '.join(_DTYPES)}.")
    model = load_trained(model_class, name, config=config, dtype=_DTYPES[precision])
    try:
        model.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    except (RuntimeError, AssertionError) as error:
        raise UserError(f"Could not use --device {device}: {error}") from error
    freeze(model)
    collator = collator_for(model)
    # A pass may be longer than in training, as it keeps no activations.
    on_cpu = model.device.type == "cpu"
    return TorchRunner(Splitter(collator, 2 * collator.cpu_tokens if on_cpu else None))
