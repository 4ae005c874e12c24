from collections import Counter

import pandas as pd
import pytest

from mtl_subphrase import UserError, load_corpus
from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.reading import read_labelled

TEXTS = [f"the parcel number {i} never came" for i in range(12)]
SUBJECTS = [f"about the order {i}" for i in range(12)]
CLASSES, IDS, DATES = ["a", "b", "c"] * 4, list(range(12)), ["2024-01-05"] * 12


def read(columns, **options):
    return read_labelled(pd.DataFrame(columns), ReadingArguments(**options))


def labels_of(labels, **options):
    columns = {"text": TEXTS[: len(labels)], "label": labels}
    return read(columns, **options).splits["train"]["label"][:]


@pytest.mark.parametrize(
    ("columns", "found"),
    [
        ({"id": IDS, "Description": TEXTS, "Category": CLASSES, "priority": CLASSES}, "DC"),
        ({"n": IDS, "when": DATES, "wrote": TEXTS, "queue": CLASSES}, "wq"),
        ({"title": SUBJECTS, "text": TEXTS, "label": CLASSES, "topic": CLASSES}, "tl"),
        ({"subject": CLASSES, "body": TEXTS}, "bs"),
    ],
)
def test_clear_columns_are_found(columns, found):
    rows = read(columns)
    assert rows.layout.text_columns[0][0] + rows.layout.label_columns[0][0] == found
    assert rows.splits["train"].to_dict() == {"text": TEXTS, "label": CLASSES}


@pytest.mark.parametrize(
    ("columns", "flag"),
    [
        ({"subject": SUBJECTS, "body": TEXTS, "label": CLASSES}, "--text_column"),
        ({"asked": SUBJECTS, "answered": TEXTS, "label": CLASSES}, "--text_column"),
        ({"text": TEXTS, "team": CLASSES, "priority": CLASSES}, "--label_column"),
        ({"text": TEXTS, "id": IDS, "created": DATES}, "--label_column"),
    ],
)
def test_unclear_columns_are_listed(columns, flag):
    with pytest.raises(UserError, match=flag) as error:
        read(columns)
    assert all(repr(name) in str(error.value) for name in columns)


@pytest.mark.parametrize("names", [["SUBJECT", "body"], "subject,body", [1, 2]])
def test_text_columns_are_joined(names):
    columns = {"subject": ["Hi", None, "Hi ", ""], "body": ["x", "y", "", None], "label": [*"abab"]}
    rows = read(columns, text_column=names)
    assert rows.splits["train"]["text"] == ["Hi\nx", "y", "Hi"]
    assert rows.left_out == {"without_text": 1, "without_label": 0}


def test_case_and_outer_spaces_make_no_new_class(caplog):
    assert labels_of(["Bill", "bill", " Bill ", "x"]) == ["Bill", "Bill", "Bill", "x"]
    assert "['Bill', 'bill'] are one class" in caplog.text
    assert "' Bill '" in caplog.text


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ([["b", "a"], ["a"], ["b", "B"], [], None], {}),
        (["['b', 'a']", '["a"]', "b", "[]", ""], {}),
        (["b | a", "a|", "b", "|", ""], {"label_separator": "|"}),
    ],
)
def test_several_labels(labels, options):
    assert labels_of(labels, **options) == [["a", "b"], ["a"], ["b"], []]


def test_a_column_for_each_class():
    columns = {"text": TEXTS[:3], "a": [1, 0, 0], "b": [True, True, False]}
    assert read(columns, label_column=["a", "b"]).splits["train"]["label"] == [
        ["a", "b"],
        ["b"],
        [],
    ]
    with pytest.raises(UserError, match="0 or 1"):
        read(columns | {"b": [*"pqr"]}, label_column=["a", "b"])


def test_a_separator_in_labels_is_not_guessed():
    with pytest.raises(UserError, match="--label_separator ';'"):
        labels_of(["a; b", "a", "b"])
    with pytest.raises(UserError, match="several labels"):
        labels_of(["a|b", "b|c", "a|c"])
    assert labels_of(["a; b", "a", "b"], label_separator="none") == ["a; b", "a", "b"]
    assert labels_of(["fees, late", "fees", "x"]) == ["fees, late", "fees", "x"]


@pytest.mark.parametrize(("rows", "message"), [(50, "like an id"), (2001, "more than 2,000")])
def test_an_id_is_not_taken_for_the_label(rows, message):
    with pytest.raises(UserError, match=message):
        load_corpus(pd.DataFrame({"text": [f"text {i}" for i in range(rows)], "id": range(rows)}))


def test_multi_label_splits_are_stratified_and_keep_duplicates_together():
    labels = [["common"]] * 200 + [["common", "rare"]] * 20 + [["common", "once"]]
    texts = [f"text {i}" for i in range(len(labels))]
    frame = pd.DataFrame({"text": texts + [t.upper().replace(" ", "  ") for t in texts]})
    corpus = load_corpus(frame.assign(label=labels * 2))
    counts = {
        name: Counter(c for own in rows["label"] for c in own) for name, rows in corpus.items()
    }
    assert [counts[name]["rare"] for name in ("train", "validation", "test")] == [28, 4, 8]
    assert counts["train"]["once"] == 2
    numbers = [{text.split()[1] for text in rows["text"]} for rows in corpus.values()]
    assert sum(map(len, numbers)) == len(texts)
