import pytest
import torch

from mtl_subphrase.layers.lstm import BiLstm, stock
from mtl_subphrase.layers.word_cnn import WordCnn
from tests.builders import DEVICES
from tests.layers.test_gru import random_words


def plain_lstm(context, sentence):
    for layer in context.layers:
        sentence = layer(sentence)[0]
    return sentence


def plain_cnn(context, sentence):
    for layer in context.layers:
        weight = layer.weight.unflatten(1, (7, -1)).mT
        sentence = torch.conv1d(sentence.T, weight, layer.bias, padding=3).T.relu()
    return sentence


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("lengths", [[1], [1, 1], [3, 40, 1, 3, 17]])
@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 1e-4), (True, 0.05)])
@pytest.mark.parametrize("plain", [plain_lstm, plain_cnn])
def test_equals_pytorch_on_each_sentence_alone(plain, device, lengths, bf16, tolerance):
    torch.manual_seed(0)
    if plain is plain_lstm:
        context = BiLstm(5, cells=6, layers=2, dropout=0).to(device)
    else:
        context = WordCnn(5, width=6, kernel=7, layers=2, dropout=0).to(device)
    words = random_words(lengths)
    rows = torch.randn(len(words.distinct), 5, device=device, requires_grad=True)
    expected = torch.cat([plain(context, own) for own in rows[words.ids].split(lengths)])
    with torch.autocast(device, torch.bfloat16, enabled=bf16):
        ours = context(rows, words.ids, words).float()
    close = {"atol": tolerance, "rtol": tolerance}
    torch.testing.assert_close(ours, expected, **close)
    if bf16 and plain is plain_cnn:
        return  # rounding can put a ReLU on its other side
    direction, inputs = torch.randn_like(ours), [rows, *context.parameters()]
    gradients = [torch.autograd.grad(out, inputs, direction) for out in (ours, expected)]
    torch.testing.assert_close(*gradients, **close)


def test_the_lstms_path_for_a_gpu_is_the_same():
    words, context = random_words([3, 9, 1]), BiLstm(5, cells=6, layers=1, dropout=0)
    rows = torch.randn(len(words.distinct), 5)
    as_on_a_gpu = stock(context.layers[0], rows[words.ids], words)
    torch.testing.assert_close(as_on_a_gpu, context(rows, words.ids, words))
