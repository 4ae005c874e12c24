import random
from collections import Counter
from itertools import pairwise

import pytest

from mtl_subphrase.phrases.bpe import MAX_PHRASE_TOKENS, bpe_merges


def naive_bpe(sequences, n):
    """Recount every pair before every merge. Ties go to the pair of the oldest units."""
    documents = [[(token,) for token in tokens] for tokens in sequences]
    units = sorted({unit for document in documents for unit in document})
    merges = []
    while len(merges) < n:
        counts = Counter(
            pair
            for document in documents
            for pair in pairwise(document)
            if len(pair[0] + pair[1]) <= MAX_PHRASE_TOKENS
        )
        best = min(counts, key=lambda pair: (-counts[pair], *map(units.index, pair)), default=None)
        if best is None or counts[best] < 2:
            break
        merges.append(best[0] + best[1])
        units.append(merges[-1])
        for document in documents:
            for i in range(len(document)):
                if tuple(document[i : i + 2]) == best:
                    document[i : i + 2] = [merges[-1]]
    return merges


@pytest.mark.parametrize("seed", range(150))
def test_equals_a_naive_bpe(seed):
    generator = random.Random(seed)
    # Ids around the surrogates, and as large as XLM-R's.
    alphabet = generator.sample(
        [0, 1, 32, 99, 0xD800, 0xDFFF, 65_535, 250_001], generator.randint(1, 8)
    )
    sequences = [
        generator.choices(alphabet, k=generator.randint(0, 60))
        for _ in range(generator.randint(1, 8))
    ]
    sequences += generator.sample(sequences, generator.randint(0, 1))
    n = generator.choice([0, 1, 5, 30, 10**9])
    assert bpe_merges(sequences, n) == naive_bpe(sequences, n)


def test_never_merges_across_documents():
    assert bpe_merges([[1], [2], [1], [2], [1], [2]], 10) == []
