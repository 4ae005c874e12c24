"""Load a model's lexical branch on its own, since it reads whole texts and the encoder windows."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from transformers.utils import SAFE_WEIGHTS_NAME, cached_file

from mtl_subphrase.errors import UserError
from mtl_subphrase.layers.lexical import LexicalBranch

_EXPORTED_NAME, _PREFIX = "lexical.safetensors", "lexical."


def take_branch(name: str, config: Any) -> LexicalBranch | None:
    """Return the branch, if there is one, and leave `config` that of a model without it."""
    features = getattr(config, "multitask", {}).pop("lexical_features", 0)
    if not features:
        return None
    branch = LexicalBranch(features, config.num_labels)
    file = _EXPORTED_NAME if hasattr(config, "onnx_export") else SAFE_WEIGHTS_NAME
    try:
        with safe_open(cached_file(name, file), "pt") as tensors:
            branch.load_state_dict(
                {k: tensors.get_tensor(_PREFIX + k) for k in branch.state_dict()}
            )
    except (OSError, RuntimeError, SafetensorError) as error:
        raise UserError(f"Could not load the lexical branch of '{name}': {error}") from error
    return branch


def export_branch(branch: LexicalBranch, folder: Path) -> None:
    save_file(branch.state_dict(prefix=_PREFIX), folder / _EXPORTED_NAME)
