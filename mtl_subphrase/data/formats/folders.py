"""A folder of splits, a folder for each class, or brat's."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.formats import READER_OF_SUFFIX, read_file
from mtl_subphrase.data.formats.brat import read_brat
from mtl_subphrase.data.table import MAX_CELL_CHARACTERS, Row, Table, concatenate
from mtl_subphrase.data.text_file import TextFile
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)

SPLIT_OF_NAME = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_SPLIT_OF_SUFFIX = {".train": "train", ".testa": "validation", ".testb": "test"}  # CoNLL's own
_SYSTEM_FILES = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini")


def _entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not _SYSTEM_FILES.fullmatch(path.name))


def read_folder(folder: Path, options: ReadingArguments) -> dict[str, Table]:
    """Read `train.*` and so on, shards such as `train-00000-of-00002.parquet`, or classes."""
    parts: dict[str, list[Path]] = defaultdict(list)
    near_misses = []
    for path in _entries(folder):
        match = re.fullmatch(r"([a-z]+)(-\d[\w-]*)?(\.\w+)?", path.name.lower())
        if match and match[1] in SPLIT_OF_NAME:
            parts[SPLIT_OF_NAME[match[1]]].append(path)
        elif not SPLIT_OF_NAME.keys().isdisjoint(re.split(r"[\W_]", path.name.lower())):
            near_misses.append(path.name)
    if not parts and sum(path.suffix == ".testb" for path in _entries(folder)) == 1:
        near_misses = []
        for path in _entries(folder):
            if path.suffix in _SPLIT_OF_SUFFIX:
                parts[_SPLIT_OF_SUFFIX[path.suffix]].append(path)
    # Classes may be called "training" or "dev" too, but they hold no folders or tables.
    if not any(_is_split(path) for paths in parts.values() for path in paths):
        return {"train": _read_texts(folder, options)}
    if near_misses:
        logger.warning("Passed over %s: splits are named train, validation and test.", near_misses)
    return {split: _read_split(paths, options) for split, paths in parts.items()}


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in READER_OF_SUFFIX.keys() - {".txt"}


def _is_split(path: Path) -> bool:
    return path.is_file() or any(
        entry.is_dir() or _is_table(entry) or entry.suffix == ".ann" for entry in _entries(path)
    )


def _read_split(paths: list[Path], options: ReadingArguments) -> Table:
    if len({path.suffix.lower() for path in paths}) > 1:
        names = " and ".join(map(str, paths))
        raise UserError(f"{names} are the same split. Move all but one out of the folder.")
    tables = []
    for path in paths:
        shards = [path] if path.is_file() else _entries(path)
        if path.is_file() or (shards and all(map(_is_table, shards))):
            tables += [read_file(shard, options) for shard in shards]
        else:
            tables.append(_read_texts(path, options, may_be_unlabelled=True))
    return concatenate(str(paths[0]), tables)


def _files(folder: Path) -> Iterator[Path]:
    for path in _entries(folder):
        yield from _files(path) if path.is_dir() else [path]


def _read_texts(folder: Path, options: ReadingArguments, may_be_unlabelled: bool = False) -> Table:
    paths = list(_files(folder))
    if annotations := [path for path in paths if path.suffix == ".ann"]:
        if (bare := sum(path.suffix == ".txt" for path in paths) - len(annotations)) > 0:
            logger.warning("Passed over %d texts in %s that have no .ann file.", bare, folder)
        return read_brat(str(folder), annotations, options)
    entries = _entries(folder)
    labelled = [(path, own.name) for own in entries if own.is_dir() for path in _files(own)]
    if not labelled and (may_be_unlabelled or all(p.suffix.lower() == ".txt" for p in entries)):
        labelled = [(path, "") for path in entries]
    if not labelled or any(_is_table(path) for path, _ in labelled):
        raise UserError(
            f"{folder} holds neither splits, such as train.csv, nor a folder of text files for "
            "each class. To read one file, give its path."
        )
    for path, _ in labelled:
        if path.stat().st_size > 4 * MAX_CELL_CHARACTERS:
            raise UserError(f"{path} is over the limit of {MAX_CELL_CHARACTERS:,} characters.")
    files = [TextFile.open(path, options.encoding, quiet=True) for path, _ in labelled]
    legacy = Counter(file.encoding for file in files if not file.is_unicode)
    for encoding, count in legacy.items():
        logger.warning("Reading %d files as %s. --encoding sets another.", count, encoding)

    def stream() -> Iterator[Row]:
        for file, (path, label) in zip(files, labelled, strict=True):
            yield path.relative_to(folder).as_posix(), "".join(file), label

    return Table(str(folder), ["file", "text", "label"], stream, {"format": "text files"})
