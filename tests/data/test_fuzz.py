"""However a file is mangled, our parsers read it or raise `UserError`. FUZZ_ROUNDS tries more."""

import json
import os
import random

import pandas as pd
import pytest

from mtl_subphrase import Lexicon, UserError, read_misspellings, report_runs
from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.reading import read_labelled
from mtl_subphrase.experiments.grid import read_grid
from mtl_subphrase.models.vectors.sources import read_vectors
from mtl_subphrase.settings.configs import shipped_configs

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "60"))
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"',;|#-:[]{}\\09eO\x85\xff"),
    *(
        b"\xef\xbb\xbf",
        b"\xff\xfe",
        b"\xe2\x80\xa8",
        b"\\ud800",
        b"null",
        b"true",
        b"NaN",
        b"1e999",
    ),
    *(b"B-", b"I-", b"-DOCSTART-", b"__label__", b"[]", b"{}", b"9" * 30, b"[" * 2000),
]
VALUES = [None, True, -1, 1.5, "", "x", [], {}, [[]], [None], {"a": 1}]
TEXTS = ['Where is my "parcel", please?', "Charged twice;\nwhy", "Где заказ", "Send an invoice"]
FRAME = pd.DataFrame({"text": TEXTS, "label": ["a", "b", "a", "b"]})
SENTENCE = {"tokens": ["Anna", "reads"], "tags": ["B-PER", "O"]}


def mangled(content, generator):
    for _ in range(generator.randint(1, 4)):
        start = generator.randrange(len(content) + 1)
        end = start + generator.choice([0, 0, 1, 1, 3, 12, len(content)])
        new = generator.choice([b"", generator.choice(PIECES), content[start:end] * 2])
        content = content[:start] + new + content[end:]
    return content


def with_another_value(value, generator):
    """Keep the JSON sound, and change the shape of one place in it."""
    if not value or not isinstance(value, list | dict) or generator.random() < 0.15:
        return generator.choice(VALUES)
    key = generator.choice(list(value if isinstance(value, dict) else range(len(value))))
    value[key] = with_another_value(value[key], generator)
    return value


def assert_survives(file, read):
    original, generator = file.read_bytes(), random.Random(file.name)
    read()
    for _ in range(ROUNDS):
        if file.suffix == ".json" and generator.random() < 0.7:
            content = json.dumps(with_another_value(json.loads(original), generator)).encode()
        else:
            content = mangled(original, generator)
        file.write_bytes(content)
        try:
            read()
        except UserError:
            pass
        except BaseException as error:  # a panic in Rust is no Exception
            error.add_note(repr(content[:500]))
            raise


DATASETS = {
    "rows.csv": lambda path: FRAME.to_csv(path, index=False),
    "rows.tsv": lambda path: FRAME.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "rows.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "columns.json": FRAME.to_json,
    "split.json": lambda path: FRAME.to_json(path, orient="split"),
    "table.json": lambda path: FRAME.to_json(path, orient="table"),
    "tagged.json": lambda path: path.write_text(json.dumps([SENTENCE] * 2)),
    "rows.parquet": FRAME.to_parquet,
    "rows.xlsx": FRAME.to_excel,
    "rows.txt": lambda path: path.write_text("__label__a one\n__label__b __label__a two\n" * 2),
    "rows.conll": lambda path: path.write_text(
        "-DOCSTART- -X- O\n\n" + "Anna NNP B-PER\nLee NNP I-PER\n# SYM O\n\n" * 2
    ),
}


@pytest.mark.parametrize("name", DATASETS)
def test_datasets(tmp_path, name):
    DATASETS[name](file := tmp_path / name)
    assert_survives(file, lambda: read_labelled(file, ReadingArguments()))


@pytest.mark.parametrize("name", ["a.ann", "a.txt"])
def test_brat(tmp_path, name):
    (tmp_path / "a.txt").write_bytes(b"Anna Lee reads.\r\nShe is in Oslo.")
    (tmp_path / "a.ann").write_text("T1\tPER 0 4;5 8\tAnna Lee\nT2\tLOC 27 31\tOslo\n")
    assert_survives(tmp_path / name, lambda: read_labelled(tmp_path, ReadingArguments()))


def test_misspellings(tmp_path):
    (file := tmp_path / "list.csv").write_text("wrong,right\nteh,the\nrecieve,receive\n")
    assert_survives(file, lambda: read_misspellings(file))


def test_word_vectors(tmp_path):
    (file := tmp_path / "words.vec").write_text("3 2\nthe 0.1 -2e-1\nof 1 2\nя 0 0.5\n", "utf-8")
    assert_survives(file, lambda: read_vectors(file))


def test_grids(tmp_path):
    (file := tmp_path / "grid.yaml").write_bytes(shipped_configs()["robust_seeds"].read_bytes())
    assert_survives(file, lambda: read_grid(file))


def test_lexicons(tmp_path):
    Lexicon({"a": {(1, 2): "x y"}, "b": {}}, {(3, 4, 5): "z"}).save(tmp_path)
    assert_survives(tmp_path / "lexicon.json", lambda: Lexicon.load(tmp_path).tag([1, 2, 3]))


def test_stored_scores(tmp_path, request):
    stored = request.config.rootpath / "benchmarks" / "results" / "robust_seeds.json"
    content = json.loads(stored.read_text())
    (file := tmp_path / "scores.json").write_text(
        json.dumps(content | {"runs": content["runs"][:3]})
    )
    assert_survives(file, lambda: report_runs(file))
