import math

import pytest
import torch

from mtl_subphrase.layers.rove import Rove, rove_losses
from mtl_subphrase.layers.words import Words


def test_bme_by_hand():
    rove = Rove(characters="abc", width=4, hidden_width=4, edge=2)
    parts = rove.bme(["abcb?", "C", ""]).reshape(3, 5, 5)[..., 1:]  # unknown, a, b, c
    a, b, c, unknown, none = [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0] * 4
    assert parts.tolist() == [[a, b, [1, 1, 2, 1], b, unknown], [c, none, c, none, c], [none] * 5]


def test_a_vector_has_unit_length_and_depends_on_both_sides():
    torch.manual_seed(0)
    rove = Rove(characters="abc", width=4, hidden_width=4)
    vectors = rove(Words.of([["a", "b", "c"], ["c", "b", "c"], ["a", "b", "a"]]))
    torch.testing.assert_close(vectors.norm(dim=1), torch.ones(9))
    assert torch.pdist(vectors[1::3]).min() > 1e-3


@pytest.mark.parametrize("windows", [[0, 0, 0, 1, 2, 2], [0, 0], [0]])
def test_the_loss_is_the_published_formula(windows):
    torch.manual_seed(0)
    vectors = torch.nn.functional.normalize(torch.randn(len(windows), 5)).requires_grad_()

    def naive(i):
        s = (vectors @ vectors[i]).tolist()
        near = sum(math.exp(-s[j]) for j, w in enumerate(windows) if w == windows[i] and j != i)
        far = sum(math.exp(s[j]) for j, w in enumerate(windows) if w != windows[i])
        return math.log(near or 1) + math.log(far or 1)

    losses = rove_losses(vectors, torch.tensor(windows))
    assert losses.tolist() == pytest.approx([naive(i) for i in range(len(windows))], abs=1e-5)
    assert torch.autograd.grad(losses.sum(), vectors)[0].isfinite().all()
