"""How each corpus of the catalogue is made from its pinned source."""

import csv
import hashlib
import io
import re
import socket
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import pyarrow.parquet as pq
from huggingface_hub import hf_hub_download

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.cells import as_text
from mtl_subphrase.data.columns import text_columns
from mtl_subphrase.data.download import TIMEOUT_SECONDS, PinnedFile
from mtl_subphrase.data.table import Row, Table
from mtl_subphrase.errors import UserError

type Rows = dict[str, list[tuple[str, str]]]  # split -> (text, label)

_SPLITS = ("train", "test")
_TEXT_GCN = "yao8839836/text_gcn/962223652e9bb164ac2d83cd09fc7b8845ce860b/data"
_AIRLINE = (
    "satyajeetkrjha/kaggle-Twitter-US-Airline-Sentiment-/3917cf4dd82acd1604b497d6001a9ea65e2a4b6d"
)
_RUSENTITWEET = "sismetanin/rusentitweet/bb714550c20f29cdab8ed6378bae15f4790f1b6d"
_RUTWEETCORP = "Gavroshe/RuTweetCorp/52936b5a41f6d0ddb118aea257a6492b86da4a64"
_IMDB = "e6281661ce1c48d982bc483cf8a173c1bbeb5d31"
_CHECKSUMS = {
    "Tweets.csv": "ea94b23f41892b290dec3330bb8cf9cb6b8bc669eaae5f3a84c40f7b0de8f15e",
    "negative.csv": "1be8151b4dc83c39c5458db9c6a4ed5d21b1f790",
    "positive.csv": "58d1b90414e561b82c03a1bc12ca37fc73b3d63b",
    "rusentitweet_test.csv": "21c4868f773736b7e574d7dd849a77e789ddd6bbc0c690057ed8cfc5c129e7a6",
    "rusentitweet_train.csv": "01472b304dc2fb8af177055809c38691abdc3df678c4b94be41a390ea42bf84e",
    "R52/test.txt": "3524681b4e016359c946847e4201deb61ba8b760f4687b2611fcaa4ec167da3c",
    "R52/train.txt": "eb5ded0417d5e99167394e78cd7da15c79ab610ce294237471d62cb253ef4103",
    "R8/test.txt": "2ba368c42e6808bc3dc68b8f7879eb07a2810ed137f0b304e2213b689677e561",
    "R8/train.txt": "3ed60c905aaa95b96c3fc4afb6d14ad2e20106c59c5b9dda950dcb3075eecfbe",
    "corpus/ohsumed.txt": "c117cc9f36c3c121793f85955b47fba1bbb58a8eb051c638e3611544f11f5032",
    "mr/label_test.txt": "91d53aef668fc3c7168d9a75ed0d58223c70b6fdadb10d3776f9daa3ca94e2f8",
    "mr/label_train.txt": "907aa5c98d29cb760f81077d185ef27411cb1eac58be5eb5f564f8d23339a3ca",
    "mr/text_test.txt": "aedd6f56eb6e48ba1ca5f960fbbf3c88dde0abddfb65bae7e13e39de69856676",
    "mr/text_train.txt": "489977e84cd6d57d0ab591b2ef733705ae48a959c7c736f57baca520a0894624",
    "ohsumed.txt": "724b8ed25eb3d99b90b86fdc4ef5e2450b386ff0ba348afe38f420cd61eccc16",
}


def _lines(path: str, encoding: str = "utf-8") -> list[str]:
    content = PinnedFile(f"{_TEXT_GCN}/{path}", _CHECKSUMS[path]).fetch()
    return [line.decode(encoding).strip() for line in content.splitlines()]


def _reuters(folder: str) -> Rows:
    cells = {
        split: [line.split("\t") for line in _lines(f"{folder}/{split}.txt")] for split in _SPLITS
    }
    return {split: [(text, label) for label, text in rows] for split, rows in cells.items()}


def _movie_reviews() -> Rows:
    rows = {}
    for split in _SPLITS:
        labels = [("negative", "positive")[int(line)] for line in _lines(f"mr/label_{split}.txt")]
        rows[split] = list(zip(_lines(f"mr/text_{split}.txt", "cp1252"), labels, strict=True))
    return rows


