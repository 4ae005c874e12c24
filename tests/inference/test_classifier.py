import json
import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest
from transformers import AutoModelForSequenceClassification, pipeline

import mtl_subphrase
from mtl_subphrase import Classifier, Lexicon, UserError, load_corpus
from mtl_subphrase.names import AVERAGES
from tests import builders
from tests.builders import PHRASES, QUICK, error_of, make_multi_label_rows, make_rows, output_of

SCORES = (*AVERAGES, "per_class")


@pytest.mark.parametrize("split", [None, "validation"])
def test_evaluate_agrees_with_the_training_report(run, tickets, tmp_path, capsys, split):
    # The same rows in another order and format are still the model's own data.
    pd.read_csv(tickets, sep=";")[::-1].to_excel(tmp_path / "copy.xlsx", index=False)
    flags = ["--split", split] if split else []
    printed = output_of(capsys, "evaluate", run.folder, tmp_path / "copy.xlsx", "--json", *flags)
    scores, reported = json.loads(printed), run.results[split or "test"]
    assert {name: scores[name] for name in SCORES} == {name: reported[name] for name in SCORES}
    assert 0.8 < run.results["test"]["accuracy"] < 1


def test_new_data_is_scored_whole_and_an_unknown_class_is_an_error(run):
    body = ["w1 w2 w3 w20", "w4 w5 w20", "w4 w5 w21"]
    frame = pd.DataFrame({"subject": "", "body": body, "team": ["BILLING", "delivery", "new"]})
    scores = run.classifier().evaluate(frame)
    assert (scores["split"], scores["accuracy"]) == ("all", 2 / 3)
    with pytest.raises(UserError, match="None of the data's labels"):
        run.classifier().evaluate(frame.assign(team=[0, 1, 2]))


def test_predictions_equal_the_stock_pipelines(run):
    texts = [*make_rows(30, 5)["text"], "w20 " * 60 + "w4 w5"]
    stock = pipeline("text-classification", str(run.folder / "model"), truncation=True)(texts)
    for precision, tolerance in [("fp32", 1e-5), ("bf16", 0.05)]:
        ours = run.classifier(precision=precision, batch_size=7).predict(texts)
        assert [p.label for p in ours] == [row["label"] for row in stock]
        assert [p.score for p in ours] == pytest.approx([r["score"] for r in stock], abs=tolerance)


def test_phrases_have_offsets_into_the_text_as_it_was_given(run):
    parts = ("  w20", "\r\n e\u0301 w21\r\nw1 w2 w3 w22 w4\r\nw5 w30")
    (prediction,) = run.classifier().predict([parts], explain=True)
    assert [(p.text, p.label, p.part) for p in prediction.phrases] == [
        ("w1 w2 w3", "billing", 1),
        ("w4\r\nw5", "delivery", 1),
    ]
    assert all(parts[1][p.start : p.end] == p.text for p in prediction.phrases)


def test_a_frame_is_read_by_the_models_columns(run):
    frame, classifier = pd.DataFrame({"BODY": ["w4 w5", None], "subject": None}), run.classifier()
    assert classifier.predict(frame) == classifier.predict(["w4 w5", " "])
    assert [p.label for p in classifier.predict(frame["BODY"])] == ["delivery", None]
    with pytest.raises(UserError, match="joined from"):
        classifier.predict(frame[["BODY"]])


def test_windows_read_what_truncation_cuts(learner, tmp_path):
    rows = make_rows(300, 0)
    rows["text"] = ["w10 w11 " * 8 + " ".join(text.split()) for text in rows["text"]]
    settings = {**QUICK, "model_name_or_path": learner, "max_length": 18, "n": 0}
    settings |= {"num_train_epochs": 15}
    frame = pd.DataFrame(rows)
    run = mtl_subphrase.train(frame, output_dir=tmp_path, max_windows=0, **settings)
    assert run.classifier().evaluate(frame)["accuracy"] == run.results["test"]["accuracy"] > 0.9
    assert run.classifier(max_windows=1).evaluate(frame)["accuracy"] < 0.6
    with pytest.raises(UserError, match="no tagging head"):
        run.classifier().predict(["w1"], explain=True)
    frame.loc[:20, "text"] += " w10" * 40_000
    with pytest.raises(UserError, match="--max_windows 1820"):
        mtl_subphrase.train(frame, output_dir=tmp_path / "long", max_windows=0, **settings)


def test_multi_label_from_mining_to_prediction(multi_label_run):
    run, frame = multi_label_run, pd.DataFrame(make_multi_label_rows(400, 0))
    assert run.results["test"]["f1_macro"] > 0.95
    lexicon = Lexicon.load(run.folder / "model")
    assert "w1 w2 w3" in lexicon.classes["billing"].values()
    assert "w1 w2" not in lexicon.classes["delivery"].values()
    scores = run.classifier().evaluate(frame)
    assert all(scores[name] == run.results["test"][name] for name in SCORES)

    thresholds, texts = run.results["validation"]["thresholds"], frame["text"][:40].tolist()
    assert thresholds.keys() == PHRASES.keys()
    stock = pipeline("text-classification", str(run.folder / "model"), top_k=None)(texts)
    for ours, classes in zip(run.classifier().predict(texts), stock, strict=True):
        kept = {c["label"]: c["score"] for c in classes if c["score"] >= thresholds[c["label"]]}
        assert dict(zip(ours.label, ours.score, strict=True)) == pytest.approx(kept, abs=1e-5)


def test_someone_elses_classifier(tmp_path, capsys):
    encoder = builders.save_encoder(tmp_path / "encoder", "electra")
    assert "not trained for this task" in error_of(capsys, "predict", encoder, "tickets")
    AutoModelForSequenceClassification.from_pretrained(encoder).save_pretrained(tmp_path / "model")
    builders.make_tokenizer().save_pretrained(tmp_path / "model")
    texts = make_rows(9, 0)["text"]
    stock = pipeline("text-classification", str(tmp_path / "model"))(texts)
    ours = Classifier.load(tmp_path / "model").predict(texts)
    assert [p.score for p in ours] == pytest.approx([row["score"] for row in stock], abs=1e-5)


def test_a_hub_id(run, hub, tickets):
    files = {path.name: path.read_bytes() for path in (run.folder / "model").iterdir()}
    hub.files["someone/router"], hub.private["someone/router"] = files, False
    printed = builders.run_command("evaluate", "someone/router", tickets, "--json")
    assert json.loads(printed)["per_class"] == run.results["test"]["per_class"]


def test_a_mistyped_setting_or_path(tickets):
    with pytest.raises(UserError, match="Is it 'max_length'"):
        mtl_subphrase.train(tickets, max_lenght=3)
    with pytest.raises(UserError, match="no model in"):
        Classifier.load(tickets.parent / "typo")


def test_the_stock_trainer_recipe(learner, tmp_path, monkeypatch):
    data = builders.save_corpus(tmp_path / "data", train=make_rows(400, 0))
    flags = ["--dataset", data, "--model_name_or_path", learner, "--output_dir", tmp_path / "run"]
    flags += ["--learning_rate", "3e-3", "--num_train_epochs", "5", "--use_cpu"]
    monkeypatch.setattr(sys, "argv", ["recipe", *map(str, flags)])
    runpy.run_path(str(Path(__file__).parents[2] / "recipes/stock_trainer.py"), run_name="__main__")
    assert Classifier.load(tmp_path / "run").evaluate(load_corpus(data))["accuracy"] > 0.9
