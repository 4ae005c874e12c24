import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

from mtl_subphrase.evaluation.metrics import class_scores
from mtl_subphrase.evaluation.thresholds import choose_thresholds


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_scikit_learns(seed):
    true, predicted = np.random.default_rng(seed).random((2, 40, 4)) < 0.3
    names = np.array(["a", "b", "c", "d"])
    scores = class_scores(*([names[row].tolist() for row in each] for each in (predicted, true)))
    for average in ("macro", "micro", "weighted"):
        assert scores[f"f1_{average}"] == pytest.approx(f1_score(true, predicted, average=average))
    assert scores["accuracy"] == accuracy_score(true, predicted)


def test_one_class_or_none():
    assert class_scores([["a"], []], [["a"], ["a"]])["f1_macro"] == pytest.approx(2 / 3)
    assert class_scores([[]], [[]])["accuracy"] == 1


@pytest.mark.parametrize("seed", range(5))
def test_thresholds_equal_brute_force(seed):
    generator = np.random.default_rng(seed)
    truth = generator.random((80, 3)) < [0.5, 0.3, 0.03]
    probabilities = (0.05 + 0.2 * truth + 0.5 * generator.random(truth.shape)).round(1)  # with ties
    thresholds = choose_thresholds(probabilities, truth)
    # The rare class takes the threshold that is best over all.
    for threshold, columns in zip(thresholds, [0, 1, slice(None)], strict=True):
        own, true = probabilities[:, columns].ravel(), truth[:, columns].ravel()
        assert f1_score(true, own >= threshold) == max(f1_score(true, own >= t) for t in set(own))
