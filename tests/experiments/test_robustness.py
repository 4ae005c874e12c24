import json

import pandas as pd
import pytest
from sklearn.metrics import f1_score
from transformers import AutoModelForSequenceClassification, pipeline

import mtl_subphrase
from mtl_subphrase import Noise, UserError, measure_robustness
from mtl_subphrase.cli import main
from tests.builders import PHRASES, QUICK, error_of, make_rows, make_tokenizer, output_of
from tests.pages import HOSTILE, Page


@pytest.fixture(scope="module")
def rows():
    return pd.DataFrame(make_rows(150, 0))


@pytest.fixture(scope="module")
def ours(rows, exact_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return mtl_subphrase.train(rows, model_name_or_path=exact_encoder, output_dir=folder, **QUICK)


@pytest.fixture
def foreign(ours, tmp_path):
    """Saves the same weights as someone else would have, under other names for the classes."""

    def save(*classes):
        folder = tmp_path / f"foreign-{len(list(tmp_path.iterdir()))}"
        model = AutoModelForSequenceClassification.from_pretrained(ours.folder / "model")
        del model.config.multitask
        model.config.id2label = dict(enumerate(classes))
        model.config.label2id = {name: i for i, name in enumerate(classes)}
        model.save_pretrained(folder)
        make_tokenizer().save_pretrained(folder)
        return folder

    return save


def scores(model):
    return [point["f1_macro"] for point in model["points"]]


def test_a_foreign_model_scores_as_in_the_stock_pipeline(foreign, rows):
    folder = foreign(*map(str.upper, PHRASES))
    study = measure_robustness(folder, rows, levels=[0.1], operations=["delete"], seed=3)
    classify = pipeline("text-classification", str(folder), device="cpu")
    answers = []
    for point in study["models"][0]["points"]:
        noisy = Noise(point["p"], "delete", seed=3).texts(rows.text.tolist())
        answers.append(pd.Series([each["label"].lower() for each in classify(noisy)]))
        assert point["f1_macro"] == pytest.approx(
            f1_score(rows.label, answers[-1], average="macro")
        )
        assert point["flipped"] == (answers[-1] != answers[0]).mean()
        low, high = point["intervals"]["f1_macro"]
        assert low <= point["f1_macro"] <= high
    assert len(point["examples"]) == 5
    for example in point["examples"]:
        assert classify(example["noisy_text"])[0]["label"] == example["noisy_prediction"]
        assert example["noisy_prediction"] != example["prediction"] == example["label"]
    assert [level["edit_rate"] for level in study["levels"]] == pytest.approx([0, 0.1], abs=0.015)


def test_all_models_get_the_rows_that_ours_held_out(foreign, ours, rows):
    study = measure_robustness([foreign(*PHRASES), ours.folder], rows)
    assert (study["split"], study["rows"]) == ("test", ours.results["data"]["rows"]["test"])
    assert scores(study["models"][0]) == scores(study["models"][1])
    assert scores(study["models"][1])[0] == ours.results["test"]["f1_macro"]


def test_labels_are_matched_or_the_reason_is_given(foreign, rows):
    expected = scores(measure_robustness(foreign(*PHRASES), rows)["models"][0])
    numbered = foreign("LABEL_0", "LABEL_1", "LABEL_2")
    with pytest.raises(UserError, match=r"billing.*LABEL_0.*--label_map"):
        measure_robustness(numbered, rows)
    pairs = [f"{name}=label_{i}" for i, name in enumerate(PHRASES)]
    assert scores(measure_robustness(numbered, rows, label_map=pairs)["models"][0]) == expected
    by_number = rows.assign(label=rows.label.map(list(PHRASES).index))
    assert scores(measure_robustness(numbered, by_number)["models"][0]) == expected

    partial = foreign("billing", "delivery", "other")
    for label_map in (None, ["privacy=typo"]):
        with pytest.raises(UserError, match=r"\['privacy'\] match no class"):
            measure_robustness(partial, rows, label_map=label_map)
    study = measure_robustness(partial, rows, label_map=["privacy="])
    assert study["rows"] == (rows.label != "privacy").sum()
    with pytest.raises(UserError, match="data's labels"):
        measure_robustness(partial, rows, label_map=["other=privacy"])


def test_the_gate_fails_below_its_score_and_still_reports(capsys, ours, corpus, tmp_path):
    command = ["robustness", ours.folder, "--dataset", corpus, "--output_dir", tmp_path / "out"]
    lowest = min(scores(json.loads(output_of(capsys, *command, "--json"))["models"][0]))
    assert main([*map(str, command), "--min_f1", str(lowest)]) == 0
    (tmp_path / "out/robustness.json").unlink()
    assert main([*map(str, command), "--min_f1", str(lowest + 1e-6)]) == 1
    assert "below --min_f1" in capsys.readouterr().err
    assert (tmp_path / "out/robustness.json").exists()
    assert "from 0 to 1" in error_of(capsys, *command, "--min_f1", 80)


def test_the_page_draws_every_model_and_keeps_text_as_text(foreign, rows, tmp_path):
    rename = {name: f"{name} {HOSTILE}" for name in PHRASES}
    models = [foreign(*rename.values()).rename(tmp_path / name) for name in ("<img>", "b")]
    rows = rows.assign(text=rows.text + f" {HOSTILE}", label=rows.label.map(rename))
    measure_robustness(models, rows, tmp_path / "out")
    page = Page(tmp_path / "out/robustness.html")
    page.assert_inert()
    assert (page.tags["svg"], page.tags["polygon"], page.tags["circle"]) == (1, 2, 10)
    assert any(HOSTILE in data for _, data in page.pieces)
