"""Dropout that spends one random byte on each element.

On a CPU, `torch.nn.Dropout` draws its mask one number at a time on one core, which takes about an
eighth of a transformer's training step. The masks here have the same distribution.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

_INTEGER_OF_SIZE = {2: torch.int16, 4: torch.int32, 8: torch.int64}


def dropout_mask(size: int, p: float, like: Tensor) -> Tensor:
    """Return `size` independent factors: 0 with probability `p`, otherwise `1 / (1 - p)`."""
    if like.device.type != "cpu" or p == 1:
        return nn.functional.dropout(like.new_ones(size), p)
    # Seeded from torch, so that checkpoints and activation recomputation restore this stream too.
    generator = np.random.Generator(np.random.SFC64(int(torch.randint(2**62, ()))))
    threshold = int(p * 256)
    keep = generator.bit_generator.random_raw(-(-size // 8)).view(np.uint8)[:size] >= threshold
    # A byte only gives multiples of 1/256. A Poisson number of uniform hits drops the remainder,
    # and leaves the elements independent.
    hits = generator.poisson(size * math.log((1 - threshold / 256) / (1 - p)))
    keep[generator.integers(max(size, 1), size=hits)] = False
    # NumPy has no bfloat16, so multiply by the scale's bit pattern.
    scale = torch.tensor(1 / (1 - p), dtype=like.dtype).view(_INTEGER_OF_SIZE[like.element_size()])
    return torch.from_numpy(keep.view(np.uint8) * scale.numpy()).view(like.dtype)


class ByteDropout(nn.Dropout):
    """`nn.Dropout` with a cheaper mask on the CPU."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0 or input.device.type != "cpu":
            return super().forward(input)
        return input * dropout_mask(input.numel(), self.p, input).view(input.shape)
