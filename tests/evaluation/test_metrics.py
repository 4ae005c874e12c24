import random

import pytest
from sklearn.metrics import accuracy_score, classification_report

from mtl_subphrase.evaluation.metrics import class_scores, span_f1


@pytest.mark.parametrize("seed", range(5))
def test_class_scores_equal_scikit_learn(seed):
    generator = random.Random(seed)
    references = generator.choices(["01", "1", "NA", "never predicted"], k=40)
    predictions = generator.choices(["01", "1", "NA", "never true"], k=40)
    ours = class_scores(predictions, references)
    expected = classification_report(references, predictions, output_dict=True, zero_division=0)
    assert ours["accuracy"] == accuracy_score(references, predictions)
    assert ours["f1_micro"] == pytest.approx(expected.pop("accuracy"))
    assert ours["f1_macro"] == pytest.approx(expected.pop("macro avg")["f1-score"])
    assert ours["f1_weighted"] == pytest.approx(expected.pop("weighted avg")["f1-score"])
    assert {name: [*row.values()] for name, row in ours["per_class"].items()} == {
        name: [*row.values()] for name, row in expected.items()
    }


def test_a_span_must_match_in_type_and_extent():
    references = [["B-0", "I-0", "O", "B-1", "I-1"], ["B-2", "I-2", "I-2", "B-1", "I-1"], []]
    predictions = [["B-0", "I-0", "O", "B-2", "I-2"], ["B-2", "I-2", "O", "O", "O"], []]
    expected = {"precision": 1 / 3, "recall": 1 / 4, "f1": 2 / 7, "support": 4}
    assert span_f1(predictions, references) == pytest.approx(expected)
