"""Gradient clipping for a CPU, where each pass over all weights is a real cost."""

import torch
from torch import Tensor


def clip_in_next_step(optimizer: torch.optim.Optimizer, max_norm: float) -> Tensor:
    """Have a fused optimizer clip the gradients as it reads them, and return their norm."""
    parameters = (p for group in optimizer.param_groups for p in group["params"])
    gradients = [p.grad.reshape(-1) for p in parameters if p.grad is not None]
    norm = torch.stack([torch.dot(g, g) for g in gradients]).sum().sqrt()
    excess = (norm + 1e-6) / max_norm
    # The divisor that mixed-precision training hands to fused optimizers.
    optimizer.grad_scale = excess.float() if excess > 1 else None  # type: ignore[attr-defined]
    return norm
