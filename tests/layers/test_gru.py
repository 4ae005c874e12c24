import numpy as np
import pytest
import torch

from mtl_subphrase.layers.gru import Gru
from mtl_subphrase.layers.poolers import AttentionPooler
from mtl_subphrase.layers.words import Words
from tests.builders import DEVICES


def random_words(lengths):
    generator = np.random.default_rng(0)
    return Words.of(generator.choice(list("abcdefg"), length).tolist() for length in lengths)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("lengths", [[1], [1, 1], [3, 40, 1, 3, 17]])
@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 1e-4), (True, 0.05)])
def test_equals_the_stock_gru_on_each_document_alone(device, reverse, lengths, bf16, tolerance):
    torch.manual_seed(0)
    words, gru = random_words(lengths), Gru(5, width=6, reverse=reverse).to(device)
    rows = torch.randn(len(words.distinct), 5, device=device, requires_grad=True)
    flip = [0] * reverse
    documents = rows[words.ids].split(lengths)
    expected = torch.cat([torch.nn.GRU.forward(gru, x.flip(flip))[0].flip(flip) for x in documents])
    with torch.autocast(device, torch.bfloat16, enabled=bf16):
        ours = gru(rows, words.ids, words)
    steps = words.steps(reverse=reverse)
    as_on_a_gpu = steps.undo(gru.stock(rows[words.ids[steps.order]], steps.sizes))
    close = {"atol": tolerance, "rtol": tolerance}
    torch.testing.assert_close([ours, as_on_a_gpu], [expected] * 2, **close)
    direction, inputs = torch.randn_like(ours), [rows, *gru.parameters()]
    gradients = [torch.autograd.grad(out, inputs, direction) for out in (ours, expected)]
    torch.testing.assert_close(*gradients, **close)


def test_attention_is_the_papers_equation():
    torch.manual_seed(0)
    lengths, pooler = [4, 1, 9], AttentionPooler(6)
    states = torch.randn(sum(lengths), 6)
    weight, bias, query = pooler.keys.weight, pooler.keys.bias, pooler.query.weight[0]
    expected = [
        ((h @ weight.T + bias).tanh() @ query).softmax(0) @ h for h in states.split(lengths)
    ]
    torch.testing.assert_close(pooler(states, random_words(lengths)), torch.stack(expected))
