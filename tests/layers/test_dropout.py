import math

import pytest
import torch

from mtl_subphrase.layers.dropout import ByteDropout, dropout_mask


@pytest.mark.parametrize("p", [0.001, 0.1, 0.25, 0.9])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_rate_scale_and_independence(p, dtype):
    torch.manual_seed(0)
    size, like = 4_000_003, torch.empty(0, dtype=dtype)
    mask = dropout_mask(size, p, like)
    dropped, again = mask == 0, dropout_mask(size, p, like) == 0
    assert mask[~dropped].eq(torch.tensor(1 / (1 - p), dtype=dtype)).all()
    # Four standard errors: rounding 0.1 to a multiple of 1/256 would miss by ten.
    events = [(dropped, p), (dropped[1:] & dropped[:-1], p * p), (dropped & again, p * p)]
    for event, rate in events:
        assert event.float().mean().item() == pytest.approx(
            rate, abs=4 * math.sqrt(rate * (1 - rate) / size)
        )


def test_follows_the_torch_seed_and_rests_in_evaluation():
    layer, ones = ByteDropout(0.5), torch.ones(7, 31)
    outputs = []
    for seed in (0, 0, 1):
        torch.manual_seed(seed)
        outputs.append(layer(ones))
    assert outputs[0].equal(outputs[1])
    assert not outputs[0].equal(outputs[2])
    assert layer.eval()(ones).equal(ones)
    assert ByteDropout(1.0)(ones).count_nonzero() == 0
