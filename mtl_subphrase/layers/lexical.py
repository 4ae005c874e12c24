"""A linear classifier over the TF-IDF of a whole document's tokens and phrases."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from mtl_subphrase.layers import bags


class LexicalBranch(nn.Module):
    """Its weights are fitted apart from the encoder's, so they are buffers."""

    keys: Tensor
    idf: Tensor
    weight: Tensor
    bias: Tensor

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.keys = nn.Buffer(torch.zeros(features, dtype=torch.int64))
        self.idf = nn.Buffer(torch.zeros(features))
        self.weight = nn.Buffer(torch.zeros(features, classes))
        self.bias = nn.Buffer(torch.zeros(classes))

    def features(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Return rows of length 1, in which counts weigh by their logarithms."""
        weights = (1 + np.log(counts.data)) * self.idf.float().cpu().numpy()[counts.indices]
        rows = np.arange(counts.shape[0]).repeat(np.diff(counts.indptr))
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        return sparse.csr_array((weights, counts.indices, counts.indptr), shape=counts.shape)

    def forward(self, documents: Sequence[np.ndarray]) -> Tensor:
        counts = bags.count(self.keys.cpu().numpy(), documents)
        return bags.multiply(self.features(counts), self.weight) + self.bias
