import json
import subprocess
import sys

import pytest
import yaml

from mtl_subphrase.cli import main
from mtl_subphrase.evaluation.metrics import class_scores
from tests.builders import make_rows, save_corpus, train, train_flags
from tests.servers import Hub

PUSH = ("--push_to_hub", "--hub_model_id", "someone/model")
TOKEN = ("--hub_token", Hub.TOKEN)
STOCK_PIPELINE = """
import json, sys
sys.modules["mtl_subphrase"] = None  # importing it now fails
from transformers import pipeline
classify = pipeline("text-classification", "someone/model", truncation=True)
print(json.dumps(classify(json.load(sys.stdin))))
"""


def test_pushes_a_clean_private_model_that_the_stock_pipeline_runs(hub, corpus, encoder, tmp_path):
    results = train(corpus, encoder, tmp_path / "run", *PUSH, *TOKEN, "--max_length", "24")
    files = hub.files["someone/model"]
    assert hub.private["someone/model"]
    assert files.keys() == {
        *("README.md", "config.json", "lexicon.json", "model.safetensors"),
        *("tokenizer.json", "tokenizer_config.json"),
    }
    secrets = [
        Hub.TOKEN,
        str(tmp_path.parent),
        corpus.name,
        encoder.name,
        *make_rows(49, 0)["text"],
    ]
    assert not [
        (name, s) for name, content in files.items() for s in secrets if s.encode() in content
    ]
    assert not [
        p for p in tmp_path.glob("run/**/*") if p.is_file() and Hub.TOKEN.encode() in p.read_bytes()
    ]
    card = files["README.md"].decode()
    assert yaml.safe_load(card.split("---")[1])["pipeline_tag"] == "text-classification"
    assert '"someone/model"' in card
    assert f"| test | {results['test']['f1_macro']:.3f} |" in card

    test = make_rows(23, 2)
    command = [sys.executable, "-c", STOCK_PIPELINE]
    child = subprocess.run(command, input=json.dumps(test["text"]), capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    answers = json.loads(child.stdout)
    assert (
        class_scores([a["label"] for a in answers], test["label"])["per_class"]
        == results["test"]["per_class"]
    )
    for example in results["test"]["examples"]:
        answer = answers[test["text"].index(example["text"])]
        assert answer == {
            "label": example["prediction"],
            "score": pytest.approx(example["score"], abs=1e-4),
        }


@pytest.mark.parametrize(
    ("flags", "message"), [((), "hf auth login"), (("--hub_token", "wrong"), "write access")]
)
def test_bad_credentials_fail_before_training(
    hub, corpus, encoder, tmp_path, capsys, flags, message
):
    assert main(["train", *train_flags(corpus, encoder, tmp_path / "run", *PUSH, *flags)]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_a_public_repository_needs_the_users_word(hub, corpus, encoder, tmp_path, capsys):
    hub.files["someone/model"], hub.private["someone/model"] = {}, False
    assert main(["train", *train_flags(corpus, encoder, tmp_path, *PUSH, *TOKEN)]) == 2
    assert "is public" in capsys.readouterr().err
    assert not hub.files["someone/model"]
    train(corpus, encoder, tmp_path, *PUSH, *TOKEN, "--hub_private_repo", "false")
    assert "model.safetensors" in hub.files["someone/model"]


def test_a_failed_push_is_retried_without_training(hub, corpus, encoder, tmp_path, capsys):
    hub.refuse_commits = True
    assert main(["train", *train_flags(corpus, encoder, tmp_path, *PUSH, *TOKEN)]) == 2
    assert "run the same command" in capsys.readouterr().err
    weights = (tmp_path / "model/model.safetensors").read_bytes()
    hub.refuse_commits = False
    train(corpus, encoder, tmp_path, *PUSH, *TOKEN)
    assert "Training" not in capsys.readouterr().err
    assert hub.files["someone/model"]["model.safetensors"] == weights


def test_class_names_stay_text_in_the_card_and_the_terminal(encoder, tmp_path, capsys):
    rows = make_rows(60, 0)
    rows["label"] = [label.replace("billing", "<b>|\n[x](y)\x1b[2J") for label in rows["label"]]
    train(save_corpus(tmp_path / "data", train=rows), encoder, tmp_path / "run")
    card = (tmp_path / "run/model/README.md").read_text()
    assert "| &#60;b&#62;&#124;&#10;&#91;x&#93;&#40;y&#41;&#27;&#91;2J |" in card
    printed = capsys.readouterr().out
    assert r"<b>|\n[x](y)\x1b[2J" in printed
    assert "\x1b" not in printed
