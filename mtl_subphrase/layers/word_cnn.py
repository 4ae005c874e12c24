"""Convolutions over the words of sentences that lie end to end."""

import numpy as np
import torch
from torch import Tensor, nn

from mtl_subphrase.layers.dropout import ByteDropout
from mtl_subphrase.layers.linear import RaggedLinear
from mtl_subphrase.layers.words import Words, take


class WordCnn(nn.Module):
    """Layers of `kernel` words and a ReLU, which see zeros past a sentence's ends."""

    def __init__(
        self, input_width: int, *, width: int, kernel: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        self.width, self.kernel = width, kernel
        widths = [input_width, *[width] * (layers - 1)]
        self.layers = nn.ModuleList(RaggedLinear(kernel * each, width) for each in widths)
        self.dropout = ByteDropout(dropout)

    def forward(self, rows: Tensor, ids: np.ndarray, words: Words) -> Tensor:
        """Return the states at each word, whose input is the row named in `ids`."""
        places = np.arange(len(ids))[:, None] + np.arange(self.kernel) - self.kernel // 2
        ends = words.ends[words.documents, None]
        is_inside = (places < ends) & (places >= ends - words.lengths[words.documents, None])
        windows = np.where(is_inside, places, len(ids)).ravel()
        states = take(rows, ids)
        for depth, layer in enumerate(self.layers):
            inputs = self.dropout(states) if depth else states
            padded = torch.cat([inputs, inputs.new_zeros(1, inputs.shape[1])])
            states = layer(take(padded, windows).view(len(ids), -1)).relu()
        return states
