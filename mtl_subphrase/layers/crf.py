"""A linear-chain CRF over IOB2 tags, for sentences that lie end to end.

Its scans are many tiny steps, so they run on the host in NumPy, in float64, whatever the device.
"""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mtl_subphrase.layers.pack import to_device
from mtl_subphrase.layers.words import Steps, Words

_FLOOR = -300.0  # keeps a product of two such weights above zero
_MARGIN = 1e-4  # by which the best path wins a tie, enough to survive a softmax in float32


class Crf(nn.Module):
    """Tag 0 is `O`, odd tags are `B-`, and each even one is the `I-` of the tag before it.

    Sequences that are not IOB2 have no probability. `transitions[i, j]` is from `i` to `j`.
    """

    def __init__(self, num_tags: int) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(num_tags, num_tags))
        self.starts = nn.Parameter(torch.zeros(num_tags))
        self.ends = nn.Parameter(torch.zeros(num_tags))
        tags = np.arange(num_tags)
        types = (tags + 1) // 2
        is_inside = (tags > 0) & (tags % 2 == 0)
        self._bans = np.where(is_inside & (types != types[:, None]), -np.inf, 0)

    def reset_parameters(self) -> None:
        for weight in self.parameters():
            nn.init.zeros_(weight)

    def forward(self, emissions: Tensor, tags: Tensor, words: Words) -> Tensor:
        """Return the negative log-likelihood of `tags`, summed over the sentences."""
        scores, transitions = self._on_host(emissions, words)
        tags, follows = tags.cpu(), torch.from_numpy(np.flatnonzero(np.diff(words.documents) == 0))
        path = scores.gather(1, tags[:, None]).sum()
        path = path + transitions[tags[follows], tags[follows + 1]].sum()
        total = _LogPartition.apply(scores, transitions, words.steps())
        return (total - path).to(emissions.device, torch.float32)

    def max_marginals(self, emissions: Tensor, words: Words) -> Tensor:
        """Score each word's tags by the best path through them, less the best path of all.

        So each row's largest entry is 0, and those entries are the Viterbi path.
        """
        with torch.no_grad():
            scores, transitions = (each.numpy() for each in self._on_host(emissions, words))
        steps = words.steps()
        marginals = np.empty(scores.shape, np.float32)
        marginals[steps.order] = _max_marginals(scores[steps.order], transitions, steps)
        return to_device(marginals, emissions.device)

    def _on_host(self, emissions: Tensor, words: Words) -> tuple[Tensor, Tensor]:
        """Return the emissions with the sentences' start and end scores, and the transitions."""
        scores, transitions, starts, ends = (
            each.cpu().double() for each in (emissions, self.transitions, self.starts, self.ends)
        )
        bans, count = torch.from_numpy(self._bans), len(words.lengths)
        firsts, lasts = map(torch.from_numpy, (words.ends - words.lengths, words.ends - 1))
        scores = scores.index_add(0, firsts, (starts + bans[0]).expand(count, -1))
        return scores.index_add(0, lasts, ends.expand(count, -1)), transitions + bans


def _links(steps: Steps) -> list[tuple[slice, slice]]:
    """Return the rows of each step but the first, after the rows that they continue."""
    starts = pairwise(accumulate(steps.sizes, initial=0))
    pairs = zip(starts, steps.sizes[1:], strict=False)
    return [(slice(a, a + size), slice(b, b + size)) for (a, b), size in pairs]


class _LogPartition(torch.autograd.Function):
    """The forward algorithm on rescaled probabilities, so that a step is one matrix product.

    The gradient is the marginals, which the backward algorithm gives.
    """

    @staticmethod
    def forward(ctx: Any, scores: Tensor, transitions: Tensor, steps: Steps) -> Tensor:
        logs, moves, first = scores.numpy()[steps.order], transitions.numpy(), steps.sizes[0]
        tops, top_move = logs.max(1, keepdims=True), moves.max()
        weights, moves = np.exp((logs - tops).clip(_FLOOR)), np.exp(moves - top_move)
        alphas, scales, links = weights.copy(), np.empty_like(tops), _links(steps)
        scales[:first] = alphas[:first].sum(1, keepdims=True)
        alphas[:first] /= scales[:first]
        for before, own in links:
            alpha = alphas[own]
            alpha *= alphas[before] @ moves
            alpha /= np.add.reduce(alpha, 1, keepdims=True, out=scales[own])
        ctx.saved = alphas, weights / scales, moves, links, steps
        return torch.tensor((np.log(scales) + tops).sum() + top_move * (len(logs) - first))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        alphas, weights, moves, links, steps = ctx.saved
        betas, first = np.ones_like(alphas), steps.sizes[0]
        for before, own in reversed(links):
            np.matmul(weights[own] * betas[own], moves.T, out=betas[before])
        marginals = np.empty_like(alphas)
        marginals[steps.order] = alphas * betas
        pairs = moves * (alphas[steps.earlier].T @ (weights * betas)[first:])
        return grad * torch.from_numpy(marginals), grad * torch.from_numpy(pairs), None


def _max_marginals(scores: np.ndarray, moves: np.ndarray, steps: Steps) -> np.ndarray:
    # Tags first, so that a maximum over them runs along whole rows.
    alphas, links = scores.T.copy(), _links(steps)
    betas, forwards, backwards = np.zeros_like(alphas), moves[:, :, None], moves.T[:, :, None]
    for before, own in links:
        alphas[:, own] += (alphas[:, None, before] + forwards).max(0)
    for before, own in reversed(links):
        betas[:, before] = ((betas[:, own] + scores.T[:, own])[:, None] + backwards).max(0)
    # Among paths that tie, each word's own best tag might not fit the next word's.
    path = alphas.argmax(0)
    for before, own in reversed(links):
        path[before] = (alphas[:, before] + moves[:, path[own]]).argmax(0)
    through = (alphas + betas).T
    marginals = (through - through.max(1, keepdims=True)).clip(-1e4, -_MARGIN)
    marginals[np.arange(len(path)), path] = 0
    return marginals
