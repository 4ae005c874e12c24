"""Cheaper handling of gradients on a CPU, where a pass over all weights is a real cost."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


def clip_in_next_step(optimizer: torch.optim.Optimizer, max_norm: float) -> Tensor:
    """Have a fused optimizer clip the gradients as it reads them, and return their norm."""
    parameters = (p for group in optimizer.param_groups for p in group["params"])
    gradients = [p.grad.reshape(-1) for p in parameters if p.grad is not None]
    norm = torch.stack([torch.dot(g, g) for g in gradients]).sum().sqrt()
    excess = (norm + 1e-6) / max_norm
    # The divisor that mixed-precision training hands to fused optimizers.
    optimizer.grad_scale = excess.float() if excess > 1 else None  # type: ignore[attr-defined]
    return norm


class EmbeddingGradient:
    """One lasting gradient for a token table, to which each pass adds only the rows it used.

    Autograd would allocate and zero a whole table for every pass.
    """

    def __init__(self, embedding: nn.Module) -> None:
        self._embedding = embedding
        self._gradient: Tensor | None = None

    @contextmanager
    def collect(self) -> Iterator[None]:
        """Start from zero, and gather the gradients of the passes inside."""
        table = self._embedding
        if type(table) is not nn.Embedding or not (
            table.weight.is_cpu and table.weight.requires_grad
        ):
            yield
            return
        if self._gradient is None:
            self._gradient = torch.empty_like(table.weight)
        table.weight.grad = self._gradient.zero_()
        table.sparse = True
        try:
            yield
        finally:
            table.sparse = False
