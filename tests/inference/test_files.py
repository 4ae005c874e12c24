import csv
import io
import json
import os

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mtl_subphrase import Classifier, predict_file
from tests.builders import error_of, output_of

BODIES = ["w1 w2 w3 w20", "", "w4 w5 " + "w20 " * 100_000, "w20\r\nw6 w7 w8", "w4 w5 w21"]
EXPECTED = ["billing", "", "delivery", "privacy", "delivery"]
FRAME = pd.DataFrame({"id": ["01", "NA", "3", "4", "5"], "subject": "", "body": BODIES})


@pytest.fixture
def file(tmp_path):
    FRAME.to_csv(tmp_path / "new.csv", index=False)
    return tmp_path / "new.csv"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", None])
def test_every_row_is_kept_in_order(run, file, tmp_path, capsys, monkeypatch, suffix):
    monkeypatch.setattr("mtl_subphrase.data.table._BATCH_ROWS", 2)
    output = tmp_path / f"out.{suffix}"
    printed = output_of(capsys, "predict", run.folder, file, *["--output", output] * bool(suffix))
    if suffix == "jsonl":
        written = pd.read_json(output, lines=True, dtype=False)
    elif suffix == "parquet":
        written = pd.read_parquet(output)
    else:
        source, separator = output if suffix else io.StringIO(printed), ",\t"[suffix == "tsv"]
        written = pd.read_csv(source, sep=separator, dtype=str, keep_default_na=False)
    assert list(written) == [*FRAME, "prediction", "score"]
    assert written[list(FRAME)].to_dict() == FRAME.to_dict()
    assert written["prediction"].fillna("").tolist() == EXPECTED


def test_explanations_name_the_column_and_its_characters(run, file, tmp_path):
    predict_file(run.classifier(), file, tmp_path / "out.parquet", explain=True)
    phrases = pq.read_table(tmp_path / "out.parquet")["phrases"].to_pylist()
    assert phrases[1] == []
    assert phrases[3] == [
        {"text": "w6 w7 w8", "label": "privacy", "column": "body", "start": 5, "end": 13}
    ]


def test_types_and_a_column_called_score_survive(multi_label_run, tmp_path):
    table = pa.table({"text": ["w4 w5 w1 w2 w3 w20 w21"], "score": [2**60 + 1], "t": [[1.5]]})
    pq.write_table(table, tmp_path / "in.parquet")
    predict_file(multi_label_run.classifier(), tmp_path / "in.parquet", tmp_path / "out.parquet")
    (row,) = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert (row["input_score"], row["t"]) == (2**60 + 1, [1.5])
    assert (sorted(row["prediction"]), len(row["score"])) == (["billing", "delivery"], 2)


def test_formulas_stay_text_in_csv_only(multi_label_run, tmp_path):
    cells = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1.5", "a=b"]
    frame, classifier = pd.DataFrame({"text": cells, "=name": "x"}), multi_label_run.classifier()
    predict_file(classifier, frame, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as written:
        header, *rows = csv.reader(written)
    assert header[1] == "'=name"
    assert [row[0] for row in rows] == [f"'{cell}" for cell in cells[:6]] + cells[6:]
    predict_file(classifier, frame, tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["text"] for line in lines] == cells


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_the_input_is_never_overwritten(run, file, capsys, link):
    before, output = file.read_bytes(), file.with_name("other.csv") if link else file
    if link:
        link(file, output)
    assert "the input" in error_of(capsys, "predict", run.folder, file, "--output", output)
    assert file.read_bytes() == before


def test_it_streams_and_an_interruption_leaves_the_old_output(run, file, monkeypatch):
    output, sizes, predict = file.with_name("out.csv"), [], Classifier.predict
    output.write_text("old")

    def interrupted(self, texts, **options):
        sizes.append(len(texts := list(texts)))
        if sum(sizes) > 2:
            raise KeyboardInterrupt
        return predict(self, texts, **options)

    monkeypatch.setattr("mtl_subphrase.data.table._BATCH_ROWS", 2)
    monkeypatch.setattr(Classifier, "predict", interrupted)
    with pytest.raises(KeyboardInterrupt):
        predict_file(run.classifier(), file, output)
    assert max(sizes) == 2
    assert output.read_text() == "old"
    assert not list(file.parent.glob(".partial*"))


def test_a_fault_in_the_last_row_is_found_before_predicting(run, file, capsys, monkeypatch):
    monkeypatch.delattr(Classifier, "run")
    with file.open("a") as lines:
        lines.write("6,,w1\n" * 2000 + "7,,too,many\n")
    assert "has 4 cells" in error_of(capsys, "predict", run.folder, file)
    assert "must be a file" in error_of(capsys, "predict", run.folder, file, "--output", "a.xlsx")
