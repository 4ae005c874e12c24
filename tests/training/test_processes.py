from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from tests.builders import assert_identical, launch_two, results_of, train, train_flags, weights_of

RECIPE = Path(__file__).parents[2] / "recipes" / "train_mtl.py"
# Under plain SGD the weights are a sum of gradients, so any wrong scale shows. The last step of
# each epoch has one document, which leaves one process without any.
EXACT = ("--optim", "sgd", "--max_grad_norm", "0", "--bf16", "false", "--logging_steps", "1")


@pytest.mark.parametrize(
    "flags",
    [
        ("--per_device_train_batch_size", "8"),
        (
            "--per_device_train_batch_size",
            "4",
            "--gradient_accumulation_steps",
            "2",
            "--max_tokens_per_pass",
            "90",
        ),
    ],
)
def test_two_processes_equal_one(corpus, exact_encoder, tmp_path, flags):
    common = (*EXACT, "--learning_rate", "0.05", "--per_device_eval_batch_size", "7")
    one = train(corpus, exact_encoder, tmp_path / "one", *common)
    child = launch_two(
        RECIPE, *train_flags(corpus, exact_encoder, tmp_path / "two", *common, *flags)
    )
    assert child.returncode == 0, child.stderr
    assert child.stdout.count("The model is in") == 1
    two = results_of(tmp_path / "two")
    assert two["hardware"]["processes"] == 2
    for name in ("loss", "grad_norm", "eval_loss", "eval_f1_macro", "tokens"):
        first, second = ([e[name] for e in r["train"]["history"] if name in e] for r in (one, two))
        assert first
        assert second == pytest.approx(first, rel=1e-4)
    for name in ("f1_macro", "per_class", "tagging"):
        assert two["test"][name] == one["test"][name]
    torch.testing.assert_close(weights_of(tmp_path / "two"), weights_of(tmp_path / "one"))


@pytest.mark.slow
def test_two_processes_resume_after_a_kill(corpus, encoder, tmp_path):
    def flags(name):
        return train_flags(corpus, encoder, tmp_path / name, "--total_batch_size", "16")

    assert launch_two(RECIPE, *flags("whole")).returncode == 0
    dying = [
        Path(__file__).with_name("dying_recipe.py"),
        "transformers.TrainerState.save_to_json",
        "2",
        "train",
    ]
    assert launch_two(*dying, *flags("broken")).returncode != 0
    assert "Resuming at step 4" in launch_two(RECIPE, *flags("broken")).stderr
    assert_identical(
        *(
            load_file(tmp_path / name / "checkpoint-8/model.safetensors")
            for name in ("whole", "broken")
        )
    )
