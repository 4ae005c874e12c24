import random
from collections import Counter

import numpy as np
import pytest
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from mtl_subphrase.layers import bags
from mtl_subphrase.models.linear import fit_branch


def draw(generator, count, longest):
    return [
        tuple(generator.choices(range(6), k=generator.randint(0, longest))) for _ in range(count)
    ]


def ngrams(text, known):
    parts = (tuple(text[a:b]) for a in range(len(text)) for b in range(a + 1, len(text) + 1))
    return [part for part in parts if part in known]


def with_starts(phrases):
    return {phrase[:end] for phrase in phrases for end in range(1, len(phrase) + 1)}


@pytest.mark.parametrize("seed", range(10))
def test_counts_equal_a_naive_search(seed, monkeypatch):
    monkeypatch.setattr(bags, "_DOCUMENTS_AT_ONCE", 7)
    generator = random.Random(seed)
    texts, phrases = draw(generator, 20, 30), draw(generator, 15, 4)
    known = sorted(with_starts([*phrases, (1,), (3,)]), key=lambda node: (len(node), node))
    keys = bags.keys_of(np.array([1, 3]), phrases)
    counts = bags.count(keys, [np.array(text, np.int32) for text in texts])
    expected = [[Counter(ngrams(text, known))[node] for node in known] for text in texts]
    assert counts.toarray().tolist() == expected
    table = torch.randn(len(keys), 3)
    torch.testing.assert_close(bags.multiply(counts, table), torch.tensor(expected).float() @ table)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_branch_is_scikit_learns_svm(classes):
    generator = random.Random(0)
    texts, new, labels = draw(generator, 60, 12), draw(generator, 9, 12), np.arange(60) % classes
    phrases = [(1, 2), (3, 3, 4)]
    known = with_starts([*phrases, *((token,) for token in range(1, 6))])
    tfidf = TfidfVectorizer(analyzer=lambda text: ngrams(text, known), sublinear_tf=True)
    svm = LinearSVC(class_weight="balanced").fit(tfidf.fit_transform(texts), labels)
    expected = svm.decision_function(tfidf.transform(new)).reshape(9, -1)
    branch = fit_branch([np.array(text, np.int32) for text in texts], labels, phrases, [0])
    logits = branch([np.array(text, np.int32) for text in new]).numpy()
    assert logits.shape == (9, classes)
    np.testing.assert_allclose(logits[:, -expected.shape[1] :], expected, atol=0.01)
