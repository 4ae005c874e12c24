import subprocess
import sys
from dataclasses import fields

import pytest
from transformers import TrainingArguments

import mtl_subphrase
from mtl_subphrase.cli import _COMMANDS
from mtl_subphrase.settings.commands import stock_names
from tests.builders import error_of, train

SPELLING = "pip install 'mtl_subphrase[spelling]'"
TRAIN_NOISY = "train-noisy --dataset tickets --preset"
ASK_EVERY_COMMAND = """
import sys
from mtl_subphrase.cli import _COMMANDS, main
for command in _COMMANDS:
    assert main([command, "--no_such_flag"]) == 2
    try:
        main([command, "--help"])
    except SystemExit as exit:
        assert exit.code == 0
slow = {"torch", "transformers", "datasets", "pandas", "numpy", "pyarrow"} & set(sys.modules)
assert not slow, slow
"""


def test_help_and_a_mistyped_flag_import_nothing_slow():
    child = subprocess.run(
        [sys.executable, "-c", ASK_EVERY_COMMAND], capture_output=True, text=True
    )
    assert child.returncode == 0, child.stderr
    assert child.stdout.count("usage: mtl-subphrase") == len(_COMMANDS)


def test_the_stock_flags_are_read_from_the_source_as_python_reads_them():
    assert stock_names() == {field.name for field in fields(TrainingArguments)}


def test_a_mistyped_flag_gets_a_suggestion(capsys):
    assert "'--weight_decay'" in error_of(capsys, "train", "--dataset", "r8", "--weight_decy=1")


def test_every_spelling_that_the_real_parser_takes_gets_through(corpus, encoder, tmp_path):
    flags = ("--weight-decay=0.1", "--no_load_best_model_at_end", "--num_phrases", "0")
    arguments = train(corpus, encoder, tmp_path, *flags)["arguments"]
    assert (arguments["weight_decay"], arguments["load_best_model_at_end"]) == (0.1, False)


def test_a_config_is_found_by_name_from_python_and_keywords_win(
    corpus, encoder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    own = {"model_name_or_path": encoder, "n": 2, "num_train_epochs": 1}
    arguments = mtl_subphrase.train(corpus, config="paper", **own).results["arguments"]
    assert (arguments["n"], arguments["learning_rate"]) == ([2], 5e-5)
    with pytest.raises(mtl_subphrase.UserError, match=r"neither a file nor one of .*best"):
        mtl_subphrase.train(corpus, config="bset")


@pytest.mark.parametrize(
    ("module", "command", "cure"),
    [
        ("wordfreq", "spellcheck tickets --report", SPELLING),
        ("pymorphy3", f"{TRAIN_NOISY} charcnn --protocol noisy-both", SPELLING),
        ("h5py", f"{TRAIN_NOISY} fasttext-gru", "pip install 'mtl_subphrase[vectors]'"),
        ("gensim", "pretrain --dataset tickets --preset word2vec", ".build_gensim"),
    ],
)
def test_a_missing_extra_is_named_with_its_command(
    module, command, cure, monkeypatch, tmp_path, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    error = error_of(capsys, *command.split())
    assert module in error
    assert cure in error
