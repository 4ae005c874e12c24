"""A convolution over embedded characters, and its maximum over each stretch of them."""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn

from mtl_subphrase.layers.pack import to_device
from mtl_subphrase.layers.words import ranges, take

_LONG = 24  # windows a stretch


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
        first_rows = (is_used.cumsum() - 1).astype(np.int32).take(characters)
        is_long = counts.mean() >= _LONG
        if is_long:  # equal in length, by repeating each one's last window
            places = starts[:, None] + stride * np.minimum(
                np.arange(counts.max()), counts[:, None] - 1
            )
        else:
            places = ranges(starts, counts, stride)
        windows = sliding_window_view(first_rows, kernel)[places]
        windows += np.arange(kernel, dtype=np.int32) * len(used)
        rows = to_device(windows, device)
        with torch.autocast(device.type, enabled=False):
            table = (used.float() @ self.weight.float().permute(2, 1, 0)).flatten(0, 1)
            best = _max_of_long(table, rows) if is_long else _max_of_short(table, rows, counts)
        return (best + self.bias).to(embeddings.dtype)  # type: ignore[operator]


def _max_of_short(table: Tensor, windows: Tensor, counts: np.ndarray) -> Tensor:
    outputs = nn.functional.embedding_bag(windows, table, mode="sum")
    every = torch.arange(len(windows), device=table.device)
    firsts = to_device(counts.cumsum() - counts, table.device)
    return nn.functional.embedding_bag(every, outputs, firsts, mode="max")


def _max_of_long(table: Tensor, windows: Tensor) -> Tensor:
    """Find each filter's best window outside autograd, so that only that one costs a gradient."""
    stretches, length, kernel = windows.shape
    outputs = nn.functional.embedding_bag(windows.flatten(0, 1), table.detach(), mode="sum")
    images = outputs.view(stretches, length, 1, -1).permute(0, 3, 1, 2)  # a layout that vectorises
    _, winners = nn.functional.max_pool2d(images, (length, 1), return_indices=True)
    rows = windows.long().mT.gather(2, winners.view(stretches, 1, -1).expand(-1, kernel, -1))
    return table.gather(0, rows.flatten(0, 1)).view(rows.shape).sum(1)
