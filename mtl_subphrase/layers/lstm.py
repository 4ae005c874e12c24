"""A bidirectional LSTM over sentences of any lengths, without padding."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from mtl_subphrase.layers.dropout import ByteDropout
from mtl_subphrase.layers.linear import compute_dtype, ragged_linear, with_round_rows
from mtl_subphrase.layers.words import Steps, Words, take


class BiLstm(nn.Module):
    """Layers of `cells` in each direction, with dropout between them."""

    def __init__(self, input_width: int, *, cells: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.width = 2 * cells
        widths = [input_width, *[self.width] * (layers - 1)]
        self.layers: Any = nn.ModuleList(nn.LSTM(n, cells, bidirectional=True) for n in widths)
        self.dropout = ByteDropout(dropout)

    def forward(self, rows: Tensor, ids: np.ndarray, words: Words) -> Tensor:
        """Return the states at each word, whose input is the row named in `ids`."""
        states, directions = take(rows, ids), (words.steps(), words.steps(reverse=True))
        for depth, layer in enumerate(self.layers):
            inputs = self.dropout(states) if depth else states
            states = _own(layer, inputs, directions) if rows.is_cpu else stock(layer, inputs, words)
        return states


def stock(layer: Any, inputs: Tensor, words: Words) -> Tensor:
    """PyTorch's own, which is cuDNN's on a GPU."""
    steps = words.steps()
    with torch.autocast(inputs.device.type, enabled=False):
        ordered = take(inputs, steps.order).to(layer.weight_ih_l0.dtype)
        return steps.undo(layer(PackedSequence(ordered, torch.tensor(steps.sizes)))[0].data)


def _own(layer: Any, inputs: Tensor, directions: tuple[Steps, Steps]) -> Tensor:
    gates = [
        ragged_linear(take(inputs, steps.order), weight, bias + other_bias)
        for steps, (weight, _, bias, other_bias) in zip(directions, layer.all_weights, strict=True)
    ]
    recurrent = torch.stack([layer.weight_hh_l0, layer.weight_hh_l0_reverse])
    dtype = compute_dtype(recurrent)
    with torch.autocast("cpu", enabled=False):
        both = _Recurrence.apply(torch.stack(gates).float(), recurrent, directions[0], dtype)
    states = [steps.undo(own) for steps, own in zip(directions, both, strict=True)]
    return torch.cat(states, 1).to(recurrent.dtype)


class _Recurrence(torch.autograd.Function):
    """Both directions in one loop, with the weights' gradient taken once and not at every step.

    Tensors are (direction, row, width). That last product is in `dtype`; the loop is in float32.
    """

    @staticmethod
    def forward(
        ctx: Any, gates: Tensor, weight: Tensor, steps: Steps, dtype: torch.dtype
    ) -> Tensor:
        width, weight = weight.shape[2], weight.float()
        transposed = weight.mT.contiguous()
        active = torch.empty_like(gates)
        new, cells, squashed, states = gates.new_empty(4, *gates.shape[:2], width)
        keep, forget, _, show = active.chunk(4, 2)
        cell = state = gates.new_zeros(2, steps.sizes[0], width)
        parts = (gates, active, keep, forget, show, new, cells, squashed, states)
        for size, (given, own, i, f, o, g, c, squash, h) in zip(
            steps.sizes, _by_step(parts, steps), strict=True
        ):
            if size < state.shape[1]:
                cell, state = cell[:, :size], state[:, :size]
            arguments = torch.baddbmm(given, state, transposed)
            torch.sigmoid(arguments, out=own)
            torch.tanh(arguments[..., 2 * width : 3 * width], out=g)
            cell = torch.mul(f, cell, out=c).addcmul_(i, g)
            state = torch.mul(o, torch.tanh(cell, out=squash), out=h)
        states = states.clone()  # an output must not share memory with what is saved
        ctx.save_for_backward(active, new, cells, squashed, states, weight)
        ctx.steps, ctx.dtype = steps, dtype
        return states

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        active, new, cells, squashed, states, weight = ctx.saved_tensors
        steps, aten = ctx.steps, torch.ops.aten
        first, earlier = steps.sizes[0], torch.from_numpy(steps.earlier)
        keep, forget, _, show = active.chunk(4, 2)

        # How the cell, or for the last gate the state, changes with each gate's argument.
        slopes = torch.empty_like(active)
        by_keep, by_forget, by_new, by_show = slopes.chunk(4, 2)
        aten.sigmoid_backward(new, keep, grad_input=by_keep)
        by_forget[:, :first] = 0
        previous = cells.index_select(1, earlier)
        aten.sigmoid_backward(previous, forget[:, first:], grad_input=by_forget[:, first:])
        aten.tanh_backward(keep, new, grad_input=by_new)
        aten.sigmoid_backward(squashed, show, grad_input=by_show)
        by_cell = aten.tanh_backward(show, squashed)

        grad, for_cells = grad.clone(), torch.zeros_like(cells)
        inner = slopes.unflatten(2, (4, -1))[:, :, :3]
        parts = (grad, for_cells, for_cells[:, :, None], by_cell, inner, by_show, slopes, forget)
        rows = _by_step(parts, steps)
        for step in reversed(range(len(rows))):
            state, cell, column, through, own_inner, own_show, own, f = rows[step]
            cell.addcmul_(state, through)
            own_inner.mul_(column)
            own_show.mul_(state)
            if step:
                state_before, cell_before = (t[:, : state.shape[1]] for t in rows[step - 1][:2])
                state_before.add_(torch.bmm(own, weight))
                torch.mul(cell, f, out=cell_before)

        pairs = zip(slopes[:, first:], states.index_select(1, earlier), strict=True)
        for_weight = [
            with_round_rows(own.to(ctx.dtype)).T @ with_round_rows(before.to(ctx.dtype))
            for own, before in pairs
        ]
        return slopes, torch.stack(for_weight), None, None


def _by_step(tensors: tuple[Tensor, ...], steps: Steps) -> list[tuple[Tensor, ...]]:
    return list(zip(*(tensor.split(steps.sizes, 1) for tensor in tensors), strict=True))
