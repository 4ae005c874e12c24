import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from mtl_subphrase import Noise
from tests.builders import error_of, output_of

LINES = ["  the quick brown fox \t", "", "съешь ещё этих булок", "last\u2028line"]
TEXT = "".join(map(str.__add__, LINES, ["\r\n", "\n", "\n", ""], strict=True))


@pytest.fixture
def feed(monkeypatch):
    def put(content):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))

    return put


def test_noise_keeps_lines_and_equals_the_python_engine(capsys, feed):
    feed(TEXT.encode())
    assert output_of(capsys, "noise", "--p", "0") == TEXT
    lines = LINES * 700  # several batches
    feed("\n".join(lines).encode())
    noisy = output_of(capsys, "noise", "--p", "0.3", "--seed", "7")
    assert noisy.split("\n") == Noise(0.3, seed=7).texts(lines)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_gives_what_standard_input_does(capsys, feed, tmp_path, encoding):
    (tmp_path / "in.txt").write_bytes(TEXT.encode(encoding))
    feed(TEXT.encode())
    output_of(capsys, "noise", tmp_path / "in.txt", "--output", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_bytes().decode() == output_of(capsys, "noise") != TEXT


def test_tokens_can_be_kept(capsys, feed):
    feed(b" ab  cd\tef\n")
    assert (
        output_of(capsys, "noise", "--p", 1, "--operations", "delete", "--keep_tokens")
        == " a  c\te\n"
    )


def test_only_a_tables_texts_change(capsys, tmp_path):
    table = pd.DataFrame({"id": ["01", "02"], "text": ['my "freind",\nhere', ""], "label": "teh"})
    table.to_csv(tmp_path / "in.csv", index=False)
    noisy = Noise(0.1).texts(table.text.tolist())
    for command, texts in (("noise", noisy), ("spellcheck", ['my "friend",\nhere', ""])):
        output = io.StringIO(output_of(capsys, command, tmp_path / "in.csv"))
        assert pd.read_csv(output, dtype=str, na_filter=False).equals(table.assign(text=texts))


def test_mistakes_name_their_cause_and_lose_nothing(capsys, feed, tmp_path):
    file, output = tmp_path / "in.txt", tmp_path / "out.txt"
    for each in (file, output):
        each.write_text("kept")
    assert "would change the input" in error_of(capsys, "noise", file, "--output", file)
    feed("привет".encode("cp1251"))
    assert "--encoding" in error_of(capsys, "noise", "--output", output)
    assert file.read_text() == output.read_text() == "kept"
    assert "from 0 to 1" in error_of(capsys, "noise", file, "--p", "10")
    assert "missing.txt" in error_of(capsys, "noise", tmp_path / "missing.txt")
    assert "--speller" in error_of(capsys, "spellcheck", file, "--speller", "nowhere:fix")
    assert "must return a text" in error_of(capsys, "spellcheck", file, "--speller", "builtins:len")


def test_a_users_function_replaces_the_speller(capsys, feed):
    feed(b"teh cat\n")
    assert output_of(capsys, "spellcheck", "--speller", "builtins:str.upper") == "TEH CAT\n"


def test_a_dataset_is_measured(capsys):
    report = json.loads(output_of(capsys, "spellcheck", "tickets", "--report", "--json"))
    assert (report["texts"], report["speller"]) == (600, "en")
    assert sum(report["words_at_distance"].values()) == report["words"]


@pytest.mark.parametrize(
    ("command", "expected"), [("noise --p 0", "teh ёж"), ("spellcheck --language en", "the ёж")]
)
def test_filters_work_in_a_pipe_in_any_locale_without_torch(command, expected, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    program = (
        "import sys; from mtl_subphrase.cli import main; main(); sys.exit('torch' in sys.modules)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", program, *command.split()], input="teh ёж".encode()
    )
    assert output.decode() == expected
