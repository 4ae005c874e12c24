import numpy as np
import pytest
import torch

from mtl_subphrase.layers.char_cnn import CharacterIds, CharCnn
from mtl_subphrase.layers.words import Words
from tests.builders import DEVICES


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("kernel", "stride", "longest"), [(5, 1, 9), (15, 2, 9), (15, 2, 400)])
def test_equals_a_stock_convolution_on_each_word_alone(device, kernel, stride, longest):
    torch.manual_seed(0)
    generator = np.random.default_rng(0)
    lengths = [1, 2, *generator.integers(1, longest, 6)]
    words = Words.of([["".join(generator.choice(list("abcя ?"), n)) for n in lengths]])
    sizes = {"character_width": 4, "width": 7, "kernel": kernel, "stride": stride}
    cnn = CharCnn(characters="abcdя ", **sizes).to(device)
    cnn.convolution.bias.data.normal_()

    def stock(word):
        ids = [0] * (kernel // 2) + ["abcdя ".find(c) + 2 for c in word] + [0] * (kernel // 2)
        embedded = cnn.embedding(torch.tensor(ids, device=device)).T
        return torch.nn.Conv1d.forward(cnn.convolution, embedded).relu().max(1).values

    ours, expected = cnn(words), torch.stack(list(map(stock, words.distinct)))
    torch.testing.assert_close(ours, expected, atol=1e-4, rtol=1e-3)
    direction = torch.randn_like(ours)
    gradients = [
        torch.autograd.grad(out, list(cnn.parameters()), direction) for out in (ours, expected)
    ]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_capitals_are_read_as_small_letters():
    ids, starts, lengths = CharacterIds("aéßя")(["aÉ", "", "ЯßZ😀"], margin=1)
    assert ids.tolist() == [0, 2, 3, 0, 0, 5, 4, 1, 1, 0]
    assert (starts.tolist(), lengths.tolist()) == ([1, 4, 5], [2, 0, 4])
