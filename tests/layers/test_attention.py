import random

import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention
from torch.utils._python_dispatch import TorchDispatchMode

from mtl_subphrase.layers import attention
from mtl_subphrase.layers.attention import packed_attention
from mtl_subphrase.layers.pack import Pack
from tests.builders import needs_gpu


def each_document_alone(query, key, value, lengths, scale, reach=None):
    outputs = []
    for q, k, v in zip(*(tensor.split(lengths) for tensor in (query, key, value)), strict=True):
        position = torch.arange(len(q), device=q.device)
        mask = None if reach is None else (position - position[:, None]).abs() <= reach
        heads_first = (tensor.transpose(0, 1) for tensor in (q, k, v))
        outputs.append(
            scaled_dot_product_attention(*heads_first, mask, scale=scale).transpose(0, 1)
        )
    return torch.cat(outputs)


def random_inputs(lengths, heads=3, width=8, **options):
    torch.manual_seed(0)
    return [torch.randn(sum(lengths), heads, width, requires_grad=True, **options) for _ in "qkv"]


def with_gradients(output, inputs):
    direction = torch.linspace(-1, 1, output.numel(), device=output.device).view(output.shape)
    return output.float(), *torch.autograd.grad((output * direction).sum(), inputs)


@pytest.mark.parametrize("seed", range(12))
def test_equals_attention_on_each_document_alone(seed):
    generator = random.Random(seed)
    lengths = generator.choices([1, 2, 15, 16, 17, 33, 90, 300], k=generator.randint(1, 12))
    reach = generator.choice([None, None, 0, 5])
    inputs = random_inputs(lengths, dtype=torch.float64)
    ours = packed_attention(*inputs, Pack(lengths), scale=0.3, reach=reach)
    expected = each_document_alone(*inputs, lengths, 0.3, reach)
    torch.testing.assert_close(with_gradients(ours, inputs), with_gradients(expected, inputs))


def test_gradient_with_dropout_matches_finite_differences():
    def attend(*inputs):
        torch.manual_seed(1)
        return packed_attention(*inputs, Pack([3, 18]), scale=0.5, dropout=0.3)

    assert torch.autograd.gradcheck(attend, random_inputs([3, 18], 2, 2, dtype=torch.float64))


def test_not_even_nan_crosses_to_another_document():
    inputs = [tensor.detach() for tensor in random_inputs([5, 7, 6])]
    for tensor in inputs:
        tensor[5:12] = torch.nan
    output = packed_attention(*inputs, Pack([5, 7, 6]), scale=1.0)
    assert output.isnan().flatten(1).any(1).tolist() == [False] * 5 + [True] * 7 + [False] * 6


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_dropout_falls_on_attention_weights_at_its_rate(device):
    # With equal scores and one-hot values, the output is the matrix of weights itself.
    value = torch.eye(64, device=device, dtype=torch.bfloat16)[:, None].repeat(4, 8, 1)
    zeros = torch.zeros_like(value)
    torch.manual_seed(0)
    weights = packed_attention(
        zeros, zeros, value, Pack([64] * 4, device=device), scale=1.0, dropout=0.2
    )
    assert (weights == 0).float().mean().item() == pytest.approx(0.2, abs=0.01)
    assert weights.max().item() == pytest.approx(1 / 64 / 0.8, rel=0.01)


def test_flash_kernel_is_called_by_its_schema(monkeypatch):
    """Without a GPU this checks the call, and not the kernel."""
    calls = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            if function is not torch.ops.aten._flash_attention_forward.default:
                return function(*args, **kwargs or {})
            names = [argument.name for argument in function._schema.arguments]
            calls.append(dict(zip(names, args, strict=False)) | kwargs)
            return tuple(args[0].clone() for _ in range(5))

    monkeypatch.setattr(attention, "_has_flash_kernel", lambda query: True)
    with Recorder():
        packed_attention(*random_inputs([4, 9]), Pack([4, 9]), scale=0.3, dropout=0.1, reach=2)
    (call,) = calls
    assert call["cum_seq_q"].dtype == torch.int32
    assert call["cum_seq_q"].tolist() == call["cum_seq_k"].tolist() == [0, 4, 13]
    names = "max_q max_k dropout_p is_causal scale window_size_left window_size_right"
    assert [call[name] for name in names.split()] == [9, 9, 0.1, False, 0.3, 2, 2]


@needs_gpu
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("reach", [None, 5])
def test_on_cuda_equals_attention_on_each_document_alone(dtype, reach):
    lengths = [1, 17, 256, 90]
    inputs = random_inputs(lengths, width=64, device="cuda")
    pack = Pack(lengths, device="cuda")
    ours = packed_attention(*(t.to(dtype) for t in inputs), pack, scale=0.125, reach=reach)
    expected = each_document_alone(*inputs, lengths, 0.125, reach)
    tolerance = 1e-4 if dtype == torch.float32 else 5e-2
    torch.testing.assert_close(
        with_gradients(ours, inputs),
        with_gradients(expected, inputs),
        atol=tolerance,
        rtol=tolerance,
    )
