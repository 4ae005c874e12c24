import pytest
import torch
from torch.nn.functional import binary_cross_entropy, one_hot

from mtl_subphrase.layers.losses import softmax_bce


@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_equals_bce_on_softmax_outputs(classes, smoothing):
    torch.manual_seed(0)
    logits, targets = torch.randn(9, classes, requires_grad=True), torch.randint(classes, (9,))
    targets[:2] = -100
    truth = one_hot(targets[2:], classes) * (1 - smoothing) + smoothing / classes
    ours = softmax_bce(logits, targets, smoothing=smoothing) / 7
    expected = binary_cross_entropy(logits[2:].softmax(-1), truth)
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits) for loss in (ours, expected)))


def test_a_confident_mistake_keeps_its_gradient():
    logits = torch.tensor([[200.0, 0.0]], requires_grad=True)
    loss = softmax_bce(logits, torch.tensor([1]))
    loss.backward()
    assert loss.item() == pytest.approx(200)
    assert logits.grad.tolist() == [[1, -1]]
