"""From a row for each word to a row for each document."""

import numpy as np
import torch
from torch import Tensor, nn

from mtl_subphrase.layers.linear import RaggedLinear
from mtl_subphrase.layers.pack import to_device
from mtl_subphrase.layers.words import Words, take


class LastState(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, states: Tensor, words: Words) -> Tensor:
        return take(states, words.ends - 1)


class AttentionPooler(nn.Module):
    """Equation 2 of Malykh and Lyalin (2018): a mean weighted by `softmax(tanh(Wh + b) · u)`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.keys = RaggedLinear(width, width)
        self.query = nn.Linear(width, 1, bias=False)

    def forward(self, states: Tensor, words: Words) -> Tensor:
        scores = (self.keys(states).tanh().float() * self.query.weight).sum(1)
        is_word = np.arange(words.lengths.max()) < words.lengths[:, None]
        places = to_device(np.flatnonzero(is_word), states.device)
        padded = scores.new_full((is_word.size,), -torch.inf).index_copy(0, places, scores)
        weights = padded.view(is_word.shape).softmax(1).flatten().index_select(0, places)
        every = torch.arange(len(states), device=states.device)
        starts = to_device(words.ends - words.lengths, states.device)
        return nn.functional.embedding_bag(
            every, states.float(), starts, mode="sum", per_sample_weights=weights
        ).to(states.dtype)
