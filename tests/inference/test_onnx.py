import json
import sys

import pytest

from mtl_subphrase import Classifier, MultitaskModel, export_onnx
from tests.builders import (
    error_of,
    make_multi_label_rows,
    make_rows,
    make_tokenizer,
    output_of,
    save_encoder,
)

pytest.importorskip("onnxruntime", reason="needs the onnx extra")


def test_an_export_predicts_and_explains_as_the_original(run, tmp_path, capsys):
    folder = tmp_path / "onnx"
    printed = output_of(capsys, "export", run.folder, "--onnx", "--output", folder, "--json")
    report = json.loads(printed)
    assert report["same_prediction"] == 1
    assert report["largest_score_difference"] < 1e-4
    assert report["accuracy_export"] == run.results["test"]["accuracy"]
    texts = [*make_rows(20, 4)["text"], "w20 " * 100 + "w4 w5"]
    ours, original = (
        Classifier.load(model, max_windows=0).predict(texts, explain=True)
        for model in (folder, run.folder)
    )
    assert [(p.label, p.phrases) for p in ours] == [(p.label, p.phrases) for p in original]
    for path in folder.iterdir():
        assert b"site-packages" not in path.read_bytes()
        assert str(run.folder.parent).encode() not in path.read_bytes()
    assert "not empty" in error_of(capsys, "export", run.folder, "--onnx", "--output", folder)


def test_int8_is_close_and_ignores_other_texts(multi_label_run, tmp_path):
    report = export_onnx(multi_label_run.folder, tmp_path / "int8", int8=True)
    assert 0 < report["largest_score_difference"] < 0.3
    classifier, texts = Classifier.load(tmp_path / "int8"), make_multi_label_rows(20, 1)["text"]
    assert classifier.predict(texts)[:3] == classifier.predict(texts[:3])
    ours, original = (each.run(texts).logits for each in (classifier, multi_label_run.classifier()))
    assert ours == pytest.approx(original, abs=0.3)


@pytest.mark.parametrize("model_type", ["bert", "distilbert", "modernbert"])
def test_other_encoders(tmp_path, model_type):
    encoder = save_encoder(tmp_path / "encoder", model_type)
    MultitaskModel.from_pretrained(encoder, num_labels=3).save_pretrained(encoder / "own")
    make_tokenizer().save_pretrained(encoder / "own")
    assert export_onnx(encoder / "own")["largest_score_difference"] < 1e-4


def test_weights_beside_the_graph(run, tmp_path, monkeypatch):
    monkeypatch.setattr("mtl_subphrase.inference.onnx_export._LARGEST_SINGLE_FILE", 0)
    assert export_onnx(run.folder, tmp_path / "large")["same_prediction"] == 1
    assert (tmp_path / "large/model.onnx.data").exists()


def test_a_missing_extra_is_named(run, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "mtl_subphrase[onnx]" in error_of(capsys, "export", run.folder, "--onnx")
