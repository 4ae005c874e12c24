"""Cheaper handling of gradients on a CPU, where a pass over all weights is a real cost."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


def clip_norm(parameters: Iterable[nn.Parameter], max_norm: float) -> Tensor:
    """Do what `clip_grad_norm_` does, but leave small gradients untouched."""
    gradients = [p.grad for p in parameters if p.grad is not None]
    norm = torch.stack([torch.dot(g.reshape(-1), g.reshape(-1)) for g in gradients]).sum().sqrt()
    if norm > max_norm:
        torch._foreach_mul_(gradients, max_norm / (norm + 1e-6))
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
