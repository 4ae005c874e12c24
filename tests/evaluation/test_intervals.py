import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from mtl_subphrase.evaluation.intervals import over_rows, over_seeds


def test_accuracy_has_the_binomial_interval():
    interval = over_rows(["a"] * 800 + ["b"] * 200, ["a"] * 1000, seed=0)["accuracy"]
    assert interval == pytest.approx(
        np.array(stats.binom.interval(0.99, 1000, 0.8)) / 1000, abs=0.005
    )


@pytest.mark.parametrize("several", [False, True])
def test_intervals_of_many_rows_close_in_on_scikit_learns_scores(several):
    generator = np.random.default_rng(0)
    true = generator.choice(list("abc"), 50, p=[0.7, 0.2, 0.1]).tolist()
    predicted = [
        t if generator.random() < 0.6 else str(generator.choice(list("abd"))) for t in true
    ]
    if several:
        true, predicted = (
            [[x, "e"][: i % k] for i, x in enumerate(own)] for k, own in ((3, true), (4, predicted))
        )
    intervals = over_rows(predicted * 2000, true * 2000, seed=0)
    if several:
        true, predicted = map(
            MultiLabelBinarizer(classes=list("abcde")).fit_transform, (true, predicted)
        )
    for average in ("macro", "micro", "weighted"):
        low, high = intervals[f"f1_{average}"]
        assert low < f1_score(true, predicted, average=average, zero_division=0) < high < low + 0.02


def test_seeds_have_students_interval():
    scores = [0.8, 0.83, 0.81]
    mean, margin = over_seeds(scores)
    expected = stats.ttest_1samp(scores, 0).confidence_interval(0.99)
    assert (mean - margin, mean + margin) == pytest.approx(tuple(expected))
    assert over_seeds([0.8]) == (0.8, None)
