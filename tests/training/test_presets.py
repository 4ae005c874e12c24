import json
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch
import yaml
from safetensors.torch import load_file
from transformers import pipeline

import mtl_subphrase
from mtl_subphrase.cli import main
from mtl_subphrase.models.vectors.sources import find_vectors, read_vectors
from mtl_subphrase.settings.presets import PRESETS, VECTOR_PRESETS
from tests.builders import (
    assert_identical,
    error_of,
    gensim_file,
    launch_two,
    make_multi_label_rows,
    output_of,
    results_of,
    save_corpus,
    save_vectors,
    weights_of,
)
from tests.servers import Hub

RECIPES = Path(__file__).parents[2] / "recipes"
QUIET = {"disable_tqdm": True, "use_cpu": True, "num_threads": 1}
LANGUAGES = {
    "en": ("wonderful", "terrible", "the flight was this morning very"),
    "ru": ("прекрасно", "ужасно", "сегодня утром всё было очень"),
    "fr": ("délicieux", "décevant", "le dîner était hier très"),
}


def flags(corpus, preset, output, *more):
    own = {"dataset": corpus, "preset": preset, "output_dir": output, "num_train_epochs": 2}
    return [*(f"--{name}={value}" for name, value in (own | QUIET).items()), *map(str, more)]


def train(*given):
    assert main(["train-noisy", *flags(*given)]) == 0
    return results_of(given[2])


@pytest.fixture
def brief_pretraining(monkeypatch):
    monkeypatch.setattr("mtl_subphrase.experiments.pretraining_task.MOST_EPOCHS", 2)


@pytest.mark.usefixtures("brief_pretraining")
@pytest.mark.parametrize(("preset", "language"), list(zip(PRESETS, [*LANGUAGES] * 2, strict=True)))
def test_each_preset_learns_from_one_command(preset, language, tmp_path, capsys):
    good, bad, filler = LANGUAGES[language]
    generator, labels = random.Random(0), ["good", "bad"] * 150
    texts = [
        " ".join([*generator.choices(filler.split(), k=5), good if label == "good" else bad])
        for label in labels
    ]
    file, run = tmp_path / "rows.csv", tmp_path / "run"
    pd.DataFrame({"text": texts, "label": labels}).to_csv(file, index=False)
    noise = ("--protocol", "noisy-train", "--noise", 0.02, "--speller", "builtins:str")
    results = train(
        file, preset, run, "--num_train_epochs", 6, "--per_device_train_batch_size", 8, *noise
    )
    assert results["test"]["accuracy"] > 0.9
    kind = PRESETS[preset].vectors
    assert ("pretrained on the training split" in capsys.readouterr().err) == bool(kind)
    if kind:
        assert results["vectors"]["kind"] == kind
        pretraining = results["vectors"]["pretrained_on_training_split"]
        assert pretraining["texts"] == results["data"]["rows"]["train"]
        assert "pretrained on the training split" in (run / "report.html").read_text()
    scores = json.loads(output_of(capsys, "evaluate", run, file, "--json"))
    assert scores["per_class"] == results["test"]["per_class"]
    assert preset in output_of(capsys, "report", run)


def test_vectors_stay_out_of_checkpoints_and_in_the_model(corpus, tmp_path, capsys):
    vectors, run = save_vectors(tmp_path, "fasttext"), tmp_path / "run"
    results = train(corpus, "fasttext-gru", run, "--vectors", vectors)
    assert results["vectors"]["pretrained_on_training_split"] is None
    saved = [load_file(file) for file in run.glob("checkpoint-*/model.safetensors")]
    assert {name.split(".")[0] for each in saved for name in each} == {"context", "classifier"}
    elsewhere = shutil.move(run / "model", tmp_path / "elsewhere")
    vectors.unlink()
    shutil.rmtree(run)
    examples = results["test"]["examples"]
    piped = pipeline("text-classification", str(elsewhere))([each["text"] for each in examples])
    assert [each["score"] for each in piped] == pytest.approx([e["score"] for e in examples], 1e-5)
    assert output_of(capsys, "predict", elsewhere, corpus / "test.parquet").count("\n") == 24
    study = ("--dataset", corpus, "--levels", 0, 0.2, "--output_dir", tmp_path / "study")
    output_of(capsys, "robustness", elsewhere, *study)
    (model,) = json.loads((tmp_path / "study" / "robustness.json").read_text())["models"]
    assert model["points"][0]["accuracy"] == results["test"]["accuracy"]
    assert "ONNX cannot" in error_of(capsys, "export", elsewhere, "--onnx")
    file = corpus / "test.parquet"
    assert "no tagging head" in error_of(capsys, "predict", elsewhere, file, "--explain")
    assert "no windows" in error_of(capsys, "predict", elsewhere, file, "--max_windows", 0)


