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


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, input: Tensor, weight: Tensor, bias: Tensor | None, dtype: torch.dtype
    ) -> Tensor:
        input, weight = input.to(dtype), weight.to(dtype)
        ctx.save_for_backward(input, weight)
        return _linear(input, weight, None if bias is None else bias.to(dtype))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        input, weight = ctx.saved_tensors
        rows, grad_rows = input.reshape(-1, input.shape[-1]), grad.reshape(-1, grad.shape[-1])
        # `matmul` reaches oneDNN by itself in bfloat16, and needs no transposed copy there.
        multiply = _linear if grad.dtype == torch.float32 else nn.functional.linear
        for_input, for_weight, for_bias, _ = ctx.needs_input_grad
        return (
            multiply(grad_rows, weight.T).view(input.shape) if for_input else None,
            multiply(grad_rows.T, rows.T) if for_weight else None,
            grad_rows.sum(0) if for_bias else None,
            None,
        )


class OneDnnLinear(nn.Linear):
    """`nn.Linear`, faster on x86 CPUs and unchanged elsewhere."""

    def forward(self, input: Tensor) -> Tensor:
        autocast = torch.is_autocast_enabled("cpu") and self.weight.dtype != torch.float64
        dtype = torch.get_autocast_dtype("cpu") if autocast else self.weight.dtype
        if (
            input.device.type != "cpu"
            or dtype not in _ONEDNN_DTYPES
            or input.numel() == 0
            or torch.compiler.is_compiling()
        ):
            return super().forward(input)
        return _OneDnnLinear.apply(input, self.weight, self.bias, dtype)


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
