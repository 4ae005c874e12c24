import math
import random
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
import torch

from mtl_subphrase.layers.gcn import Gcn
from mtl_subphrase.models import graph as graph_module
from mtl_subphrase.models.graph import Graph


def make_texts(seed):
    generator = random.Random(seed)
    weights = [1 / rank for rank in range(1, 61)]
    lengths = [0, 1, 19, 20, 21, *(generator.randint(2, 70) for _ in range(15))]
    return [np.array(generator.choices(range(60), weights, k=n), np.int32) for n in lengths]


def naive_graph(texts):
    """Return the words, and the weights among documents and then words, as in the paper."""
    counts = Counter(token for text in texts for token in text.tolist())
    words = sorted(token for token, n in counts.items() if n >= 5 and token != 2)
    node = {word: len(texts) + i for i, word in enumerate(words)}
    kept = [[node[token] for token in text.tolist() if token in node] for text in texts]
    windows = [set(t[i : i + 20]) for t in kept if t for i in range(max(1, len(t) - 19))]
    alone = Counter(word for window in windows for word in window)
    weights = np.eye(len(texts) + len(words))
    for (a, b), n in Counter(pair for own in windows for pair in permutations(own, 2)).items():
        weights[a, b] = max(0, math.log(n * len(windows) / alone[a] / alone[b]))
    for i, text in enumerate(kept):
        for word, n in Counter(text).items():
            idf = math.log(len(texts) / sum(word in other for other in kept))
            weights[i, word] = weights[word, i] = n * idf
    return words, weights


@pytest.mark.parametrize("seed", range(5))
def test_the_graph_equals_a_naive_one(seed, monkeypatch):
    monkeypatch.setattr(graph_module, "_TOKENS_AT_ONCE", [10**6, 100, 7][seed % 3])
    texts = make_texts(seed)
    graph, (words, weights) = Graph.of(texts, [2]), naive_graph(texts)
    assert graph.words.tolist() == words
    among_words = weights[len(texts) :, len(texts) :] - np.eye(len(words))
    assert among_words.any()
    np.testing.assert_allclose(graph.pmi.toarray(), among_words, atol=1e-9)


def test_logits_and_gradients_equal_two_dense_convolutions():
    torch.manual_seed(0)
    texts = make_texts(0)
    graph, (words, weights) = Graph.of(texts, [2]), naive_graph(texts)
    gcn = Gcn(8, 3, width=5, words=len(words), documents=len(texts)).eval()
    gcn.start(texts, graph.words, graph.idf, graph.pmi)
    gcn.first_bias.data.normal_()
    gcn.second_bias.data.normal_()
    roots = weights.sum(1) ** -0.5
    adjacency = torch.from_numpy(weights * roots * roots[:, None]).float()
    old, nodes = torch.randn(len(texts), 8), np.array([7, 0, 3, 12])
    fresh = torch.randn(4, 8, requires_grad=True)
    vectors = old.index_copy(0, torch.from_numpy(nodes), fresh)
    features = torch.cat([vectors, torch.zeros(len(words), 8)])
    hidden = torch.nn.functional.elu(adjacency @ gcn.first(features) + gcn.first_bias)
    dense = (adjacency @ gcn.second(hidden) + gcn.second_bias)[: len(texts)]

    gcn.remember(old)
    ours, inputs = gcn.of_nodes(fresh, nodes), [fresh, *gcn.parameters()]
    torch.testing.assert_close(ours, dense[nodes])
    gradients = (torch.autograd.grad(own.square().sum(), inputs) for own in (ours, dense[nodes]))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
    # A text of the graph gets the same answer when it is given as a new one.
    gcn.remember(vectors)
    torch.testing.assert_close(gcn(vectors, texts), dense)
