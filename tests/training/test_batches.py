import random
from dataclasses import replace

import pytest

from mtl_subphrase.training.batches import Batches, deal


@pytest.mark.parametrize("seed", range(20))
def test_hands_differ_by_at_most_one_document(seed):
    generator = random.Random(seed)
    lengths = generator.choices(range(1, 257), k=generator.randint(1, 50))
    hands = deal(lengths, 3)
    assert sorted(i for hand in hands for i in hand) == list(range(len(lengths)))
    loads = [sum(lengths[i] for i in hand) for hand in hands]
    assert max(loads) - min(loads) <= min(lengths[i] for i in hands[loads.index(max(loads))])


def test_each_epoch_holds_every_row_once_in_a_new_order():
    batches = Batches(range(23), batch_size=5, seed=0)
    first = list(batches)
    batches.set_epoch(1)
    second = list(batches)
    assert first != second
    for steps in (first, second):
        assert sorted(row for step in steps for row in step["documents"]) == list(range(23))
    assert list(replace(batches, first_step=2)) == second[2:]