def _ohsumed() -> Rows:
    rows: Rows = {split: [] for split in _SPLITS}
    for text, entry in zip(_lines("corpus/ohsumed.txt"), _lines("ohsumed.txt"), strict=True):
        _, split, label = entry.split("\t")
        # This source turned each abstract's line breaks into spaces.
        text = re.sub("  (?! )", "\n ", text)
        rows["test" if split == "test" else "train"].append((text, label))
    return rows


def _newsgroups() -> Rows:
    from sklearn.datasets import fetch_20newsgroups

    rows = {}
    previous_timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(TIMEOUT_SECONDS)  # scikit-learn would wait for ever
    try:
        with tempfile.TemporaryDirectory() as home:
            for split in _SPLITS:
                part = fetch_20newsgroups(data_home=home, subset=split, n_retries=1, delay=0.1)
                posts = sorted(zip(part.filenames, part.data, part.target, strict=True))
                rows[split] = [(text.strip(), part.target_names[i]) for _, text, i in posts]
    finally:
        socket.setdefaulttimeout(previous_timeout)
    return rows


def _pinned_csv(repository: str, path: str, delimiter: str = ",") -> list[list[str]]:
    content = PinnedFile(f"{repository}/{path}", _CHECKSUMS[path]).fetch()
    return list(csv.reader(io.StringIO(content.decode(), newline=""), delimiter=delimiter))


def _split_by_text(rows: Iterable[tuple[str, str]]) -> Rows:
    """Put 15% in test, by a hash that keeps equal texts together."""
    splits: Rows = {split: [] for split in _SPLITS}
    for text, label in rows:
        splits["test" if _hash(text) % 100 < 15 else "train"].append((text, label))
    return splits


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest())


def _airline() -> Rows:
    header, *rows = _pinned_csv(_AIRLINE, "Tweets.csv")
    text, label = header.index("text"), header.index("airline_sentiment")
    tweets: dict[str, tuple[str, str]] = {}
    for row in rows:
        tweets.setdefault(row[0], (row[text], row[label]))  # some are listed twice
    return _split_by_text(tweets.values())


def _rusentitweet() -> Rows:
    files = {split: _pinned_csv(_RUSENTITWEET, f"rusentitweet_{split}.csv") for split in _SPLITS}
    return {split: [(row[0], row[1]) for row in rows[1:]] for split, rows in files.items()}


def _rutweetcorp() -> Rows:
    return _split_by_text(
        (_without_brackets(row[3]), label)
        for label in ("negative", "positive")
        for row in _pinned_csv(_RUTWEETCORP, f"{label}.csv", ";")
    )


def _without_brackets(text: str) -> str:
    return text.replace("(", "").replace(")", "").strip()


def as_in_rutweetcorp_study(tables: dict[str, Table]) -> dict[str, Table]:
    """Remove the brackets, since the labels came from smileys, and make the split 70/15/15."""

    def part(table: Table, keep: Callable[[bool], bool]) -> Table:
        (column,) = map(table.columns.index, text_columns(table, ReadingArguments()))

        def stream() -> Iterator[Row]:
            for row in table.stream():
                text = _without_brackets(as_text(row[column]))
                if keep(_hash(text) // 100 % 85 < 15):
                    yield [*row[:column], text, *row[column + 1 :]]

        return replace(table, stream=stream)

    parts = {split: part(table, lambda _: True) for split, table in tables.items()}
    if "train" in tables and "validation" not in tables:
        parts["train"] = part(tables["train"], lambda is_held: not is_held)
        parts["validation"] = part(tables["train"], lambda is_held: is_held)
    return parts


def _imdb() -> Rows:
    rows = {}
    for split in _SPLITS:
        name = f"plain_text/{split}-00000-of-00001.parquet"
        try:
            path = hf_hub_download("stanfordnlp/imdb", name, repo_type="dataset", revision=_IMDB)
        except Exception as error:  # the Hub client passes on its HTTP library's errors too
            raise UserError(str(error)) from error
        reviews = pq.read_table(path).to_pylist()
        rows[split] = [(row["text"], ("negative", "positive")[row["label"]]) for row in reviews]
    return rows


DOWNLOADS: dict[str, Callable[[], Rows]] = {
    "20ng": _newsgroups,
    "airline": _airline,
    "imdb": _imdb,
    "mr": _movie_reviews,
    "ohsumed": _ohsumed,
    "r52": partial(_reuters, "R52"),
    "r8": partial(_reuters, "R8"),
    "rusentitweet": _rusentitweet,
    "rutweetcorp": _rutweetcorp,
}
