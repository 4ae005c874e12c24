import numpy as np
import pytest
from scipy.special import expit, softmax

from mtl_subphrase.evaluation.calibration import calibration_error, mixing_weights


@pytest.mark.parametrize("several_labels", [False, True])
def test_the_weights_that_made_the_labels_are_found(several_labels):
    generator = np.random.default_rng(0)
    sources = list(generator.normal(size=(2, 20_000, 4)))
    logits = 0.5 * sources[0] + 2 * sources[1]
    if several_labels:
        targets = (generator.random(logits.shape) < expit(logits)).astype(np.int8)
    else:
        targets = generator.multinomial(1, softmax(logits, axis=1)).argmax(1)
        targets[::10] = -100
    assert mixing_weights(sources, targets) == pytest.approx([0.5, 2], rel=0.05)


def test_a_few_right_answers_do_not_make_a_model_certain():
    targets = np.arange(8) % 2
    logits = np.eye(2)[targets]
    (scale,) = mixing_weights([logits], targets)
    assert softmax(scale * logits, axis=1).max() == pytest.approx(0.9, abs=1e-3)


def test_calibration_error():
    confidences, is_right = np.array([1.0, 0.92, 0.55, 0.55]), np.array([1, 0, 1, 1], bool)
    assert calibration_error(confidences, is_right) == pytest.approx((0.46 + 0.45) / 2)
