"""A GRU over documents of any lengths, without padding."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from mtl_subphrase.layers.linear import compute_dtype, product, ragged_linear, with_round_rows
from mtl_subphrase.layers.words import Steps, Words, take


class Gru(nn.GRU):
    """One layer of `nn.GRU` in one direction, which reads `Words`.

    Its units start with memories of up to about `memory` words (Tallec and Ollivier, 2018). From
    PyTorch's start, which is 1, a last state long knows only of the last few words.
    """

    weight_ih_l0: Tensor
    weight_hh_l0: Tensor
    bias_ih_l0: Tensor
    bias_hh_l0: Tensor

    def __init__(
        self, input_width: int, *, width: int, reverse: bool = False, memory: int = 50
    ) -> None:
        self.width, self.reverse, self.memory = width, reverse, memory
        super().__init__(input_width, width)

    def reset_parameters(self) -> None:
        super().reset_parameters()
        _, update, _ = self.bias_hh_l0.detach().chunk(3)
        update += torch.linspace(0, math.log(self.memory), len(update), device=update.device)

    def forward(self, rows: Tensor, ids: np.ndarray, words: Words) -> Tensor:  # type: ignore[override]
        """Return the state at each word, whose input is the row named in `ids`."""
        steps = words.steps(reverse=self.reverse)
        if not rows.is_cpu:
            return steps.undo(self.stock(take(rows, ids[steps.order]), steps.sizes))
        gates = ragged_linear(rows, self.weight_ih_l0, self.bias_ih_l0)  # once a distinct word
        dtype = compute_dtype(self.weight_hh_l0)
        with torch.autocast("cpu", enabled=False):
            states = _Recurrence.apply(
                gates.float(),
                torch.from_numpy(ids[steps.order]),
                self.weight_hh_l0,
                self.bias_hh_l0,
                steps,
                dtype,
            )
        return steps.undo(states).to(self.weight_hh_l0.dtype)

    def stock(self, inputs: Tensor, sizes: list[int]) -> Tensor:
        """PyTorch's own, which is cuDNN's on a GPU."""
        with torch.autocast(inputs.device.type, enabled=False):
            packed = PackedSequence(inputs.to(self.weight_ih_l0.dtype), torch.tensor(sizes))
            return super().forward(packed)[0].data


class _Recurrence(torch.autograd.Function):
    """On a CPU, autograd would add to the weights' gradient at every step. This does it once.

    Products are in `dtype`, and the state is always in float32.
    """

    @staticmethod
    def forward(
        ctx: Any,
        rows: Tensor,
        ids: Tensor,
        weight: Tensor,
        bias: Tensor,
        steps: Steps,
        dtype: torch.dtype,
    ) -> Tensor:
        width, sizes = weight.shape[1], steps.sizes
        weight, bias = weight.to(dtype), bias.to(dtype)
        gates = rows.index_select(0, ids)
        states = gates.new_empty(len(ids), width)
        state, recalled = gates.new_zeros(sizes[0], width), []
        parts = (gates[:, : 2 * width], *gates.chunk(3, 1), states)
        for size, both, reset, update, new, out in zip(
            sizes, *(part.split(sizes) for part in parts), strict=True
        ):
            if size < len(state):
                state = state[:size]
            hidden = product(state.to(dtype), weight, bias).float()
            for_both, for_new = hidden.split_with_sizes([2 * width, width], 1)
            both.add_(for_both).sigmoid_()
            state = torch.lerp(new.addcmul_(reset, for_new).tanh_(), state, update, out=out)
            recalled.append(for_new)
        if any(ctx.needs_input_grad):
            ctx.save_for_backward(ids, gates, torch.cat(recalled), states, weight)
            ctx.steps, ctx.num_rows = steps, len(rows)
        return states

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        ids, gates, recalled, states, weight = ctx.saved_tensors
        sizes, dtype, width = ctx.steps.sizes, weight.dtype, weight.shape[1]
        reset, update, new = gates.chunk(3, 1)
        earlier = torch.from_numpy(ctx.steps.earlier)
        previous = torch.empty_like(states)
        previous[: sizes[0]] = 0
        torch.index_select(states, 0, earlier, out=previous[sizes[0] :])

        # How a state changes with each gate's argument, for all steps at once.
        slopes = gates.new_empty(len(ids), 3, width)
        by_reset, by_update, by_recalled = slopes.unbind(1)
        by_new = torch.ops.aten.tanh_backward(1 - update, new)
        torch.ops.aten.sigmoid_backward(by_new * recalled, reset, grad_input=by_reset)
        torch.ops.aten.sigmoid_backward(previous - new, update, grad_input=by_update)
        torch.mul(by_new, reset, out=by_recalled)

        grad, transposed = grad.clone(), weight.T.contiguous()
        flat = slopes.view(len(ids), -1)
        parts = (slopes, flat, grad[:, None], grad, update)
        steps = list(zip(*(part.split(sizes) for part in parts), strict=True))
        for step in reversed(range(len(sizes))):
            own_slopes, own_flat, column, own, own_update = steps[step]
            own_slopes.mul_(column)
            if step:
                before = steps[step - 1][3][: sizes[step]]
                through_gates = product(own_flat.to(dtype), transposed).float()
                before.addcmul_(own, own_update).add_(through_gates)

        for_weight = with_round_rows(flat.to(dtype)).T @ with_round_rows(previous.to(dtype))
        for_bias = flat.sum(0)
        torch.mul(by_new, grad, out=by_recalled)  # now the gradient of the input's gates
        for_rows = flat.new_zeros(ctx.num_rows, 3 * width).index_add_(0, ids, flat)
        return for_rows, None, for_weight, for_bias, None, None
