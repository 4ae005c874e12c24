import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from transformers import AutoConfig, pipeline

import mtl_subphrase
from mtl_subphrase import Classifier, Lexicon, MultitaskModel, load_corpus
from mtl_subphrase.experiments import baseline
from tests.builders import (
    QUICK,
    assert_identical,
    make_multi_label_rows,
    make_rows,
    make_tokenizer,
    output_of,
    save_corpus,
    save_encoder,
    weights_of,
)

SPLITS = {"train": make_rows(120, 0), "validation": make_rows(39, 1), "test": make_rows(43, 2)}


def train(folder, encoder, splits=SPLITS, **settings):
    corpus = save_corpus(folder / "data", **splits)
    settings = {**QUICK, "num_train_epochs": 1, "max_length": 8, **settings}
    return mtl_subphrase.train(
        corpus, model_name_or_path=encoder, output_dir=folder / "run", **settings
    )


def assert_as_reported(run, classifier):
    examples = run.results["test"]["examples"]
    for ours, example in zip(
        classifier.predict(e["text"] for e in examples), examples, strict=True
    ):
        assert ours.label == example["prediction"]
        assert ours.score == pytest.approx(example["score"], abs=1e-4)


@pytest.fixture(scope="module")
def lexical(encoder, tmp_path_factory):
    return train(tmp_path_factory.mktemp("lexical"), encoder, lexical_branch=True)


@pytest.mark.parametrize("max_windows", [1, 0])
def test_priors_and_scale_are_folded_into_a_stock_head(encoder, tmp_path, max_windows):
    run = train(tmp_path, encoder, prior_adjustment=1, max_windows=max_windows)
    scale, sizes = run.results["adjustment"]["scale"], run.results["data"]["class_sizes"]
    assert scale != 1
    assert AutoConfig.from_pretrained(run.folder / "model").model_type == "roberta"
    assert_as_reported(run, run.classifier())
    (checkpoint,) = run.folder.glob("checkpoint-*")
    ids = torch.tensor([[0, 5, 6, 30, 2], [0, 40, 8, 9, 2]])
    raw, final = (
        MultitaskModel.from_pretrained(folder)(ids).logits.detach().numpy()
        for folder in (checkpoint, run.folder / "model")
    )
    shift, log_sizes = final - scale * raw, np.log([sizes[name] + 0.5 for name in sorted(sizes)])
    np.testing.assert_allclose(shift[0], shift[1], atol=1e-5)
    assert np.corrcoef(shift[0], log_sizes)[0, 1] == pytest.approx(-1)


def test_no_choice_reads_a_test_label(lexical, encoder, tmp_path):
    test = {**SPLITS["test"], "label": SPLITS["test"]["label"][::-1]}
    other = train(tmp_path, encoder, SPLITS | {"test": test}, lexical_branch=True)
    assert_identical(weights_of(other.folder), weights_of(lexical.folder))
    assert other.results["linear"]["validation"] == lexical.results["linear"]["validation"]
    assert other.results["linear"]["test"] != lexical.results["linear"]["test"]


def test_the_branch_reads_past_the_window_in_every_interface(lexical):
    parts = lexical.results["parts"]
    assert parts["without the branch"]["test"]["accuracy"] < 0.7
    assert lexical.results["test"]["accuracy"] > 0.95
    classifier = lexical.classifier()
    assert_as_reported(lexical, classifier)
    texts = [*SPLITS["test"]["text"], "unknown", "w20 " * 900 + "w4 w5 " * 50]
    ours = softmax(classifier.run(texts).logits, axis=1)
    assert classifier.classes[ours[-1].argmax()] == "delivery"
    folder = str(lexical.folder / "model")
    stock = pipeline("text-classification", folder, truncation=True, top_k=None, device="cpu")
    piped = [sorted(own, key=lambda p: p["label"]) for own in stock(texts, batch_size=4)]
    np.testing.assert_allclose(ours, [[p["score"] for p in own] for own in piped], atol=1e-4)
    export = mtl_subphrase.export_onnx(lexical.folder)
    assert_as_reported(lexical, Classifier.load(export["folder"]))
    assert classifier.predict(texts[:3], explain=True)[0].score == pytest.approx(ours[0].max())


def test_without_the_package_a_branch_fails_to_load(lexical):
    folder = lexical.folder / "model"
    program = f"import transformers; transformers.AutoConfig.from_pretrained({str(folder)!r})"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode
    assert "needs_mtl_subphrase" in done.stderr
    assert {path.suffix for path in folder.iterdir()} == {".json", ".md", ".safetensors"}


