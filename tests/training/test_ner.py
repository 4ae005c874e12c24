import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from seqeval.metrics import classification_report
from transformers import pipeline

from mtl_subphrase import Tagger, load_corpus, report_runs, run_sweep, train_ner
from mtl_subphrase.cli import main
from mtl_subphrase.data.tags import spans_of
from tests.builders import (
    assert_identical,
    error_of,
    launch_two,
    make_sentences,
    output_of,
    results_of,
    save_subword_encoder,
    weights_of,
)
from tests.servers import Hub

RECIPE = Path(__file__).parents[2] / "recipes" / "train_ner.py"
QUICK = {
    "disable_tqdm": True,
    "use_cpu": True,
    "num_threads": 1,
    "per_device_train_batch_size": 8,
    "num_train_epochs": 4,
}
ENCODER = {"learning_rate": 3e-3, "head_learning_rate": 3e-3, "num_train_epochs": 8}


def flags(corpus, output, **settings):
    own = {"dataset": corpus, "output_dir": output, **QUICK, **settings}
    return [f"--{name}={value}" for name, value in own.items()]


@pytest.fixture(scope="module")
def tagging_encoder(tmp_path_factory):
    """It knows the start of each word, so that longer ones have several tokens."""
    texts = [f" {word[:4]}" for words in make_sentences(50, 0)["tokens"] for word in words]
    folder = tmp_path_factory.mktemp("encoder")
    return save_subword_encoder(folder, texts=texts, initializer_range=0.05)


@pytest.fixture(
    scope="module", params=["learned-char-bilstm", "random-char-cnn", "plain", "robust"]
)
def run(request, tagged_corpus, tagging_encoder, tmp_path_factory):
    settings = {"preset": request.param}
    if request.param in ("plain", "robust"):
        settings = {
            "model_name_or_path": tagging_encoder,
            **ENCODER,
            "robust": request.param == "robust",
        }
    return train_ner(tagged_corpus, output_dir=tmp_path_factory.mktemp("run"), **QUICK | settings)


def test_it_learns_and_seqeval_and_evaluate_give_its_scores(run, tagged_corpus, capsys):
    test, scores = load_corpus(tagged_corpus)["test"], run.results["test"]
    assert scores["f1_micro"] > 0.85
    predicted = run.tagger().tag(test["tokens"])
    oracle = classification_report(test["tags"][:], predicted, output_dict=True)
    for average in ("micro", "macro", "weighted"):
        assert scores[f"f1_{average}"] == pytest.approx(oracle.pop(f"{average} avg")["f1-score"])
    assert {k: list(v.values()) for k, v in scores["per_class"].items()} == {
        k: list(v.values()) for k, v in oracle.items()
    }
    again = json.loads(output_of(capsys, "evaluate", run.folder, tagged_corpus, "--json"))
    assert again["per_class"] == scores["per_class"]
    assert "entity types" in (run.folder / "report.html").read_text()
    assert "Micro-F1" in report_runs(run.folder)


@pytest.mark.filterwarnings("ignore:Tokenizer does not support real words")
def test_the_stock_pipeline_finds_the_entities_that_were_scored(run, tagged_corpus):
    sentences = load_corpus(tagged_corpus)["test"]["tokens"][:]
    texts = list(map(" ".join, sentences))
    ner = pipeline("ner", str(run.folder / "model"), aggregation_strategy="first", device="cpu")
    piped = [
        [(e["entity_group"], text[e["start"] : e["end"]]) for e in found]
        for text, found in zip(texts, ner(texts), strict=True)
    ]
    assert piped == [
        [(label, " ".join(words[a:b])) for label, a, b in spans_of(tags)]
        for words, tags in zip(sentences, run.tagger().tag(sentences), strict=True)
    ]


def test_predict_gives_offsets_into_each_cell(run, tmp_path, capsys):
    cells = {"a": ["we  read\r\nDune today", None], "b": [" with E\u0301mile O'Hara, we read", ""]}
    pd.DataFrame(cells).to_parquet(tmp_path / "in.parquet")
    columns = ("--text_column", "a", "b", "--output", tmp_path / "out.jsonl")
    output_of(capsys, "predict", run.folder, tmp_path / "in.parquet", *columns)
    first, empty = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    found = [(e["label"], first[e["column"]][e["start"] : e["end"]]) for e in first["prediction"]]
    assert found == [("creative-work", "Dune"), ("PER", "E\u0301mile O'Hara")]
    assert [e["text"] for e in first["prediction"]] == [text for _, text in found]
    assert all(0.3 < score <= 1 for score in first["score"])
    assert empty["prediction"] == empty["score"] == []
    assert "Taggers have no" in error_of(capsys, "export", run.folder, "--onnx")


def test_robustness(run, tagged_corpus, tmp_path, capsys):
    rows = load_corpus(tagged_corpus)["test"].to_pandas()
    rows["tags"] = [[tag.replace("PER", "name") for tag in own] for own in rows["tags"]]
    rows.to_parquet(tmp_path / "renamed.parquet")
    command = ("robustness", run.folder, "--dataset", tmp_path / "renamed.parquet", "--json")
    command += ("--levels", 0.5, "--output_dir", tmp_path, "--label_map", "name=PER")
    study = json.loads(output_of(capsys, *command))
    assert (study["metric"], study["noise"]["operations"]) == ("f1_micro", ["replace"])
    assert study["levels"][1]["edit_rate"] == pytest.approx(0.5, abs=0.05)
    clean, noisy = study["models"][0]["points"]
    assert clean["f1_micro"] == run.results["test"]["f1_micro"] > noisy["f1_micro"]
    for name, (low, high) in noisy["intervals"].items():
        assert low < noisy[name] < high
    assert noisy["examples"][0]["prediction"] != noisy["examples"][0]["noisy_prediction"]
    fewer = json.loads(output_of(capsys, *command, "creative-work="))["models"][0]["points"][0]
    assert fewer["f1_micro"] == run.results["test"]["per_class"]["PER"]["f1"]


