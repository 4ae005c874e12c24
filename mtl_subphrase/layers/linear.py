"""A linear layer that calls oneDNN directly on x86 CPUs.

`nn.Linear` copies the bias into the output before it multiplies, and sends float32 to MKL, which
runs at half speed on AMD processors.
"""

import platform
from typing import Any

import torch
from torch import Tensor, nn


def _onednn_dtypes() -> set[torch.dtype]:
    if not torch.backends.mkldnn.is_available() or platform.machine() not in ("x86_64", "AMD64"):
        return set()
    has_bf16 = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return {torch.float32, torch.bfloat16} if has_bf16 else {torch.float32}


_ONEDNN_DTYPES = _onednn_dtypes()
_USUAL_ROWS = 1024


def product(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`linear` on CPU tensors of one type, outside autograd."""
    if weight.dtype not in _ONEDNN_DTYPES:
        return nn.functional.linear(input, weight, bias)
    return torch.ops.mkldnn._linear_pointwise.default(input, weight, bias, "none", [], "")


def compute_dtype(weight: Tensor) -> torch.dtype:
    """Return the type that a CPU is to multiply by this weight in."""
    autocast = torch.is_autocast_enabled("cpu") and weight.dtype != torch.float64
    return torch.get_autocast_dtype("cpu") if autocast else weight.dtype


def round_up(rows: int) -> int:
    """Allow 16 sizes in each doubling, since the CPU keeps a compiled kernel for every shape."""
    step = max(16, 2 ** (rows.bit_length() - 5))
    return -(-rows // step) * step


def with_round_rows(matrix: Tensor) -> Tensor:
    if not matrix.is_cpu:
        return matrix
    return torch.cat(
        [matrix, matrix.new_zeros(round_up(len(matrix)) - len(matrix), *matrix.shape[1:])]
    )


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, input: Tensor, weight: Tensor, bias: Tensor | None, dtype: torch.dtype
    ) -> Tensor:
        input, weight = input.to(dtype), weight.to(dtype)
        ctx.save_for_backward(input, weight)
        return product(input, weight, None if bias is None else bias.to(dtype))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        input, weight = ctx.saved_tensors
        rows, grad_rows = input.reshape(-1, input.shape[-1]), grad.reshape(-1, grad.shape[-1])
        # `matmul` reaches oneDNN by itself in bfloat16, and needs no transposed copy there.
        multiply = product if grad.dtype == torch.float32 else nn.functional.linear
        for_input, for_weight, for_bias, _ = ctx.needs_input_grad
        return (
            multiply(grad_rows, weight.T).view(input.shape) if for_input else None,
            multiply(grad_rows.T, rows.T) if for_weight else None,
            grad_rows.sum(0) if for_bias else None,
            None,
        )


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    dtype = compute_dtype(weight)
    if (
        input.device.type != "cpu"
        or dtype not in _ONEDNN_DTYPES
        or input.numel() == 0
        or torch.compiler.is_compiling()
    ):
        return nn.functional.linear(input, weight, bias)
    return _OneDnnLinear.apply(input, weight, bias, dtype)


def ragged_linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """For a matrix whose number of rows differs in every call."""
    return linear(with_round_rows(input), weight, bias)[: len(input)]


class OneDnnLinear(nn.Linear):
    """`nn.Linear`, faster on x86 CPUs and unchanged elsewhere."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class RaggedLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return ragged_linear(input, self.weight, self.bias)


class FrozenLinear(nn.Module):
    """A linear layer for prediction only, with its weight laid out once as oneDNN wants it."""

    def __init__(self, linear: nn.Linear, *, gelu: bool = False) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _USUAL_ROWS)
        self._bias = None if linear.bias is None else linear.bias.detach()
        self._then: tuple[str, list[float], str] = (
            ("gelu", [], "none") if gelu else ("none", [], "")
        )

    @staticmethod
    def can_replace(linear: nn.Linear) -> bool:
        return linear.weight.is_cpu and linear.weight.dtype in _ONEDNN_DTYPES

    def forward(self, input: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(input, self._weight, self._bias, *self._then)
