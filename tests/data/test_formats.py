"""A file as people save it gives the clean file's rows, or a message that names the cure."""

import csv
import datetime
import io
import json
import random
import unicodedata

import openpyxl
import pandas as pd
import pytest
from datasets import Dataset

from mtl_subphrase import UserError
from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.reading import read_labelled
from mtl_subphrase.data.sources import open_table
from mtl_subphrase.data.table import MAX_CELL_CHARACTERS

LABELS = ["NA", "null", "None", "01", "1", "2024-01-05"]
PLAIN = [(f"my order number {i} has not come to the café", LABELS[i % 6]) for i in range(24)]
ROWS = [
    *PLAIN,
    ('she said "no", twice; then\nleft\tagain', "NA"),
    ('"Quoted" at the start, and 5" long', "01"),
    ("NA", "null"),
]


def read(source, **options):
    rows = read_labelled(source, ReadingArguments(**options)).splits["train"]
    return list(zip(rows["text"], rows["label"], strict=True))


def delimited(rows, header=("text", "label"), **dialect):
    file = io.StringIO(newline="")
    csv.writer(file, **{"lineterminator": "\n", **dialect}).writerows([header, *rows][not header :])
    return file.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv", encoding="utf-8"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return save


CHANGES = {
    "clean": lambda text, s: text,
    "bom": lambda text, s: "\ufeff" + text,
    "crlf": lambda text, s: text.replace("\n", "\r\n"),
    "cr": lambda text, s: text.replace("\n", "\r"),
    "nfd": lambda text, s: unicodedata.normalize("NFD", text),
    "title": lambda text, s: (
        "Tickets, by team; March\n" + text if s == "\t" else "Tickets\n" + text
    ),
    "padded title": lambda text, s: f"Tickets{s}\n{s}\n" + text,
    "details": lambda text, s: f"Exported by{s}Ann\nRows{s}27\n\n" + text,
    "empty rows": lambda text, s: text.replace("null\n", f"null\n\n  \n{s}\n") + "\n\n",
    "excel's hint": lambda text, s: f"sep={s}\n" + text,
}


@pytest.mark.parametrize(
    "header", [("text", "label"), (" TEXT", "Label "), ("Anliegen", "Art"), ()]
)
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("change", CHANGES)
def test_delimited_files(save, change, separator, header):
    path = save(CHANGES[change](delimited(ROWS, header, delimiter=separator), separator))
    if change == "details" and not header:
        with pytest.raises(UserError, match="--header_row"):
            read(path)
    else:
        assert read(path) == ROWS


@pytest.mark.parametrize("seed", range(40))
def test_whatever_the_csv_module_writes_comes_back(save, seed):
    generator = random.Random(seed)

    def text():
        return "a" + "".join(generator.choices('ab  ,;\t|"\n=', k=generator.randint(0, 9))) + "z"

    rows = [(text(), generator.choice(LABELS)) for _ in range(30)]
    quoting = generator.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    assert read(save(delimited(rows, delimiter=generator.choice(",;\t"), quoting=quoting))) == rows


@pytest.mark.parametrize("encoding", ["ascii", "utf-16", "utf-32", "cp1252"])
def test_encodings(save, caplog, encoding):
    rows = (
        ROWS[-3:] if encoding == "ascii" else [*ROWS, ("I paid €5 and it didn\u2019t work", "NA")]
    )
    assert read(save(delimited(rows), encoding=encoding)) == rows
    assert ("1252" in caplog.text) == (encoding == "cp1252")


def test_the_encoding_flag_wins(save):
    rows = [(f"где мой заказ {i}", "доставка") for i in range(9)]
    path = save(delimited(rows), encoding="cp1251")
    assert read(path) == rows != read(path, encoding="koi8-r")
    for wrong in ("utf-8", "no-such"):
        with pytest.raises(UserError, match="--encoding"):
            read(path, encoding=wrong)


@pytest.mark.parametrize(
    "strays",
    [['"never closed'], ['"Great" product'], ['a 5" screen'], ['"one', "two", '"three']],
)
@pytest.mark.parametrize("at", [0, 1500])
def test_stray_quotes_in_a_tsv(save, strays, at):
    rows = PLAIN * 70
    rows[at:at] = [(text, "NA") for text in strays]
    content = "".join(f"{text}\t{label}\n" for text, label in [("text", "label"), *rows])
    assert read(save(content, "data.tsv")) == rows


