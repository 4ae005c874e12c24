import json
import subprocess
import sys

import pandas as pd

from mtl_subphrase.cli import main


def test_what_was_understood(encoder, tmp_path, capsys):
    texts = [f"w{i} w1" for i in range(8)] + ["w1 " * 20, "W0  w1", ""]
    train = pd.DataFrame({"Message": texts, "Category": [*"aaaabbbbBba"]})
    train.to_csv(tmp_path / "train.csv", sep=";", index=False)
    train[1:3].to_excel(tmp_path / "test.xlsx", index=False)
    command = ["inspect", str(tmp_path), "--model_name_or_path", str(encoder), "--max_length", "8"]
    assert main([*command, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["rows"], found["labels"]) == (12, {"a": 6, "b": 6})
    assert found["files"]["train"]["separator"] == ";"
    assert (found["text_columns"], found["label_columns"]) == (["Message"], ["Category"])
    assert found["left_out"] == {"without_text": 1, "without_label": 0}
    assert found["duplicates"] == {"rows": 3, "texts_with_different_labels": 1}
    assert found["leaks"] == {"test in train": 2}
    assert (found["tokens"]["share_cut"], found["tokens"]["windows_for_longest"]) == (1 / 12, 4)
    assert any("one class" in warning for warning in found["warnings"])
    assert main(command) == 0
    assert "test in train 2" in capsys.readouterr().out


def test_it_needs_neither_torch_nor_a_tokenizer(tmp_path):
    program = (
        "import sys; from mtl_subphrase.cli import main\n"
        f"main(['inspect', 'tickets', '--json', '--model_name_or_path', {str(tmp_path)!r}])\n"
        "assert 'torch' not in sys.modules"
    )
    found = json.loads(subprocess.check_output([sys.executable, "-c", program]))
    assert (found["rows"], found["tokens"]) == (600, None)
