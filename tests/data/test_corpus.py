import json
import subprocess
import sys
from collections import Counter

import pytest
from datasets import ClassLabel, Dataset

from mtl_subphrase import UserError, load_corpus
from mtl_subphrase.data.splits import hold_out
from tests.builders import make_rows, save_corpus


def rows_of_sizes(**sizes):
    return Dataset.from_list(
        [
            {"text": f"{label} {i}", "label": label}
            for label, size in sizes.items()
            for i in range(size)
        ]
    )


def test_split_is_stratified_and_survives_a_class_of_one():
    kept, held = hold_out(rows_of_sizes(a=100, b=30, c=1), 0.1, seed=0)
    assert Counter(held["label"]) == {"a": 10, "b": 3}
    assert Counter(kept["label"]) == {"a": 90, "b": 27, "c": 1}


def test_split_follows_the_seed_and_not_the_order():
    rows = rows_of_sizes(a=100, b=30)
    first, shuffled, other = (
        set(hold_out(some, 0.1, seed)[1]["text"])
        for some, seed in [(rows, 0), (rows.shuffle(1), 0), (rows, 1)]
    )
    assert first == shuffled != other


@pytest.mark.parametrize("seed", range(10))
def test_equal_texts_stay_together_and_no_class_is_lost(seed):
    rows = Dataset.from_list([*rows_of_sizes(a=6, b=6)] * 2 + [{"text": "a 0", "label": "c"}])
    kept, held = hold_out(rows, 0.9, seed)
    assert not set(kept["text"]) & set(held["text"])
    assert set(kept["label"]) == {"a", "b", "c"}
    assert len(kept) + len(held) == len(rows)


def test_given_splits_are_kept(corpus):
    loaded = load_corpus(corpus)
    assert [rows.to_dict() for rows in loaded.values()] == [
        make_rows(49, 0),
        make_rows(19, 1),
        make_rows(23, 2),
    ]


def test_samples_are_drawn_from_a_file_sorted_by_class(tmp_path):
    rows_of_sizes(a=200, b=200).to_parquet(tmp_path / "all.parquet")
    first, second = (load_corpus(tmp_path / "all.parquet", seed=seed) for seed in (1, 2))
    assert first["test"].to_dict() == second["test"].to_dict()
    sampled = load_corpus(tmp_path / "all.parquet", max_train_samples=20, max_eval_samples=15)
    assert [(len(rows), len(rows.unique("label"))) for rows in sampled.values()] == [
        (20, 2),
        (15, 2),
        (15, 2),
    ]


def test_class_indices_become_names_and_an_unlabelled_test_split_is_replaced(tmp_path):
    for name, labels in [
        ("train-00000-of-00002", [0, 1]),
        ("train-00001-of-00002", [1, 0]),
        ("test", [-1, -1]),
    ]:
        rows = Dataset.from_dict({"body": [f"{name} {i}" for i in range(20)], "y": labels * 10})
        rows.cast_column("y", ClassLabel(names=["no", "yes"])).to_parquet(
            tmp_path / f"{name}.parquet"
        )
    corpus = load_corpus(tmp_path, text_column="body", label_column="y")
    assert sum(corpus.num_rows.values()) == 40
    assert Counter(corpus["test"]["label"]) == {"no": 4, "yes": 4}


def test_rows_without_a_text_or_a_label_are_counted(tmp_path, caplog):
    train = {
        "text": ["x", None, " ", "y", "z", "NA"],
        "label": [1.0, 1.0, 2.0, None, float("nan"), 2.0],
    }
    corpus = load_corpus(
        save_corpus(tmp_path, train=train, dev=make_rows(3, 0), test=make_rows(3, 1))
    )
    assert corpus["train"].to_dict() == {"text": ["x", "NA"], "label": ["1", "2"]}
    assert "Left out 2 rows without a text and 2 without a label" in caplog.text


@pytest.mark.parametrize(
    ("train", "message"),
    [
        ({"text": [["x"]], "label": ["a"]}, "not one text a row"),
        ({"text": ["x"], "label": [[0, 1, 0]]}, "lists of class names"),
        ({"text": ["x", "y"], "label": ["a", "a"]}, "has 1"),
        ({"text": ["x", "y"], "label": ["a", "b"]}, "Too few rows"),
        ({"text": [None], "label": ["a"]}, "no row with both"),
    ],
)
def test_unusable_data_is_named(tmp_path, train, message):
    with pytest.raises(UserError, match=message):
        load_corpus(save_corpus(tmp_path, train=train))


def test_a_hub_id(hub, corpus):
    hub.files["someone/tickets"] = {path.name: path.read_bytes() for path in corpus.iterdir()}
    hub.private["someone/tickets"] = False
    # In a child process, since datasets reads the Hub's address on import.
    program = (
        "import json, mtl_subphrase\n"
        "print(json.dumps(mtl_subphrase.load_corpus('someone/tickets')['test'].to_dict()))"
    )
    child = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    assert json.loads(child.stdout) == make_rows(23, 2)
