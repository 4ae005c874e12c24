import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from pandas import DataFrame
from transformers import pipeline

import mtl_subphrase
from mtl_subphrase import Classifier, Noise, export_onnx, load_corpus
from mtl_subphrase.cli import main
from mtl_subphrase.models.windows import DocumentEncoder
from tests.builders import (
    QUICK,
    assert_identical,
    error_of,
    launch_two,
    make_multi_label_rows,
    save_subword_encoder,
    train,
    train_flags,
    weights_of,
)
from tests.training.test_processes import EXACT, RECIPE

SMALL = ("--max_train_samples", 49, "--max_eval_samples", 20)
TYPED = ["my paymnet faild twice", "Wheer is the parcle?"]


@pytest.fixture(scope="module")
def robust(subword_encoder, tmp_path_factory):
    output = tmp_path_factory.mktemp("robust")
    train("tickets", subword_encoder, output, "--robust", "--n", 30, "--bf16", "false")
    return output


@pytest.mark.parametrize("protocol", ["original", "noisy-both", "noisy-train"])
def test_protocols_treat_each_split_as_the_papers_say(
    protocol, subword_encoder, tmp_path, monkeypatch
):
    read, encode = [], DocumentEncoder.encode

    def spy(self, texts, **options):
        read.extend(texts)
        return encode(self, texts, **options)

    monkeypatch.setattr(DocumentEncoder, "encode", spy)
    splits = {
        split: DataFrame({"text": [f"{split} {n} " * 9 for n in "ab"], "label": ["a", "b"]})
        for split in ("train", "validation", "test")
    }
    noisy = {} if protocol == "original" else {"noise": 0.2, "speller": str.upper}
    run = mtl_subphrase.train(
        splits,
        **QUICK | {"num_train_epochs": 3},
        **noisy,
        protocol=protocol,
        model_name_or_path=subword_encoder,
        output_dir=tmp_path,
    )
    noise = Noise(0.2, seed=42)
    texts = {split: rows.text.str.strip().tolist() for split, rows in splits.items()}
    checked = {split: list(map(str.upper, own)) for split, own in texts.items()}
    fresh = {text for epoch in range(3) for text in noise.texts(checked["train"], epoch=epoch)}
    assert len(fresh) == 6
    assert (fresh <= set(read)) == (protocol != "original")
    for split, epoch in (("validation", -1), ("test", -2)):
        expected = (
            noise.texts(checked[split], epoch=epoch) if protocol == "noisy-both" else texts[split]
        )
        assert set(expected) <= set(read)
        assert (texts[split][0] in read) == (protocol != "noisy-both")
    assert [each["text"] for each in run.results["test"]["examples"]] == expected
    described = run.results["noise"]
    assert described["protocol"] == protocol
    assert described.get("operations") == (["insert", "delete"] if noisy else None)


def test_the_built_in_speller_serves_a_protocol(subword_encoder, tmp_path):
    flags = ("--protocol", "noisy-train", "--noise", 0, "--n", 0, *SMALL)
    assert train("tickets", subword_encoder, tmp_path, *flags)["noise"]["speller"] == "en"


def test_noise_without_a_use_is_refused(capsys, corpus, encoder, tmp_path):
    flags = train_flags(corpus, encoder, tmp_path, "--noise", 0.1)
    assert "--protocol" in error_of(capsys, "train", *flags)


def test_a_resumed_run_draws_the_same_typos(subword_encoder, tmp_path, steps):
    flags = ("--robust", "--save_steps", 3, *SMALL)
    train("tickets", subword_encoder, tmp_path / "whole", *flags)
    steps.interrupt_after(7)
    assert main(["train", *train_flags("tickets", subword_encoder, tmp_path / "cut", *flags)])
    train("tickets", subword_encoder, tmp_path / "cut", *flags)
    assert_identical(weights_of(tmp_path / "cut"), weights_of(tmp_path / "whole"))


@pytest.mark.slow
def test_two_processes_draw_the_typos_of_one(subword_encoder, tmp_path):
    flags = ("--robust", "--total_batch_size", 16, *SMALL, *EXACT)
    train("tickets", subword_encoder, tmp_path / "one", *flags)
    launched = launch_two(
        RECIPE, *train_flags("tickets", subword_encoder, tmp_path / "two", *flags)
    )
    assert launched.returncode == 0, launched.stderr
    torch.testing.assert_close(weights_of(tmp_path / "two"), weights_of(tmp_path / "one"))


def test_robust_takes_windows_and_several_labels(subword_encoder, tmp_path):
    rows = DataFrame(make_multi_label_rows(60, 0))
    settings = {**QUICK, "num_train_epochs": 1, "max_length": 12, "max_windows": 0}
    run = mtl_subphrase.train(
        rows, robust=True, model_name_or_path=subword_encoder, output_dir=tmp_path, **settings
    )
    assert run.classifier().evaluate(rows)["f1_micro"] == run.results["test"]["f1_micro"]


@pytest.mark.parametrize("model_type", ["roberta", "bert", "modernbert", "electra"])
def test_the_pipeline_agrees_once_our_models_are_imported(model_type, tmp_path):
    encoder = save_subword_encoder(tmp_path / "encoder", model_type)
    train("tickets", encoder, tmp_path / "run", "--robust", "--max_steps", 2)
    classifier = Classifier.load(tmp_path / "run")
    stock = pipeline("text-classification", str(tmp_path / "run/model"), device="cpu")
    typed, clean = classifier.predict([TYPED[0], "my payment failed twice"])
    assert typed == clean
    for ours, theirs in zip(classifier.predict(TYPED), stock(TYPED, batch_size=2), strict=True):
        assert (theirs["label"], theirs["score"]) == (
            ours.label,
            pytest.approx(ours.score, abs=1e-5),
        )


def test_without_the_package_every_way_of_loading_fails_and_names_it(robust):
    program = """
import json, sys, transformers as t
errors = []
for load in (
    lambda folder: t.pipeline("text-classification", folder),
    t.AutoModelForSequenceClassification.from_pretrained,
    t.AutoTokenizer.from_pretrained,
    t.RobertaTokenizer.from_pretrained,
):
    try:
        load(sys.argv[1])
    except Exception as error:
        errors.append(str(error))
print(json.dumps(errors))
"""
    errors = json.loads(subprocess.check_output([sys.executable, "-c", program, robust / "model"]))
    assert ["mtl_subphrase" in error for error in errors] == [True] * 4
    assert "import mtl_subphrase.models" in (robust / "model/README.md").read_text()


def test_a_robust_model_scores_explains_and_exports(robust, tmp_path):
    classifier, results = Classifier.load(robust), json.loads((robust / "results.json").read_text())
    assert classifier.evaluate("tickets")["f1_macro"] == results["test"]["f1_macro"]
    texts = Noise(0.05).texts(load_corpus("tickets")["test"]["text"][:])
    for text, prediction in zip(texts, classifier.predict(texts, explain=True), strict=True):
        assert all(text[each.start : each.end] == each.text for each in prediction.phrases)
    export = Classifier.load(export_onnx(robust, tmp_path / "onnx")["folder"])
    np.testing.assert_allclose(export.run(TYPED).logits, classifier.run(TYPED).logits, atol=1e-4)


def test_without_restoring_the_model_stays_stock(subword_encoder, tmp_path):
    train("tickets", subword_encoder, tmp_path, "--robust", "--restore_typos", "false", *SMALL)
    assert json.loads((tmp_path / "model/config.json").read_text())["model_type"] == "roberta"
    assert json.loads((tmp_path / "model/tokenizer.json").read_text())["version"] == "1.0"