@pytest.mark.parametrize("kind", ["preset", "model_name_or_path"])
def test_one_endless_sentence_with_empty_words_is_learned_and_scored(
    kind, tagging_encoder, tmp_path
):
    rows = make_sentences(600, 0)  # more than a preset's window too
    words = [w for own in rows["tokens"] for w in [*own, ""]]
    tags = [t for own in rows["tags"] for t in [*own, "O"]]
    frame = pd.DataFrame({"tokens": [words, [""]], "tags": [tags, ["B-PER"]]})
    model = {"preset": "learned-cnn", "num_train_epochs": 8}
    if kind != "preset":
        model = {kind: tagging_encoder, "max_length": 32, **ENCODER}
    settings = QUICK | model | {"per_device_train_batch_size": 1}
    splits = dict.fromkeys(["train", "validation", "test"], frame)
    scores = train_ner(splits, output_dir=tmp_path, **settings).results["test"]
    assert scores["entities"] == len(spans_of(tags)) + 1
    assert 0.85 < scores["recall"] < 1  # nothing can find the empty one


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_weights_under_a_protocol(tagged_corpus, tmp_path):
    settings = {"preset": "fasttext-char-bilstm", "protocol": "noisy-both", "num_train_epochs": 2}
    whole, killed = (
        ["train-ner", *flags(tagged_corpus, tmp_path / name, speller="builtins:str", **settings)]
        for name in ("whole", "killed")
    )
    assert main(whole) == 0
    dying = Path(__file__).with_name("dying_recipe.py"), "transformers.TrainerState.save_to_json"
    assert subprocess.run([sys.executable, *dying, "2", *killed]).returncode == -signal.SIGKILL
    assert main(killed) == 0
    assert_identical(weights_of(tmp_path / "killed"), weights_of(tmp_path / "whole"))
    assert results_of(tmp_path / "whole")["noise"]["operations"] == ["replace"]


@pytest.mark.slow
def test_two_processes_train_a_tagger(tagged_corpus, tmp_path):
    # The last step of an epoch has one sentence, so one process has none.
    command = flags(tagged_corpus, tmp_path, preset="learned-char-cnn", num_train_epochs=1)
    finished = launch_two(RECIPE, *command)
    assert finished.returncode == 0, finished.stderr
    scores = Tagger.load(tmp_path).evaluate(tagged_corpus)
    assert scores["per_class"] == results_of(tmp_path)["test"]["per_class"]


def test_a_pushed_tagger_is_whole(tagged_corpus, hub, tmp_path):
    settings = {"push_to_hub": True, "hub_model_id": "someone/ner", "hub_token": Hub.TOKEN}
    run = train_ner(tagged_corpus, preset="learned-cnn", output_dir=tmp_path, **QUICK | settings)
    card = hub.files["someone/ner"]["README.md"].decode()
    assert 'pipeline("token-classification", "someone/ner"' in card
    assert "pipeline_tag: token-classification" in card
    for name, content in hub.files["someone/ner"].items():
        (tmp_path / "copy").mkdir(exist_ok=True)
        (tmp_path / "copy" / name).write_bytes(content)
    expected = run.tagger().predict("Anna read Dune")
    shutil.rmtree(tmp_path / "model")
    assert Tagger.load(tmp_path / "copy").predict("Anna read Dune") == expected != [[]]


def test_a_sweep_trains_both_kinds_and_studies_them(tagged_corpus, tagging_encoder, tmp_path):
    grid = {
        "command": "train-ner",
        "datasets": [str(tagged_corpus)],
        "settings": QUICK | {"num_train_epochs": 1, "robust": True, "noise": 0.2},
        "models": {
            "a": {"preset": "random-cnn"},
            "b": {"model_name_or_path": str(tagging_encoder)},
        },
        "robustness": {"typos": {"levels": [0.1]}},
        "keep_models": False,
    }
    (tmp_path / "grid.yaml").write_text(yaml.safe_dump(grid))
    folders = run_sweep(tmp_path / "grid.yaml", tmp_path / "runs")
    assert [results_of(folder)["noise"]["level"] for folder in folders] == [0.2, 0.2]
    assert run_sweep(tmp_path / "grid.yaml", tmp_path / "runs") == folders
    assert "typos in the test texts (replace)" in report_runs(tmp_path / "runs")


def test_mistakes_get_clear_errors(corpus, tagged_corpus, encoder, tmp_path, capsys):
    def refusal(data=tagged_corpus, **settings):
        return error_of(capsys, "train-ner", *flags(data, tmp_path / "run", **settings))

    assert "not tagged data" in refusal(corpus, preset="learned-cnn")
    assert "--preset or" in refusal(preset="learned-cnn", model_name_or_path=encoder)
    assert "--vectors is for" in refusal(preset="learned-cnn", vectors="a.bin")
    assert "train-ner" in error_of(capsys, "train", "--dataset", tagged_corpus)
    assert "train-ner" in error_of(capsys, "mine", tagged_corpus)
    assert "running text" in error_of(capsys, "noise", tagged_corpus / "test.parquet", "--p", 0.1)
    (tmp_path / "plain.conll").write_text("".join(f"w{i} O\n\n" for i in range(20)))
    assert "no entity" in refusal(tmp_path / "plain.conll", preset="learned-cnn")
