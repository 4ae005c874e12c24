"""Self-attention over a pack, in which no document sees another."""

from typing import Any

import torch
from torch import Tensor

from mtl_subphrase.layers.dropout import dropout_mask
from mtl_subphrase.layers.pack import BLOCK, Blocks, Pack


def packed_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    pack: Pack,
    *,
    scale: float,
    dropout: float = 0.0,
    reach: int | None = None,
) -> Tensor:
    """Attend within each document. The tensors, and the result, are (tokens, heads, width).

    With `reach`, a token sees only those at most that far from it.
    """
    device_type = query.device.type
    if torch.is_autocast_enabled(device_type):
        dtype = torch.get_autocast_dtype(device_type)
        query, key, value = query.to(dtype), key.to(dtype), value.to(dtype)
    if _has_flash_kernel(query):
        # The operator behind `torch.nn.attention.varlen`, whose wrapper does not pass dropout on.
        return torch.ops.aten._flash_attention_forward(
            query, key, value, pack.bounds, pack.bounds, pack.longest, pack.longest, dropout,
            is_causal=False, return_debug_mask=False, scale=scale,
            window_size_left=reach, window_size_right=reach,
        )[0]  # fmt: skip
    blocks = pack.blocks(query.shape[1])
    return _BlockedAttention.apply(query, key, value, blocks, scale, dropout, reach)


def _has_flash_kernel(query: Tensor) -> bool:
    return (
        query.is_cuda
        and query.dtype in (torch.bfloat16, torch.float16)
        # Wider heads have no backward pass with dropout on cards such as the A6000.
        and query.shape[-1] in range(8, 193, 8)
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(query.device) >= (8, 0)
    )


def _to_blocks(packed: Tensor, blocks: Blocks) -> Tensor:
    return packed.reshape(-1, packed.shape[-1]).index_select(0, blocks.gather)


def _matrices(blocked: Tensor, blocks: Blocks) -> list[Tensor]:
    parts = blocked.split([count * length for count, length in blocks.shapes])
    return [part.view(*shape, -1) for part, shape in zip(parts, blocks.shapes, strict=True)]


def _masks(flat: Tensor | None, blocks: Blocks) -> list[Any]:
    if flat is None:
        return [None] * len(blocks.shapes)
    parts = flat.split([count * length**2 for count, length in blocks.shapes])
    return [part.view(*shape, -1) for part, shape in zip(parts, blocks.shapes, strict=True)]


class _BlockedAttention(torch.autograd.Function):
    """Matrix products over groups small enough to stay in the cache.

    The backward pass is written out because autograd would allocate and zero a whole pack for each
    group's slice.
    """

    @staticmethod
    def forward(
        ctx: Any,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        blocks: Blocks,
        scale: float,
        dropout: float,
        reach: int | None,
    ) -> Tensor:
        shape = query.shape
        query, key, value = (_to_blocks(tensor, blocks) for tensor in (query, key, value))
        query.mul_(scale)
        output = torch.empty_like(value)
        num_scores = sum(count * length**2 for count, length in blocks.shapes)
        mask = dropout_mask(num_scores, dropout, query) if dropout else None
        # Not -inf: a surplus row may have no key within reach, and must not turn NaN.
        hidden = torch.finfo(query.dtype).min
        all_weights = []
        for q, k, v, out, past_end, keep in zip(
            *(_matrices(tensor, blocks) for tensor in (query, key, value, output)),
            blocks.past_end,
            _masks(mask, blocks),
            strict=True,
        ):
            scores = torch.bmm(q, k.mT)
            scores[..., -BLOCK:].masked_fill_(past_end, hidden)
            if reach is not None and q.shape[1] > reach:
                position = torch.arange(q.shape[1], device=q.device)
                scores.masked_fill_((position - position[:, None]).abs() > reach, hidden)
            weights = torch.softmax(scores, -1, dtype=scores.dtype)
            torch.bmm(weights if keep is None else torch.mul(weights, keep, out=scores), v, out=out)
            if any(ctx.needs_input_grad):
                all_weights.append(weights)
        ctx.save_for_backward(query, key, value, mask, *all_weights)
        ctx.blocks, ctx.scale = blocks, scale
        return output.index_select(0, blocks.scatter).view(shape)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        query, key, value, mask, *all_weights = ctx.saved_tensors
        blocks = ctx.blocks
        grad_output = _to_blocks(grad, blocks).index_fill_(0, blocks.surplus, 0)
        grads = [torch.empty_like(query) for _ in range(3)]
        for q, k, v, grad_out, grad_q, grad_k, grad_v, weights, keep in zip(
            *(_matrices(tensor, blocks) for tensor in (query, key, value, grad_output, *grads)),
            all_weights,
            _masks(mask, blocks),
            strict=True,
        ):
            torch.bmm((weights if keep is None else weights * keep).mT, grad_out, out=grad_v)
            grad_weights = torch.bmm(grad_out, v.mT)
            if keep is not None:
                grad_weights.mul_(keep)
            grad_scores = torch._softmax_backward_data(grad_weights, weights, -1, weights.dtype)
            torch.bmm(grad_scores, k, out=grad_q)
            torch.bmm(grad_scores.mT, q, out=grad_k)
        grads[0].mul_(ctx.scale)
        packed = (blocked.index_select(0, blocks.scatter).view(grad.shape) for blocked in grads)
        return (*packed, None, None, None, None)
