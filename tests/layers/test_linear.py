import pytest
import torch
from torch import nn

from mtl_subphrase.layers.linear import OneDnnLinear


@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("shape", [(5,), (1,), (1, 33), (4, 7)])
def test_equals_the_stock_layer(autocast, bias, shape):
    torch.manual_seed(0)
    ours, stock = OneDnnLinear(24, 10, bias), nn.Linear(24, 10, bias)
    stock.load_state_dict(ours.state_dict())
    wide = torch.randn(*shape, 48, requires_grad=True)
    results = []
    for layer in (ours, stock):
        with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
            output = layer(wide[..., ::2])  # not contiguous
        results.append(
            (output, *torch.autograd.grad(output.square().sum(), [wide, *layer.parameters()]))
        )
    tolerance = 2e-2 if autocast else 1e-5
    torch.testing.assert_close(*results, atol=tolerance, rtol=tolerance)