def test_two_stray_quotes_that_pair_up_are_not_guessed(save):
    path = save('label\ttext\na\t"one\nb\ttwo\na\tthree"\nb\tfour\n', "data.tsv")
    with pytest.raises(UserError, match="--quoting none"):
        read(path)
    assert [len(read(path, quoting=quoting)) for quoting in ("none", "standard")] == [4, 2]


def test_spaces_after_separators_and_unused_columns(save):
    content = "".join(f', "{text}, please", {label},\n' for text, label in PLAIN)
    assert read(save(", text, label,\n" + content)) == [(f"{t}, please", c) for t, c in PLAIN]


def test_joined_files_repeat_their_header(save):
    assert read(save(("\ufeff" + delimited(ROWS)) * 2)) == ROWS * 2


def test_a_label_that_is_a_usual_column_name_is_not_a_header(save):
    rows = [*PLAIN[:3], ("just a remark about the site", "comment"), *PLAIN]
    assert read(save(delimited(rows, header=()))) == rows
    rows = [("hi", "comment"), *rows]
    assert read(save(delimited(rows, header=()))) == rows


def test_a_column_may_be_named_after_a_class(save):
    assert read(save(delimited(ROWS, header=("message", "null")))) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("text,label\n", "no row with both"),
        (delimited(PLAIN) + "hello, world,NA\n", "Row 26 .* has 3 cells"),
        ("text,label,note\n" + "a,b,\n" * 5 + "hello, world,b,\n", "Row 7 .* has 4 cells"),
        (delimited(ROWS) + '"never closed,NA\n', "Line 30 .* quote"),
        ("one two,x;a\nthree,x;a\n" * 5, "--separator ',' or --separator ';'"),
        (delimited([("the first text of them all", "rare"), *PLAIN], ()), "--header_row 0"),
        ("thanks\n" + "".join(f"{text}\n" for text, _ in PLAIN), "--header_row 0"),
        ("text\nhello, world\nbye\n", "no column for the label"),
        ("\x89PNG\r\n\x1a\n" + "\0\1\2\3" * 99, "is not text"),
    ],
    ids=range(10),
)
def test_what_is_ambiguous_or_broken_is_named(save, content, message):
    with pytest.raises(UserError, match=message):
        read(save(content, encoding="latin-1" if "PNG" in content else "utf-8"))


@pytest.mark.parametrize("name", ["data.csv", "data.jsonl"])
def test_the_limit_of_a_cell(save, name):
    def file(size):
        rows = [("x " * (size // 2), "NA"), *ROWS]
        lines = "".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in rows)
        return save(delimited(rows) if name.endswith("csv") else lines, name)

    assert read(file(1_000_000))[1:] == ROWS
    with pytest.raises(UserError, match="10,000,000"):
        read(file(MAX_CELL_CHARACTERS + 2))


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", 'text\na, b\n\n"c\nd"\n""\n\n', ["a, b", "", "c\nd", ""]),
        ("a.csv", "text\na, b\nc, d\n", ["a, b", "c, d"]),
        ("a.csv", 'text\n"a, b"\n"c; d"\n', ["a, b", "c; d"]),
        ("a.csv", "where is my parcel\nwhy so late\n", ["where is my parcel", "why so late"]),
        ("a.txt", 'a, b\n\n"c, d\n', ["a, b", "", '"c, d']),
        ("a.json", '["a", ""]', ["a", ""]),
    ],
)
def test_texts_without_labels(save, name, content, texts):
    assert [row[0] for row in open_table(save(content, name), ReadingArguments())] == texts


FRAME = pd.DataFrame(ROWS, columns=["text", "label"])


