"""A convolution over embedded characters, and its maximum over each stretch of them."""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn

from mtl_subphrase.layers.pack import to_device
from mtl_subphrase.layers.words import ranges, take

# From this many windows a stretch, it pays to send gradients through the winning ones alone.
_SPARSE_FROM = 24


class ConvMax(nn.Conv1d):
    """Equal to `nn.Conv1d` and a maximum over time, but it multiplies nothing at each position.

    A batch has few distinct characters. So what each adds to each filter, at each place in the
    kernel, is computed once, and a window's output is a sum of rows of that table.
    """

    def reset_parameters(self) -> None:
        nn.init.xavier_normal_(self.weight)
        nn.init.zeros_(self.bias)  # type: ignore[arg-type]

    def forward(  # type: ignore[override]
        self, embeddings: Tensor, characters: np.ndarray, starts: np.ndarray, counts: np.ndarray
    ) -> Tensor:
        """Return a row for each stretch: `counts` windows of `characters`, from `starts` on."""
        (kernel,), (stride,), device = self.kernel_size, self.stride, embeddings.device
        is_used = np.bincount(characters) > 0
        used = take(embeddings, np.flatnonzero(is_used))
        first_rows = ((is_used.cumsum() - 1) * kernel).astype(np.int32)[characters]
        windows = sliding_window_view(first_rows, kernel)[ranges(starts, counts, stride)]
        windows += np.arange(kernel, dtype=np.int32)
        rows = to_device(windows, device)
        with torch.autocast(device.type, enabled=False):
            weight = self.weight.float().permute(1, 2, 0).flatten(1)
            table = (used.float() @ weight).view(-1, self.out_channels)
            is_sparse = table.requires_grad and len(rows) >= _SPARSE_FROM * len(counts)
            outputs = nn.functional.embedding_bag(
                rows, table.detach() if is_sparse else table, mode="sum"
            )
            every = torch.arange(len(rows), device=device)
            firsts = to_device(counts.cumsum() - counts, device)
            best, _, _, winners = torch.embedding_bag(outputs, every, firsts, mode=2)  # maximum
            if is_sparse:
                chosen = rows.T[:, winners].flatten(0, 1).long()
                best = table.gather(0, chosen).view(kernel, *best.shape).sum(0)
        return (best + self.bias).to(embeddings.dtype)  # type: ignore[operator]
