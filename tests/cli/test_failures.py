"""When the machine fails, a command names the cause, loses nothing, and works on a second try."""

import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest
import yaml

from mtl_subphrase.cli import main
from tests.builders import (
    QUICK,
    assert_identical,
    error_of,
    make_rows,
    train,
    train_flags,
    weights_of,
)

TRAINING = "--output_dir out --num_train_epochs 1 --disable_tqdm true --num_threads 1"
COMMANDS = {
    "train": f"train --dataset rows.csv --model_name_or_path encoder {TRAINING}",
    "train-gcn": f"train-gcn --dataset rows.csv --model_name_or_path encoder {TRAINING}",
    "train-noisy": f"train-noisy --dataset rows.csv --preset charcnn {TRAINING}",
    "train-ner": f"train-ner --dataset tagged --preset learned-cnn {TRAINING}",
    "pretrain": f"pretrain --dataset rows.csv --preset word2vec {TRAINING}",
    "sweep": "sweep grid.yaml --output_dir out",
    "predict": "predict run rows.csv --output out/rows.parquet",
    "noise": "noise rows.csv --output out/rows.csv",
    "spellcheck": "spellcheck rows.csv --language en --output out/rows.csv",
    "robustness": "robustness run --dataset rows.csv --levels 0.1 --output_dir out",
    "report": "report run --output_dir out",
}


@pytest.fixture(scope="module")
def finished(corpus, encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    train(corpus, encoder, folder)
    return folder


@pytest.fixture
def desk(finished, encoder, tagged_corpus, tmp_path, monkeypatch):
    """The current folder, with everything that `COMMANDS` read."""
    monkeypatch.chdir(tmp_path)
    for name, source in {"run": finished, "encoder": encoder, "tagged": tagged_corpus}.items():
        shutil.copytree(source, name)
    pd.DataFrame(make_rows(120, 0)).to_csv("rows.csv", index=False)
    model = {"model_name_or_path": "encoder", **QUICK, "num_train_epochs": 1}
    Path("grid.yaml").write_text(yaml.dump({"datasets": ["rows.csv"], "models": {"one": model}}))


def files():
    found = (path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "cache")
    return {path: path.read_bytes() for path in found}


@contextmanager
def room_for(size):
    """As on a full disk, a write fails in the middle of a file."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        # A module's first import would leave its bytecode cut short, for every later test.
        with mock.patch("sys.dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_and_then_ctrl_c_lose_nothing(desk, command, capsys, monkeypatch):
    argv, before = COMMANDS[command].split(), files()
    with room_for(1000):
        assert "no room to write out" in error_of(capsys, *argv)
    with monkeypatch.context() as patch:  # as the first file is about to be put in place
        patch.setattr(Path, "replace", mock.Mock(side_effect=KeyboardInterrupt))
        assert main(argv) == 130
    assert before.items() <= files().items()
    assert main(argv) == 0
    assert not list(Path().rglob(".partial*"))


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_loses_nothing(desk, command):
    argv, before = COMMANDS[command].split(), files()
    script = Path(__file__).parents[1] / "training" / "dying_recipe.py"
    killed = subprocess.run([sys.executable, script, "pathlib.Path.replace", "1", *argv])
    assert killed.returncode == -signal.SIGKILL
    assert before.items() <= files().items()
    assert main(argv) == 0


def test_an_export_to_a_full_disk_leaves_nothing(desk, capsys):
    with room_for(1000):
        assert "no room" in error_of(capsys, "export", "run", "--onnx", "--output", "out/onnx")
    assert not list(Path("out").iterdir())


def test_a_disk_that_fills_inside_the_optimizers_file(corpus, encoder, finished, tmp_path, capsys):
    with room_for(max(file.stat().st_size for file in finished.rglob("model.safetensors"))):
        assert "no room" in error_of(capsys, "train", *train_flags(corpus, encoder, tmp_path))
    train(corpus, encoder, tmp_path)
    assert_identical(weights_of(tmp_path), weights_of(finished))


def halve(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def blank(file):
    file.write_bytes(file.read_bytes()[:-1000].ljust(file.stat().st_size, b"\0"))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("model.safetensors", blank),
        ("optimizer.pt", halve),
        ("record.json", halve),
        ("rng_state.pth", Path.unlink),
    ],
)
def test_a_damaged_checkpoint_is_passed_over(
    corpus, encoder, finished, tmp_path, steps, capsys, name, damage
):
    flags = ("--save_steps", "2", "--save_total_limit", "2")
    steps.interrupt_after(7)
    assert main(["train", *train_flags(corpus, encoder, tmp_path, *flags)]) == 130
    damage(tmp_path / "checkpoint-6" / name)
    train(corpus, encoder, tmp_path, *flags)
    assert "Resuming at step 4" in capsys.readouterr().err
    assert_identical(weights_of(tmp_path), weights_of(finished))


@pytest.mark.parametrize("damage", [halve, lambda file: file.write_text("[]")])
@pytest.mark.parametrize(
    "name",
    ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "lexicon.json"],
)
def test_a_damaged_model_is_named(desk, name, damage, capsys):
    damage(Path("run/model", name))
    assert "run/model" in error_of(capsys, "predict", "run", "rows.csv")


def test_a_cache_that_cannot_be_written_stops_nothing_but_a_download(desk, monkeypatch, capsys):
    monkeypatch.setenv("MTL_SUBPHRASE_CACHE", "rows.csv/cache")  # even root cannot write there
    monkeypatch.delenv("MTL_SUBPHRASE_DATA", raising=False)
    for cache in ("evaluate.config.HF_METRICS_CACHE", "datasets.config.HF_DATASETS_CACHE"):
        monkeypatch.setattr(cache, "rows.csv/cache")
    for command in ("spellcheck", "train"):
        assert main(COMMANDS[command].split()) == 0
    assert "into rows.csv/cache/r8" in error_of(capsys, "inspect", "r8")


@pytest.mark.parametrize("command", ["train", "train-gcn", "train-noisy"])
@pytest.mark.parametrize(
    ("labels", "cause"), [("a" * 20, "class"), ("a", "class"), ("ab", "split"), ("", "rows")]
)
def test_too_little_data_is_refused(desk, command, labels, cause, capsys):
    texts = [f"w1 w{i}" for i in range(len(labels))]
    pd.DataFrame({"text": texts, "label": list(labels)}).to_csv("rows.csv", index=False)
    assert cause in error_of(capsys, *COMMANDS[command].split())
    assert not Path("out").exists()


@pytest.mark.parametrize("command", ["train-gcn", "train-noisy", "train-ner"])
def test_a_loss_that_is_not_finite_stops_the_run(desk, command, capsys):
    message = error_of(capsys, *COMMANDS[command].split(), "--learning_rate", "1e30")
    assert "Lower --learning_rate" in message
    assert not Path("out/model").exists()