@pytest.mark.parametrize("name", ["data.json", "data.jsonl"])
@pytest.mark.parametrize(
    "content",
    [
        *(FRAME.to_json(orient=orient) for orient in ("records", "columns", "split", "index")),
        FRAME.to_json(orient="records", indent=2),
        "\ufeff" + FRAME.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"),
        json.dumps({"count": 27, "tickets": FRAME.to_dict("records")}),
        json.dumps(FRAME.to_dict("list")),
    ],
    ids=range(8),
)
def test_json_layouts(save, name, content):
    assert read(save(content, name)) == ROWS


def test_json_values_become_text_and_a_broken_line_is_named(save):
    lines = '{"text": "a\\ud83d", "label": 1}\n{"text": 5, "label": "01"}\n{"label": true}\n'
    assert read(save(lines, "a.jsonl")) == [("a\ufffd", "1"), ("5", "01")]
    with pytest.raises(UserError, match="Line 4"):
        read(save(lines + '{"text": \n', "a.jsonl"))


def test_frames_datasets_and_parquet(tmp_path):
    FRAME.to_parquet(tmp_path / "data.parquet")
    encoded = Dataset.from_pandas(FRAME).class_encode_column("label")
    for source in (FRAME, tmp_path / "data.parquet", encoded, {"train": FRAME}):
        assert read(source) == ROWS
    assert read(encoded.select([3, 1])) == [ROWS[3], ROWS[1]]
    mixed = pd.DataFrame({"text": ["a", 7, None, "d"], "label": [1, "01", 2, pd.NA]})
    assert read(mixed) == [("a", "1"), ("7", "01")]


def test_workbooks(tmp_path):
    path, book = tmp_path / "data.xlsx", openpyxl.Workbook()
    book.active.append(["These are the tickets of March."])
    sheet = book.create_sheet("March")
    typed = {"1": 1, "2024-01-05": datetime.datetime(2024, 1, 5)}
    for row in [[], [None, "Export"], [], [None, "Text", "LABEL"]]:
        sheet.append(row)
    for text, label in ROWS:
        sheet.append([None, text, typed.get(label, label)])
    book.save(path)
    assert read(path) == read(path, header_row=4) == ROWS
    book.copy_worksheet(sheet).title = "April"
    book.save(path)
    with pytest.raises(UserError, match=r"\['March', 'April'\] with --sheet"):
        read(path)
    assert read(path, sheet="april") == ROWS


def test_a_merged_label_counts_for_all_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [[], [None, "text", "label"], *([None, text, None] for text in "wxyz")]:
        book.active.append(row)
    book.active["C3"], book.active["C6"] = "a", "b"
    book.active.merge_cells("C3:C4")
    book.save(tmp_path / "data.xlsx")
    assert read(tmp_path / "data.xlsx") == [("w", "a"), ("x", "a"), ("z", "b")]


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet"])
def test_a_file_that_is_not_what_its_name_says(save, name):
    with pytest.raises(UserError, match="Could not read"):
        read(save(delimited(ROWS), name))


def test_fasttext_lines(save):
    assert read(save("".join(f"__label__{c} {t}\r\n" for t, c in PLAIN), "data.train")) == PLAIN
    several = "__label__b __label__a one, two\n\nthree\t__label__a\nno label\n"
    assert read(save(several, "a.txt")) == [("one, two", ["a", "b"]), ("three", ["a"])]


@pytest.mark.parametrize("prefix", ["", "train/"])
def test_a_folder_for_each_class(save, tmp_path, prefix):
    rows = [*ROWS, ("how do I start", "training")]
    for i, (text, label) in enumerate(rows):
        save(text + "\r\n", f"data/{prefix}{label}/{i}.txt", ["utf-8", "utf-16"][i % 2])
    save("\0\1", f"data/{prefix}NA/.DS_Store")
    save("About these files", f"data/{prefix}README.md")
    assert sorted(read(tmp_path / "data")) == sorted(rows)


def test_splits_may_differ_in_format_but_each_comes_once(save, tmp_path):
    save(delimited(ROWS), "train.csv")
    save(FRAME.rename(columns=str.upper).to_json(orient="records"), "test.json")
    splits = read_labelled(tmp_path, ReadingArguments()).splits
    assert splits["train"].to_dict() == splits["test"].to_dict()
    save(delimited(ROWS), "test.csv")
    with pytest.raises(UserError, match="same split"):
        read(tmp_path)