def test_training_on_from_a_branch_gives_a_stock_model(lexical, tmp_path):
    run = train(tmp_path, lexical.folder / "model")
    assert AutoConfig.from_pretrained(run.folder / "model").model_type == "roberta"
    assert not any(name.startswith("lexical") for name in weights_of(run.folder))
    assert_as_reported(run, run.classifier())


def test_a_branch_with_several_labels_windows_and_typos(subword_encoder, tmp_path):
    frame = pd.DataFrame(make_multi_label_rows(200, 0))
    settings = {**QUICK, "num_train_epochs": 1, "max_length": 8, "max_windows": 2, "robust": True}
    run = mtl_subphrase.train(
        frame,
        model_name_or_path=subword_encoder,
        output_dir=tmp_path,
        lexical_branch=True,
        **settings,
    )
    assert run.results["test"]["f1_micro"] > run.results["parts"]["as trained"]["test"]["f1_micro"]
    assert run.results["linear"]["test"]["f1_micro"] > 0.9
    assert_as_reported(run, run.classifier())


def test_the_linear_baseline_is_scikit_learns(subword_encoder, tmp_path, capsys):
    settings = {**QUICK, "max_steps": 1, "metric_for_best_model": "f1_macro"}
    run = mtl_subphrase.train(
        "tickets", model_name_or_path=subword_encoder, output_dir=tmp_path, **settings
    )
    linear, corpus = run.results["linear"], load_corpus("tickets")

    def f1(longest, cost, split):
        tfidf = TfidfVectorizer(
            token_pattern=r"[^\W_]+|\S", ngram_range=(1, longest), sublinear_tf=True
        )
        model = make_pipeline(tfidf, LinearSVC(C=cost, class_weight="balanced"))
        model.fit(corpus["train"]["text"][:], corpus["train"]["label"][:])
        rows = corpus[split]
        return f1_score(rows["label"][:], model.predict(rows["text"][:]), average="macro")

    best = max(f1(longest, cost, "validation") for longest in (1, 2) for cost in (0.3, 1, 3))
    assert linear["validation"]["f1_macro"] == pytest.approx(best)
    tested = f1(linear["longest_ngram"], linear["cost"], "test")
    assert linear["test"]["f1_macro"] == pytest.approx(tested)
    assert f"| TF-IDF and SVM | {tested:.3f} |" in output_of(capsys, "report", tmp_path)
    assert "TF-IDF and SVM" in run.folder.joinpath("report.html").read_text()


def test_new_heads_start_from_the_tags_shares_and_an_identity(tmp_path):
    still = {"learning_rate": 0, "head_learning_rate": 0, "max_length": 64}
    (tmp_path / "again").mkdir()
    run = train(tmp_path, save_encoder(tmp_path / "encoder", "bert"), **still)
    weights, lexicon = weights_of(run.folder), Lexicon.load(run.folder / "model")
    assert_identical(weights["bert.pooler.dense.weight"], torch.eye(32))
    assert not weights["tagger.weight"].any()
    texts = make_tokenizer()(SPLITS["train"]["text"], add_special_tokens=False)["input_ids"]
    tags = np.concatenate(list(map(lexicon.tag, texts)))
    shares = np.bincount(tags, minlength=len(lexicon.tag_names)) / len(tags)
    np.testing.assert_allclose(weights["tagger.bias"].softmax(0), shares, atol=2e-3)

    # A trained head keeps the pooler that it was trained on.
    weights["bert.pooler.dense.weight"] *= 2
    save_file(weights, run.folder / "model/model.safetensors", {"format": "pt"})
    again = train(tmp_path / "again", run.folder / "model", **still)
    assert_identical(weights_of(again.folder)["bert.pooler.dense.weight"], 2 * torch.eye(32))


def test_on_large_data_the_baseline_is_tuned_on_a_sample_and_fitted_to_all(
    encoder, tmp_path, monkeypatch
):
    sizes, fit = [], baseline.fit_svm
    monkeypatch.setattr(baseline, "_MOST_ROWS_TO_TUNE_ON", 40)
    monkeypatch.setattr(baseline, "fit_svm", lambda *args: sizes.append(len(args[1])) or fit(*args))
    linear = train(tmp_path, encoder).results["linear"]
    assert max(sizes[:-1]) <= 43
    assert sizes[-1] == linear["rows"] == 120