@pytest.mark.slow
def test_a_killed_run_resumes_on_the_same_vectors_to_the_same_weights(corpus, tmp_path):
    noise = ("--protocol", "noisy-both", "--speller", "builtins:str", "--save_steps", 1)
    train(corpus, "fasttext-gru", tmp_path / "whole", *noise)
    command = ["train-noisy", *flags(corpus, "fasttext-gru", tmp_path / "killed", *noise)]
    dying = [
        Path(__file__).with_name("dying_recipe.py"),
        "transformers.TrainerState.save_to_json",
        "2",
    ]
    assert subprocess.run([sys.executable, *dying, *command]).returncode == -signal.SIGKILL
    vectors = tmp_path / "killed" / "vectors-from-training-split" / "model" / "vectors.bin"
    written = vectors.stat().st_mtime_ns
    assert main(command) == 0
    assert vectors.stat().st_mtime_ns == written
    assert_identical(weights_of(tmp_path / "killed"), weights_of(tmp_path / "whole"))


def test_a_run_knows_its_vectors_by_content(corpus, tmp_path, capsys):
    vectors, run = save_vectors(tmp_path, "fasttext"), tmp_path / "run"
    train(corpus, "fasttext-gru", run, "--vectors", vectors)
    moved = vectors.rename(tmp_path / "moved.bin")
    train(corpus, "fasttext-gru", run, "--model_name_or_path", moved)
    assert "has finished" in capsys.readouterr().err
    shutil.copy(gensim_file("lee_fasttext.bin"), moved)
    command = flags(corpus, "fasttext-gru", run, "--vectors", moved)
    assert "a different run (vectors was" in error_of(capsys, "train-noisy", *command)


@pytest.mark.parametrize("preset", ["charcnn-wordrnn-attention", "fasttext-gru"])
@pytest.mark.slow
def test_two_processes_train_a_preset(corpus, tmp_path, preset):
    # The last step of an epoch has one document, so one process has none.
    command = flags(corpus, preset, tmp_path, "--total_batch_size", 16)
    finished = launch_two(RECIPES / "train_noisy.py", *command)
    assert finished.returncode == 0, finished.stderr
    results = results_of(tmp_path)
    assert results["hardware"]["processes"] == 2
    scores = mtl_subphrase.Classifier.load(tmp_path).evaluate(corpus)
    assert scores["per_class"] == results["test"]["per_class"]


def test_cutting_a_batch_leaves_the_step_as_it_is(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.nn.Dropout, "forward", lambda _, rows: rows)
    exact = ("--optim", "sgd", "--learning_rate", 0.1, "--bf16", "false", "--max_grad_norm", 0)
    train(corpus, "charcnn-wordrnn", tmp_path / "whole", *exact)
    train(corpus, "charcnn-wordrnn", tmp_path / "cut", *exact, "--max_tokens_per_pass", 300)
    torch.testing.assert_close(weights_of(tmp_path / "whole"), weights_of(tmp_path / "cut"))


def test_the_defaults_learn_from_a_few_hundred_tickets(tmp_path):
    results = mtl_subphrase.train("tickets", preset="charcnn", output_dir=tmp_path, **QUIET).results
    assert results["train"]["num_train_epochs"] == 50
    largest = max(row["support"] for row in results["test"]["per_class"].values())
    assert results["test"]["accuracy"] > 1.5 * largest / results["data"]["rows"]["test"]


