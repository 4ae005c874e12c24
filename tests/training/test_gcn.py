import json

import numpy as np
import pytest
from transformers import pipeline

import mtl_subphrase
from mtl_subphrase import UserError, load_corpus
from tests.builders import (
    QUICK,
    VOCABULARY,
    assert_identical,
    error_of,
    launch_two,
    make_multi_label_rows,
    make_rows,
    output_of,
    results_of,
    save_corpus,
    save_encoder,
    weights_of,
)

SPLITS = {"train": make_rows(200, 0), "validation": make_rows(19, 1), "test": make_rows(23, 2)}
SETTINGS = {k: v for k, v in QUICK.items() if k not in ("n", "loss")}
SETTINGS |= {"num_train_epochs": 12, "max_length": 32}


def train(folder, encoder, **splits):
    corpus = save_corpus(folder / "data", **SPLITS | splits)
    settings = {"model_name_or_path": encoder, "output_dir": folder / "run", **SETTINGS}
    return mtl_subphrase.train_gcn(corpus, **settings)


@pytest.fixture(scope="module", params=["roberta", "electra"])
def run(request, tmp_path_factory):
    encoder = save_encoder(
        tmp_path_factory.mktemp("encoder"), request.param, initializer_range=0.02
    )
    return train(tmp_path_factory.mktemp("gcn"), encoder)


def test_every_way_to_predict_gives_the_reports_answers(run):
    assert run.results["test"]["accuracy"] > 0.75
    classifier, texts = run.classifier(), SPLITS["test"]["text"]
    scores = classifier.evaluate(run.folder.with_name("data"))
    assert scores["per_class"] == run.results["test"]["per_class"]
    examples = run.results["test"]["examples"]
    again = classifier.predict(example["text"] for example in examples)
    assert [p.score for p in again] == pytest.approx([e["score"] for e in examples], abs=1e-4)
    stock = pipeline(
        "text-classification", str(run.folder / "model"), truncation=True, device="cpu"
    )
    texts = [*texts, "unknown words", "w1 w2 w3 " * 500]
    ours, piped = classifier.predict(texts), stock(texts, batch_size=4)
    assert [p.label for p in ours] == [p["label"] for p in piped]
    np.testing.assert_allclose([p.score for p in ours], [p["score"] for p in piped], atol=1e-4)


def test_its_scores_are_called_transductive(run, capsys):
    data = run.folder.with_name("data")
    assert "transductive" in (run.folder / "report.html").read_text()
    assert "transductive" in (run.folder / "model" / "README.md").read_text()
    assert "GCN (transductive)" in output_of(capsys, "report", run.folder)
    assert json.loads(output_of(capsys, "evaluate", run.folder, data, "--json"))["transductive"]
    study = mtl_subphrase.measure_robustness(run.folder, data, levels=[0])
    assert "transductive" in study["models"][0]["name"]
    assert weights_of(run.folder)["gcn.memory"].numel() == 0
    assert "no export" in error_of(capsys, "export", run.folder, "--onnx")


@pytest.mark.parametrize("run", ["roberta"], indirect=True)
def test_test_texts_reach_training_and_test_labels_do_not(run, tmp_path_factory):
    encoder, test = run.results["arguments"]["model_name_or_path"], SPLITS["test"]
    labels = ["never seen", *test["label"][::-1][1:]]
    other = train(tmp_path_factory.mktemp("labels"), encoder, test={**test, "label": labels})
    assert other.results["test"]["accuracy"] < 0.7
    assert_identical(weights_of(other.folder), weights_of(run.folder))
    other = train(tmp_path_factory.mktemp("texts"), encoder, test=make_rows(23, 3))
    assert not weights_of(other.folder)["gcn.first.weight"].equal(
        weights_of(run.folder)["gcn.first.weight"]
    )


@pytest.mark.parametrize("run", ["roberta"], indirect=True)
@pytest.mark.slow
def test_the_recipe_on_two_processes(run, tmp_path):
    corpus, encoder = (run.results["arguments"][name] for name in ("dataset", "model_name_or_path"))
    flags = [f"--{name}={value}" for name, value in SETTINGS.items()]
    flags += [f"--dataset={corpus}", f"--model_name_or_path={encoder}", "--total_batch_size=16"]
    done = launch_two("recipes/train_gcn.py", *flags, f"--output_dir={tmp_path / 'run'}")
    assert done.returncode == 0, done.stderr
    assert "transductive" in done.stdout
    assert results_of(tmp_path / "run")["test"]["accuracy"] > 0.75


def test_an_interrupted_run_resumes_to_the_same_weights(encoder, corpus, tmp_path, steps):
    settings = {**SETTINGS, "model_name_or_path": encoder, "num_train_epochs": 2, "save_steps": 3}
    whole = mtl_subphrase.train_gcn(corpus, output_dir=tmp_path / "whole", **settings)
    steps.interrupt_after(7)
    with pytest.raises(KeyboardInterrupt):
        mtl_subphrase.train_gcn(corpus, output_dir=tmp_path / "cut", **settings)
    resumed = mtl_subphrase.train_gcn(corpus, output_dir=tmp_path / "cut", **settings)
    assert steps[-3:] == [6, 6, 7]  # it went on from within an epoch
    assert_identical(weights_of(resumed.folder), weights_of(whole.folder))


def test_a_token_that_only_test_texts_have(encoder, tmp_path):
    test = {"text": ["w9 " * 5 + "w4 w5"], "label": ["delivery"]}
    corpus = save_corpus(tmp_path / "data", **SPLITS | {"test": test})
    settings = {**SETTINGS, "model_name_or_path": encoder, "max_steps": 1}
    run = mtl_subphrase.train_gcn(corpus, output_dir=tmp_path / "run", **settings)
    assert VOCABULARY.index("w9") in weights_of(run.folder)["gcn.words"]


def test_what_a_graph_cannot_take(encoder, corpus, tmp_path, monkeypatch):
    settings = {"model_name_or_path": encoder, "output_dir": tmp_path / "run"}
    several = save_corpus(tmp_path / "data", train=make_multi_label_rows(60, 0))
    with pytest.raises(UserError, match="one label"):
        mtl_subphrase.train_gcn(several, **settings)
    with pytest.raises(UserError, match="noisy"):
        mtl_subphrase.train_gcn(corpus, protocol="noisy-both", **settings)
    monkeypatch.setattr("mtl_subphrase.experiments.gcn.MOST_DOCUMENTS", 50)
    size = sum(load_corpus(corpus).num_rows.values())
    with pytest.raises(UserError, match=f"has {size} texts"):
        mtl_subphrase.train_gcn(corpus, **settings)
