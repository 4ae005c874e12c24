"""Load pretrained parts, with errors that a user can act on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from huggingface_hub.constants import HF_HUB_CACHE
from transformers import AutoConfig, AutoTokenizer, PreTrainedConfig, PreTrainedTokenizerBase

from mtl_subphrase.errors import UserError


@contextmanager
def _loading(name_or_path: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # on a damaged file, tokenizers raises nothing narrower
        raise UserError(
            f"Could not load the model '{name_or_path}'. A model (--model_name_or_path) is a Hub "
            f"id or a local folder. If a download is damaged, delete it from {HF_HUB_CACHE}. "
            f"{error}"
        ) from error


def load_tokenizer(name_or_path: str, **options: Any) -> PreTrainedTokenizerBase:
    with _loading(name_or_path):
        tokenizer = AutoTokenizer.from_pretrained(name_or_path, **options)
    # Without its files, a tokenizer loads with special tokens only and reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UserError(f"'{name_or_path}' has no tokenizer files. Save the tokenizer there too.")
    return tokenizer


def load_config(name_or_path: str) -> PreTrainedConfig:
    with _loading(name_or_path):
        config = AutoConfig.from_pretrained(name_or_path)
    if getattr(config, "pad_token_id", None) is None:
        raise UserError(f"'{name_or_path}' has no padding token. Choose an encoder such as BERT.")
    return config


def _load(model_class: Any, name_or_path: str, **options: Any) -> tuple[Any, list[str]]:
    """Return a model, and the names of the weights that its files lacked."""

    # transformers would warn of every new head, and only warn of a random encoder.
    def is_news(record: logging.LogRecord) -> bool:
        return "LOAD REPORT" not in record.getMessage()

    reporter = logging.getLogger("transformers.modeling_utils")
    reporter.addFilter(is_news)
    try:
        with _loading(name_or_path):
            model, report = model_class.from_pretrained(
                name_or_path,
                ignore_mismatched_sizes=True,  # it may come with another task's head
                output_loading_info=True,
                **options,
            )
    finally:
        reporter.removeFilter(is_news)
    return model, sorted({*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])})


def load_with_new_heads(model_class: Any, name_or_path: str, **options: Any) -> Any:
    """Load in float32 for training. The heads may be new, but the encoder must be all there."""
    model, new = _load(model_class, name_or_path, dtype="float32", **options)
    prefix = f"{model.base_model_prefix}."
    if lost := [name for name in new if name.startswith(prefix) and ".pooler." not in name]:
        raise UserError(
            f"'{name_or_path}' lacks {len(lost)} of its encoder's weights, such as {lost[0]}. "
            "Check that its weights and its config.json belong together."
        )
    model.prepare_new_heads(new)
    return model


def load_trained(model_class: Any, name_or_path: str, **options: Any) -> Any:
    """Load for prediction, where a new head would answer at random."""
    model, new = _load(model_class, name_or_path, **options)
    if new:
        raise UserError(
            f"'{name_or_path}' is not trained for this task: it lacks weights such as {new[0]}."
        )
    return model
