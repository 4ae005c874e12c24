"""Two graph convolutions over documents and words, computed only where a batch needs them.

Words start from zero vectors. So a word's first layer sees only documents, and a document's second
layer only itself and its words: edges between words count through the words' degrees alone.
"""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from mtl_subphrase.layers import bags
from mtl_subphrase.layers.pack import to_device


class Gcn(nn.Module):
    """`memory` has the graph's documents' vectors, and `word_logits` what words made of them."""

    memory: Tensor

    def __init__(
        self, inputs: int, classes: int, *, width: int, words: int, documents: int
    ) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width, bias=False)
        self.second = nn.Linear(width, classes, bias=False)
        self.first_bias = nn.Parameter(torch.zeros(width))
        self.second_bias = nn.Parameter(torch.zeros(classes))
        self.dropout = nn.Dropout(0.5)
        self.words = nn.Buffer(torch.zeros(words, dtype=torch.int64))
        self.idf = nn.Buffer(torch.zeros(words))
        self.degrees = nn.Buffer(torch.zeros(words))
        self.word_logits = nn.Buffer(torch.zeros(words, classes))
        self.memory = nn.Buffer(torch.zeros(documents, inputs))

    @torch.no_grad()
    def start(
        self, texts: Sequence[np.ndarray], words: np.ndarray, idf: np.ndarray, pmi: sparse.csr_array
    ) -> None:
        """Join the texts to the words, and draw new weights."""
        self.words.copy_(torch.from_numpy(words))
        self.idf.copy_(torch.from_numpy(idf))
        self.degrees.copy_(torch.from_numpy(1 + self._tfidf(texts).sum(0) + pmi.sum(0)))
        self._edges, self._loops = self._normalised(texts)
        self._edges_of_words = self._edges.T.tocsr()
        for layer, bias in ((self.first, self.first_bias), (self.second, self.second_bias)):
            nn.init.xavier_uniform_(layer.weight)
            bias.zero_()

    def _tfidf(self, texts: Sequence[np.ndarray]) -> sparse.csr_array:
        weights = bags.count(self.words.cpu().numpy(), texts)
        weights.data *= self.idf.float().cpu().numpy()[weights.indices]
        return weights

    def _normalised(self, texts: Sequence[np.ndarray]) -> tuple[sparse.csr_array, np.ndarray]:
        """Return the edges to words and to itself of each text, over the roots of their degrees."""
        edges = self._tfidf(texts)
        degrees = 1 + edges.sum(1)
        of_words = self.degrees.float().cpu().numpy()[edges.indices]
        edges.data /= np.sqrt(degrees.repeat(np.diff(edges.indptr)) * of_words)
        return edges, 1 / degrees

    def _outgoing(self, incoming: Tensor) -> Tensor:
        hidden = nn.functional.elu(incoming + self.first_bias)
        return self.second(self.dropout(hidden.to(self.second.weight.dtype))).float()

    def _logits(
        self, projected: Tensor, edges: sparse.csr_array, loops: np.ndarray, of_words: Tensor
    ) -> Tensor:
        own = to_device(loops, projected.device)[:, None]
        from_words = bags.multiply(edges, of_words)
        return own * self._outgoing(own * projected) + from_words + self.second_bias

    def forward(self, vectors: Tensor, texts: Sequence[np.ndarray]) -> Tensor:
        """Let any texts read from their words, and change none."""
        return self._logits(self.first(vectors), *self._normalised(texts), self.word_logits)

    def of_nodes(self, vectors: Tensor, nodes: np.ndarray) -> Tensor:
        """Give some of the graph's documents new vectors, and return their logits."""
        index = to_device(nodes, vectors.device)
        self.memory[index] = vectors.detach().to(self.memory.dtype)
        projected = self.first(vectors)
        everyone = self.first(self.memory).index_copy(0, index, projected)
        edges = self._edges[nodes]
        words = np.unique(edges.indices)
        of_words = self._outgoing(bags.multiply(self._edges_of_words[words], everyone))
        return self._logits(projected, edges[:, words], self._loops[nodes], of_words)

    @torch.no_grad()
    def remember(self, vectors: Tensor) -> None:
        """Take all documents' vectors. Dropout must be off."""
        self.memory.copy_(vectors)
        incoming = bags.multiply(self._edges_of_words, self.first(self.memory))
        self.word_logits.copy_(self._outgoing(incoming))
