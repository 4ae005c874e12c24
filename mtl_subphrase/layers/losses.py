"""Losses, summed over rows so that a batch can be taken in parts."""

import torch
from torch import Tensor, nn

IGNORE = -100


def softmax_bce(logits: Tensor, targets: Tensor, *, smoothing: float = 0.0) -> Tensor:
    """Binary cross-entropy on softmax outputs: the mean over classes, summed over rows.

    Equal to `nn.BCELoss` on the probabilities, but a confident mistake keeps its gradient.
    """
    log_p = logits.float().log_softmax(-1)
    top = log_p.argmax(-1, keepdim=True)
    # Only the largest probability can round to 1. Its complement is the sum of the others.
    others = log_p.scatter(-1, top, torch.finfo(log_p.dtype).min)
    log_not_p = torch.log1p(-others.exp()).scatter(-1, top, others.logsumexp(-1, keepdim=True))
    truth = torch.full_like(log_p, smoothing / log_p.shape[-1])
    truth.scatter_(-1, targets.clamp(min=0)[:, None], 1 - smoothing + smoothing / log_p.shape[-1])
    row_losses = -torch.lerp(log_not_p, log_p, truth).mean(-1)
    return (row_losses * (targets != IGNORE)).sum()


def cross_entropy(logits: Tensor, targets: Tensor, *, smoothing: float = 0.0) -> Tensor:
    """Cross-entropy, summed over rows."""
    return nn.functional.cross_entropy(
        logits.float(), targets, ignore_index=IGNORE, reduction="sum", label_smoothing=smoothing
    )


def sigmoid_bce(logits: Tensor, targets: Tensor, *, smoothing: float = 0.0) -> Tensor:
    """Binary cross-entropy of independent labels, summed over rows and classes."""
    truth = targets.float() * (1 - smoothing) + smoothing / 2
    return nn.functional.binary_cross_entropy_with_logits(logits.float(), truth, reduction="sum")


LOSSES = {"bce": softmax_bce, "ce": cross_entropy}