def test_vectors_are_pushed_and_found_again(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    push = {"push_to_hub": True, "hub_model_id": "someone/rove", "hub_token": Hub.TOKEN}
    settings = {"preset": "rove", "max_steps": 1, "output_dir": tmp_path / "run", **QUIET}
    run = mtl_subphrase.pretrain("tickets", **settings, **push)
    assert not any(str(tmp_path).encode() in file for file in hub.files["someone/rove"].values())
    pushed, local = (read_vectors(find_vectors(n)) for n in ("someone/rove", str(run.folder)))
    assert_identical(pushed.weights, local.weights)


def test_several_labels_from_python(tmp_path):
    rows = pd.DataFrame(make_multi_label_rows(300, 0))
    run = mtl_subphrase.train(
        rows, preset="charcnn", num_train_epochs=25, output_dir=tmp_path, **QUIET
    )
    assert run.results["test"]["f1_micro"] > 0.8
    classifier = run.classifier()
    assert classifier.decoder.thresholds == list(run.results["validation"]["thresholds"].values())
    assert classifier.evaluate(rows)["f1_micro"] == run.results["test"]["f1_micro"]


def test_a_pushed_model_names_no_path_and_needs_the_package(hub, corpus, tmp_path):
    push = ("--push_to_hub", "--hub_model_id", "someone/model", "--hub_token", Hub.TOKEN)
    vectors = save_vectors(tmp_path, "rove")
    results = train(corpus, "rove-gru", tmp_path / "run", "--vectors", vectors, *push)
    files = hub.files["someone/model"]
    assert not [name for name in files if str(tmp_path.parent).encode() in files[name]]
    example = files["README.md"].decode().split("```python\n")[1].split("```")[0]
    first = results["test"]["examples"][0]
    program = f"""
import transformers
try:
    transformers.pipeline("text-classification", "someone/model")
except ValueError as error:
    print("mtl_subphrase" in str(error))
{example}
print(classify({first["text"]!r})[0]["score"])
"""
    refused, score = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert (refused, float(score)) == ("True", pytest.approx(first["score"], 1e-5))


def test_a_sweep_takes_presets_beside_encoders(corpus, encoder, tmp_path, capsys):
    (tmp_path / "own.yaml").write_text("preset: fasttext-gru")
    models = {
        "cnn": {"preset": "charcnn"},
        "gru": {"config": str(tmp_path / "own.yaml")},
        "encoder": {"model_name_or_path": str(encoder)},
    }
    grid = {"datasets": [str(corpus)], "models": models, "settings": {**QUIET, "max_steps": 2}}
    (tmp_path / "grid.yaml").write_text(yaml.dump(grid))
    folders = mtl_subphrase.run_sweep(tmp_path / "grid.yaml", tmp_path / "runs")
    assert [results_of(f).get("preset") for f in folders] == ["charcnn", None, "fasttext-gru"]
    assert not list(tmp_path.rglob("vectors-from-training-split"))
    assert all((folder / "model").exists() for folder in folders)
    (tmp_path / "grid.yaml").write_text(yaml.dump(grid | {"keep_models": False}))
    for _ in range(2):
        mtl_subphrase.run_sweep(tmp_path / "grid.yaml", tmp_path / "runs")
    assert not list(tmp_path.rglob("model"))
    table = output_of(capsys, "report", tmp_path / "runs")
    assert all(f"| {name} |" in table for name in models)


@pytest.mark.parametrize(
    ("preset", "more", "message"),
    [
        ("lstm", (), "invalid choice"),
        ("charcnn", ("--vectors", "a.bin"), "takes no --vectors"),
        ("charcnn", ("--max_length", 0), "--max_length must be"),
        ("charcnn", ("--activation_checkpointing",), "Lower --max_tokens_per_pass"),
        ("charcnn", ("--noise", 0.1), "--noise needs --protocol"),
        ("rove-gru", ("--vectors", gensim_file("lee_fasttext.bin")), "takes rove vectors"),
    ],
)
def test_mistakes(corpus, tmp_path, capsys, preset, more, message):
    assert message in error_of(capsys, "train-noisy", *flags(corpus, preset, tmp_path, *more))


@pytest.mark.parametrize("kind", VECTOR_PRESETS)
def test_vectors_from_a_file_of_lines_serve_a_classifier(kind, corpus, tmp_path, capsys):
    lines, run = tmp_path / "lines.txt", tmp_path / "vectors"
    lines.write_text("\n".join(mtl_subphrase.load_corpus("tickets")["test"]["text"][:]))
    printed = output_of(capsys, "pretrain", *flags(lines, kind, run, "--num_train_epochs", 3))
    assert str(run / "model") in printed
    if kind in ("rove", "elmo"):
        history = results_of(run)["train"]["history"]
        losses = [entry["eval_loss"] for entry in history if "eval_loss" in entry]
        assert losses[-1] < losses[0]
        assert "not a classifier" in error_of(capsys, "predict", run, lines)
    assert "None of them has scores" in error_of(capsys, "report", run)
    preset = f"{kind.replace('word2vec', 'fasttext')}-gru"
    results = train(corpus, preset, tmp_path / "run", "--vectors", run, "--max_steps", 1)
    assert results["vectors"]["kind"] == kind
    assert ("gets zeros" in capsys.readouterr().err) == (kind == "word2vec")


@pytest.mark.parametrize("has_splits", [False, True])
def test_pretraining_never_reads_the_texts_that_a_classifier_is_tested_on(tmp_path, has_splits):
    rows = {"text": [f"word{i} word{i}" for i in range(60)], "label": ["a", "b", None] * 20}
    tested = {"test": {"text": ["tested tested"], "label": ["a"]}} if has_splits else {}
    corpus = save_corpus(tmp_path / "data", train=rows, **tested)
    run = mtl_subphrase.pretrain(corpus, preset="word2vec", output_dir=tmp_path / "run", **QUIET)
    held = mtl_subphrase.load_corpus(corpus, seed=7)["test"]["text"][:]
    content = (run.folder / "model" / "vectors.bin").read_bytes()
    known = {text for text in rows["text"] + held if f"{text.split()[0]} ".encode() in content}
    assert known == set(rows["text"]) - set(held)


@pytest.mark.parametrize(
    ("kind", "text", "more", "message"),
    [
        ("rove", "one text", (), "more than one short text"),
        ("fasttext", "no word\nis repeated", (), "No word occurs 2 times"),
        ("fasttext", "a a\nb b", ("--num_train_epochs", 0.5), "whole number"),
        ("elmo", "a a\nb b", ("--metric_for_best_model", "accuracy"), "can only be loss"),
    ],
)
def test_pretraining_mistakes(tmp_path, capsys, kind, text, more, message):
    (tmp_path / "lines.txt").write_text(text)
    command = flags(tmp_path / "lines.txt", kind, tmp_path / "run", *more)
    assert message in error_of(capsys, "pretrain", *command)
