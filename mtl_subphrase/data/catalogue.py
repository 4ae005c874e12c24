"""The corpora known by name, and where each comes from."""

import http.client
import logging
import os
import re
import socket
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from mtl_subphrase.atomic import staged
from mtl_subphrase.data.download import TIMEOUT_SECONDS, PinnedFile
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)

Rows = dict[str, list[tuple[str, str]]]  # split -> (text, label)

_SPLITS = ("train", "test")
_TEXT_GCN = "yao8839836/text_gcn/962223652e9bb164ac2d83cd09fc7b8845ce860b/data"
_CHECKSUMS = {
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


_DOWNLOADS: dict[str, Callable[[], Rows]] = {
    "20ng": _newsgroups,
    "mr": _movie_reviews,
    "ohsumed": _ohsumed,
    "r52": partial(_reuters, "R52"),
    "r8": partial(_reuters, "R8"),
}
NAMES = (*_DOWNLOADS, "airline", "tickets")


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "mtl_subphrase")
    return Path(os.environ.get("MTL_SUBPHRASE_CACHE") or default).expanduser()


def locate(name: str) -> Path:
    """Find a corpus in `$MTL_SUBPHRASE_DATA`, the cache or its source, in that order."""
    supplied = os.environ.get("MTL_SUBPHRASE_DATA")
    if supplied and Path(supplied, name).expanduser().is_dir():
        return Path(supplied, name).expanduser()
    if name == "tickets":
        return Path(__file__).with_name("tickets.jsonl")
    folder = cache_folder() / name
    if not folder.is_dir():
        try:
            _download(name, folder)
        except (OSError, http.client.HTTPException, UserError) as error:
            raise UserError(
                f"Could not download '{name}' into {folder}: {error}. To supply it yourself, put "
                f"train.parquet and test.parquet, with the columns text and label, in a folder "
                f"named {name}, and set MTL_SUBPHRASE_DATA to that folder's parent."
            ) from error
    return folder


def _download(name: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if folder.is_dir():  # another process got there first
            return
        logger.info("Downloading %s. It keeps its own terms of use: see docs/data.md.", name)
        splits = _DOWNLOADS[name]()
        with staged(folder) as staging:
            staging.mkdir()
            for split, rows in splits.items():
                texts, labels = zip(*rows, strict=True)
                table = pa.table({"text": texts, "label": labels})
                pq.write_table(table, staging / f"{split}.parquet")
