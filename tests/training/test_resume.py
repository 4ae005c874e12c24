import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from filelock import FileLock
from safetensors.torch import load_file, save_file

from mtl_subphrase.cli import main
from mtl_subphrase.training import run
from tests.builders import (
    assert_identical,
    make_rows,
    results_of,
    save_corpus,
    save_encoder,
    train,
    train_flags,
    weights_of,
)

# Two candidates, each with 12 steps and checkpoints at 3, 4, 6, 8, 9 and 12.
FLAGS = ("--n", "2", "5", "--num_train_epochs", "3", "--save_steps", "3")
slow = partial(pytest.param, marks=pytest.mark.slow)


@pytest.fixture(scope="module")
def unbroken(corpus, encoder, tmp_path_factory):
    output = tmp_path_factory.mktemp("unbroken")
    return train(corpus, encoder, output, *FLAGS), weights_of(output)


@pytest.mark.parametrize(
    ("target", "count", "steps_left"),
    [
        ("transformers.TrainerState.save_to_json", 3, 20),  # inside a later save
        ("mtl_subphrase.phrases.lexicon.Lexicon.save", 1, 0),  # while writing the model
        slow("torch.save", 2, 24),  # inside the first save
        slow("mtl_subphrase.training.trainer.Trainer.evaluate", 5, 6),  # in the second candidate
        slow("mtl_subphrase.training.checkpoints.Checkpoints._prune", 6, 12),  # after a last save
        slow("mtl_subphrase.training.run.write_json", 1, 0),  # between the model and the results
    ],
)
def test_after_a_kill_the_same_command_ends_the_same(
    corpus, encoder, tmp_path, unbroken, steps, target, count, steps_left
):
    script = Path(__file__).with_name("dying_recipe.py")
    command = [
        sys.executable,
        script,
        target,
        str(count),
        "train",
        *train_flags(corpus, encoder, tmp_path, *FLAGS),
    ]
    child = subprocess.run(command, capture_output=True, text=True)
    assert child.returncode == -signal.SIGKILL, child.stderr
    results = train(corpus, encoder, tmp_path, *FLAGS)
    assert len(steps) == steps_left
    assert_identical(weights_of(tmp_path), unbroken[1])
    assert results["test"] == unbroken[0]["test"]
    assert not list(tmp_path.rglob(".partial*"))


def test_the_seed_decides_the_result(corpus, encoder, tmp_path, unbroken):
    train(corpus, encoder, tmp_path / "same", *FLAGS)
    train(corpus, encoder, tmp_path / "other", *FLAGS, "--seed", "1")
    assert_identical(weights_of(tmp_path / "same"), unbroken[1])
    name = "classifier.out_proj.weight"
    assert not weights_of(tmp_path / "other")[name].equal(unbroken[1][name])


def test_resume_restores_layer_norms_named_gamma_and_beta(corpus, tmp_path, steps):
    encoder = save_encoder(tmp_path / "encoder", "bert", dropout=0.1)
    old_names = {
        name.replace("LayerNorm.weight", "LayerNorm.gamma").replace(
            "LayerNorm.bias", "LayerNorm.beta"
        ): weight
        for name, weight in load_file(encoder / "model.safetensors").items()
    }
    save_file(old_names, encoder / "model.safetensors", {"format": "pt"})
    last = ("--load_best_model_at_end", "false")
    train(corpus, encoder, tmp_path / "whole", *last)
    steps.interrupt_after(6)
    assert main(["train", *train_flags(corpus, encoder, tmp_path / "broken", *last)]) == 130
    train(corpus, encoder, tmp_path / "broken", *last)
    assert_identical(weights_of(tmp_path / "broken"), weights_of(tmp_path / "whole"))


def assert_made_from(run, checkpoint):
    """Only the head's last layer is adjusted after training."""
    final, trained = weights_of(run), load_file(checkpoint / "model.safetensors")
    trained["classifier.out_proj.weight"] *= results_of(run)["adjustment"]["scale"]
    del final["classifier.out_proj.bias"], trained["classifier.out_proj.bias"]
    assert_identical(final, trained)


def test_early_stopping_keeps_the_best_and_counts_across_a_resume(corpus, encoder, tmp_path, steps):
    # Asking for the highest loss makes the first validation the best.
    flags = [
        "--metric_for_best_model",
        "loss",
        "--greater_is_better",
        "true",
        "--num_train_epochs",
        "20",
    ]
    flags += ["--warmup_steps", "0", "--learning_rate", "2e-4", "--dataset", tmp_path]
    rows = make_rows(49, 0)
    save_corpus(tmp_path, train=rows, validation=rows, test=rows)
    steps.interrupt_after(13)
    assert main(["train", *train_flags(corpus, encoder, tmp_path / "run", *flags)]) == 130
    results = train(corpus, encoder, tmp_path / "run", *flags)
    assert (results["train"]["best_step"], results["train"]["steps"]) == (4, 16)
    assert_made_from(tmp_path / "run", tmp_path / "run/checkpoint-4")
    assert {path.name for path in tmp_path.glob("run/checkpoint-*")} == {
        "checkpoint-4",
        "checkpoint-16",
    }


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_finished_or_different_run_is_never_overwritten_unasked(
    corpus, encoder, tmp_path, steps, capsys
):
    output = tmp_path / "run"
    train(corpus, encoder, output)
    (output / "notes.txt").write_text("mine")
    before = contents(output)
    steps.clear()
    train(corpus, encoder, output, "--logging_steps", "1")
    other_data = save_corpus(tmp_path / "other", train=make_rows(60, 5))
    for flags, message in [
        (["--seed", "1"], "seed was the default and is now 1"),
        (["--dataset", other_data], "data was"),
        (
            ["--model_name_or_path", output / "model", "--overwrite_output_dir"],
            "overwrite its input",
        ),
    ]:
        assert main(["train", *train_flags(corpus, encoder, output, *flags)]) == 2
        assert message in capsys.readouterr().err
    assert not steps
    assert contents(output) == before
    assert train(corpus, encoder, output, "--seed", "1", "--overwrite_output_dir")["seed"] == 1
    assert (output / "notes.txt").read_text() == "mine"


def test_someone_elses_model_folder_is_left_alone(corpus, encoder, tmp_path, capsys):
    (tmp_path / "model").mkdir()
    assert main(["train", *train_flags(corpus, encoder, tmp_path)]) == 2
    assert "unknown origin" in capsys.readouterr().err


def test_two_runs_cannot_share_a_folder(corpus, encoder, tmp_path, capsys):
    with FileLock(tmp_path / ".lock"):
        assert main(["train", *train_flags(corpus, encoder, tmp_path)]) == 2
    assert "Another run" in capsys.readouterr().err


def test_the_test_split_is_scored_for_the_winner_only(corpus, encoder, tmp_path, monkeypatch):
    sizes, original = [], run.predict
    monkeypatch.setattr(
        run, "predict", lambda rows, *a, **k: sizes.append(len(rows)) or original(rows, *a, **k)
    )
    results = train(corpus, encoder, tmp_path, "--n", "0", "2", "20")
    assert sizes == [19, 23]
    best = max(
        results["candidates"], key=lambda c: (c["validation"]["f1_macro"], -c["validation"]["loss"])
    )
    assert [candidate["n"] for candidate in results["candidates"]] == [0, 2, 20]
    assert results["n"] == best["n"]
    checkpoint = tmp_path / f"n-{best['n']}" / f"checkpoint-{results['train']['best_step']}"
    assert_made_from(tmp_path, checkpoint)
