"""Load pretrained parts, with errors that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager

from transformers import AutoConfig, AutoTokenizer, PreTrainedConfig, PreTrainedTokenizerBase

from mtl_subphrase.errors import UserError


@contextmanager
def loading(name_or_path: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not load the model '{name_or_path}'. --model_name_or_path takes a Hub id or "
            f"a local folder. {error}"
        ) from error


def load_tokenizer(name_or_path: str) -> PreTrainedTokenizerBase:
    with loading(name_or_path):
        tokenizer = AutoTokenizer.from_pretrained(name_or_path)
    # Without its files, a tokenizer loads with special tokens only and reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UserError(f"'{name_or_path}' has no tokenizer files. Save the tokenizer there too.")
    return tokenizer


def load_config(name_or_path: str) -> PreTrainedConfig:
    with loading(name_or_path):
        return AutoConfig.from_pretrained(name_or_path)
