from itertools import pairwise, product

import numpy as np
import pytest
import torch

from mtl_subphrase.layers.crf import Crf
from mtl_subphrase.layers.words import Words
from tests.builders import DEVICES

NAMES = ["O", "B-a", "I-a", "B-b", "I-b"]


def is_iob2(path):
    pairs = pairwise(["O", *(NAMES[tag] for tag in path)])
    return all(tag[0] != "I" or before[2:] == tag[2:] for before, tag in pairs)


def all_paths(crf, emissions):
    paths = [p for p in product(range(len(NAMES)), repeat=len(emissions)) if is_iob2(p)]
    tags = torch.tensor(paths, device=emissions.device)
    moves = crf.transitions[tags[:, :-1], tags[:, 1:]].sum(1)
    ends = crf.starts[tags[:, 0]] + crf.ends[tags[:, -1]]
    return tags, emissions[range(len(emissions)), tags].sum(1) + moves + ends


def random_case(seed, lengths, scale=1.0):
    torch.manual_seed(seed)
    crf = Crf(len(NAMES))
    for weight in crf.parameters():
        torch.nn.init.normal_(weight, std=min(scale, 5))
    words = Words.of([["w"] * length for length in lengths])
    return crf, scale * torch.randn(sum(lengths), len(NAMES)), words


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("seed", range(24))
def test_loss_gradients_path_and_max_marginals_equal_brute_force(seed, device):
    generator = np.random.default_rng(seed)
    lengths = generator.integers(1, 6, generator.integers(1, 5)).tolist()
    crf, emissions, words = random_case(seed, lengths, scale=[0.1, 1, 30][seed % 3])
    crf, emissions = crf.to(device).double(), emissions.to(device).double().requires_grad_()
    loss, gold, best, marginals = 0, [], [], []
    for own in emissions.split(lengths):
        tags, scores = all_paths(crf, own)
        chosen = generator.integers(len(tags))
        loss = loss + scores.logsumexp(0) - scores[chosen]
        gold.append(tags[chosen])
        best.append(tags[scores.argmax()])
        passes = torch.nn.functional.one_hot(tags, len(NAMES)).bool()
        marginals.append(torch.where(passes, (scores - scores.max())[:, None, None], -1e4).amax(0))
    ours = crf(emissions, torch.cat(gold), words)
    torch.testing.assert_close(ours, loss.float())
    inputs = [emissions, *crf.parameters()]
    gradients = [torch.autograd.grad(each, inputs) for each in (ours, loss)]
    torch.testing.assert_close(*gradients, atol=1e-6, rtol=0)
    logits = crf.max_marginals(emissions, words)
    assert logits.argmax(1).tolist() == torch.cat(best).tolist()
    torch.testing.assert_close(logits, torch.cat(marginals).float(), atol=2e-4, rtol=1e-6)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_no_path_is_illegal_in_ties_or_when_inside_tags_are_favoured(seed, dtype):
    lengths = [1, 7, 300, 2]
    _, emissions, words = random_case(seed, lengths)
    emissions = emissions.round()  # whole numbers tie often
    emissions[:, 2::2] += [0, 1000][seed % 2]
    logits = Crf(len(NAMES)).to(dtype).max_marginals(emissions.to(dtype), words)
    assert all(map(is_iob2, logits.softmax(1).argmax(1).split(lengths)))


def test_a_long_sentence_neither_overflows_nor_loses_its_gradient():
    crf, emissions, words = random_case(0, [20_000], scale=50)
    path = crf.max_marginals(emissions, words).argmax(1)
    loss = crf(emissions.requires_grad_(), path, words)
    loss.backward()
    assert is_iob2(path)
    assert 0 < loss < 0.2 * len(path)
    assert emissions.grad.sum(1).abs().max() < 1e-5 < emissions.grad.abs().max()
