import json
from pathlib import Path

import pytest

from mtl_subphrase import Lexicon
from mtl_subphrase.cli import main
from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.experiments.options import parse
from mtl_subphrase.settings.methods import MultitaskArguments
from mtl_subphrase.training.arguments import RunArguments
from tests.builders import make_rows, save_corpus, save_encoder, train, train_flags, weights_of

CONFIGS = Path(__file__).parents[2] / "recipes" / "configs"


def parse_train(*flags):
    groups = [DataArguments, MultitaskArguments, RunArguments]
    return parse(groups, ["--dataset", "r8", *map(str, flags)])


@pytest.mark.parametrize("model_type", ["roberta", "modernbert", "electra"])
def test_learns_both_tasks(tmp_path, model_type, capsys):
    encoder = save_encoder(tmp_path / "encoder", model_type, dropout=0.1, initializer_range=0.02)
    corpus = save_corpus(tmp_path / "data", train=make_rows(400, 0))
    flags = ("--n", "2", "--num_train_epochs", "10", "--head_learning_rate", "3e-3", "--loss", "ce")
    results = train(corpus, encoder, tmp_path / "run", *flags)
    assert results["test"]["f1_macro"] > 0.95
    assert results["test"]["tagging"]["f1"] > 0.9
    assert "w1 w2 w3" in Lexicon.load(tmp_path / "run/model").classes["billing"].values()
    printed = capsys.readouterr().out
    assert "w1 w2 w3" in printed
    assert "step" not in printed


def test_results_hold_what_repeats_the_run(corpus, encoder, tmp_path):
    results = train(corpus, encoder, tmp_path, "--n", "0", "--seed", "7")
    for split in ("validation", "test"):
        assert {"f1_macro", "f1_micro", "f1_weighted", "accuracy", "per_class"} <= results[
            split
        ].keys()
    last = results["train"]["history"][-1]
    assert last["tokens"] == 2 * sum(len(text.split()) + 2 for text in make_rows(49, 0)["text"])
    assert results["train"]["tokens_per_second"] == last["tokens"] / last["step_seconds"]
    assert results["seed"] == results["arguments"]["seed"] == 7
    assert results["data"]["rows"] == {"train": 49, "validation": 19, "test": 23}
    assert "tagger.weight" not in weights_of(tmp_path)


def test_a_class_seen_only_in_test_counts_as_errors(encoder, tmp_path):
    test = {"text": ["w1 w2 w3", "w9"], "label": ["billing", "new"]}
    corpus = save_corpus(tmp_path / "data", train=make_rows(40, 0), test=test)
    scores = train(corpus, encoder, tmp_path / "run")["test"]["per_class"]["new"]
    assert (scores["f1"], scores["support"]) == (0, 1)


def test_a_trained_model_can_start_another_task(corpus, encoder, tmp_path):
    train(corpus, encoder, tmp_path / "first")
    rows = make_rows(60, 0)
    rows["label"] = [label.replace("privacy", "billing") for label in rows["label"]]
    train(save_corpus(tmp_path / "data", train=rows), tmp_path / "first/model", tmp_path / "second")
    weights = weights_of(tmp_path / "second")
    assert (len(weights["classifier.out_proj.bias"]), len(weights["tagger.bias"])) == (2, 7)


def test_an_encoder_with_weights_missing_is_refused(corpus, tmp_path, capsys):
    encoder = save_encoder(tmp_path / "encoder", "bert")
    config = json.loads((encoder / "config.json").read_text())
    (encoder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 3}))
    assert main(["train", *train_flags(corpus, encoder, tmp_path / "run")]) == 2
    assert "lacks 16 of its encoder's weights" in capsys.readouterr().err


@pytest.mark.parametrize(
    "flags",
    [
        "--eval_strategy steps --eval_steps 3 --eval_on_start --save_strategy best",
        "--eval_strategy no --save_strategy no --num_train_epochs 0.5",
        "--save_strategy epoch --activation_checkpointing --label_smoothing_factor 0.1",
        "--optim adafactor --lr_scheduler_type reduce_lr_on_plateau --dataloader_drop_last",
    ],
)
def test_stock_flags_still_end_with_a_validated_model(corpus, encoder, tmp_path, flags):
    results = train(corpus, encoder, tmp_path, *flags.split())
    validated = [entry["step"] for entry in results["train"]["history"] if "eval_loss" in entry]
    assert validated[-1] == results["train"]["steps"]
    assert results["train"]["best_step"] in validated
    assert results["parts"]["as trained"]["validation"]["loss"] == pytest.approx(
        results["candidates"][0]["validation"]["loss"], rel=0.05
    )


def test_progress_shows_the_time_left(corpus, encoder, tmp_path, capsys):
    train(corpus, encoder, tmp_path, "--disable_tqdm", "false")
    assert "<00:00" in capsys.readouterr().err


def test_flags_win_over_the_config(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("n: [1, 2]\nlearning_rate: 3e-5\nseed: 1\neval_strategy: no\nbf16: false\n")
    _, method, args = parse_train("--seed", 2, "--config", config)
    assert (method.n, args.learning_rate, args.seed, args.eval_strategy, args.bf16) == (
        [1, 2],
        3e-5,
        2,
        "no",
        False,
    )
    assert parse_train("--config", config, "--num_phrases", 7)[1].n == [7]


def test_text_columns_add_up_but_replace_the_configs(tmp_path):
    (tmp_path / "config.yaml").write_text("text_column: [a, b]")
    flags = ["--config", tmp_path / "config.yaml"]
    assert parse_train(*flags)[0].text_column == ["a", "b"]
    flags += ["--text_column", "c", "--text_column", "d", "e"]
    assert parse_train(*flags)[0].text_column == ["c", "d", "e"]


def test_the_papers_config():
    _, method, args = parse_train("--config", CONFIGS / "paper.yaml")
    assert (method.n, method.max_length, method.loss) == ([10, 100, 1000, 10000], 256, "bce")
    assert (args.num_train_epochs, args.documents_per_step) == (100, 128)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--dataset", "r53"], "r52"),
        (["--model_name_or_path", "/no/such/folder"], "--model_name_or_path"),
        (["--max_length", "299"], "from 3 to 298"),
        (["--n", "-1"], "--n"),
        (["--purity", "80"], "--purity"),
        (["--per_device_train_batch_size", "0"], "above 0"),
        (["--learning_rat", "1"], "--learning_rat"),
        (["--metric_for_best_model", "auc"], "f1_macro"),
        (["--config", "missing.yaml"], "missing.yaml"),
        (["--config", "typo.yaml"], "unknown settings: epochs"),
        (["--output_dir", "typo.yaml"], "typo.yaml"),
        (["--learning_rate", "1e30"], "Lower --learning_rate"),
    ],
)
def test_a_mistake_is_one_message(corpus, encoder, tmp_path, monkeypatch, capsys, flags, message):
    monkeypatch.chdir(tmp_path)
    Path("typo.yaml").write_text("epochs: 3")
    assert main(["train", *train_flags(corpus, encoder, tmp_path / "run", *flags)]) == 2
    printed = capsys.readouterr()
    assert message in printed.err.partition("error: ")[2]
    assert not printed.out
    assert not (tmp_path / "run/model").exists()
