"""For models that count words in a whole text, while their encoder reads its first window.

Their tokenizer cuts nothing, so that the stock pipeline gives them all of it. `config.window` has
the window's `length`, and the number of special tokens `closing` it.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

ANY_LENGTH = 10**9


def first_window(text: np.ndarray, config: Any) -> np.ndarray:
    length, closing = config.window["length"], config.window["closing"]
    return np.delete(text, slice(length - closing, len(text) - closing))


def cut_padded(
    input_ids: Tensor, attention_mask: Tensor | None, config: Any
) -> tuple[list[np.ndarray], Tensor, Tensor]:
    """Return a padded batch's whole texts, and the ids and mask of their first windows."""
    mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
    texts = [row[real] for row, real in zip(input_ids.cpu(), mask.cpu().bool(), strict=True)]
    windows = [torch.from_numpy(first_window(text.numpy(), config)) for text in texts]
    ids = pad_sequence(windows, batch_first=True, padding_value=config.pad_token_id)
    mask = pad_sequence(list(map(torch.ones_like, windows)), batch_first=True)
    return [text.numpy() for text in texts], ids.to(input_ids.device), mask.to(input_ids.device)
