"""From a dataset's name to train, validation and test splits of `text` and `label`."""

import hashlib
import json
import logging
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from datasets import ClassLabel, Dataset, DatasetDict, Features, load_dataset
from huggingface_hub import dataset_info, is_offline_mode

from mtl_subphrase.data import catalogue
from mtl_subphrase.data.download import TIMEOUT_SECONDS
from mtl_subphrase.data.parquet import SPLIT_OF_NAME, read_files, read_folder
from mtl_subphrase.data.splits import hold_out, sample
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)

MAX_CLASSES = 2000
_TEST_FRACTION = 0.2


@dataclass(kw_only=True)
class DataArguments:
    """Which documents to use."""

    dataset: str = field(
        metadata={"help": f"One of {', '.join(catalogue.NAMES)}; parquet splits; or a Hub id."}
    )
    dataset_config_name: str | None = field(
        default=None, metadata={"help": "The configuration of a Hub dataset."}
    )
    text_column: str = field(default="text", metadata={"help": "The column of documents."})
    label_column: str = field(default="label", metadata={"help": "The column of classes."})
    validation_fraction: float = field(
        default=0.1, metadata={"help": "Held out of each class if there is no validation split."}
    )
    max_train_samples: int | None = field(
        default=None, metadata={"help": "Train on a seeded sample of this many rows."}
    )
    max_eval_samples: int | None = field(
        default=None, metadata={"help": "Validate and test on seeded samples of this many rows."}
    )

    def __post_init__(self) -> None:
        if not 0 < self.validation_fraction < 1:
            raise UserError("--validation_fraction must lie between 0 and 1.")
        for name in ("max_train_samples", "max_eval_samples"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise UserError(f"--{name} must be at least 1.")


def load_corpus(dataset: str | Path, *, seed: int = 42, **options: Any) -> DatasetDict:
    """Load a corpus, making the splits that it lacks. `options` are `DataArguments` fields."""
    arguments = DataArguments(dataset=str(dataset), **options)
    splits = {
        name: _text_and_label(table, name, arguments) for name, table in _read(arguments).items()
    }
    splits = {name: rows for name, rows in splits.items() if len(rows)}
    if "train" not in splits:
        raise UserError(f"'{dataset}' has no training row with both a text and a label.")
    _check_classes(splits["train"], arguments)
    if "test" not in splits:
        # A fixed seed, so that runs with different seeds share one test set.
        splits["train"], splits["test"] = hold_out(splits["train"], _TEST_FRACTION, seed=0)
        logger.info("No labelled test split: holding out %d training rows.", len(splits["test"]))
    if "validation" not in splits:
        splits["train"], splits["validation"] = hold_out(
            splits["train"], arguments.validation_fraction, seed
        )
    corpus = DatasetDict(
        train=sample(splits["train"], arguments.max_train_samples, seed),
        validation=sample(splits["validation"], arguments.max_eval_samples, seed),
        test=sample(splits["test"], arguments.max_eval_samples, seed),
    )
    if len(class_names(corpus["train"])) < 2:
        raise UserError("The sample has only one class. Raise --max_train_samples.")
    return corpus


def class_names(rows: Dataset) -> list[str]:
    return sorted(rows.unique("label"))


def fingerprint(corpus: DatasetDict) -> str:
    """Hash every split's texts and labels, in order."""
    digest = hashlib.sha256()
    for name, rows in corpus.items():
        for batch in rows.iter(1000):
            digest.update(json.dumps([name, batch["text"], batch["label"]]).encode())
    return digest.hexdigest()


def _read(arguments: DataArguments) -> dict[str, pa.Table]:
    name, path = arguments.dataset, Path(arguments.dataset).expanduser()
    if name.lower() in catalogue.NAMES:
        return catalogue.read_named(name.lower())
    if path.is_dir():
        return read_folder(path)
    if path.is_file():
        return {"train": read_files([path])}
    # A mistyped path should not be sent to the Hub.
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) or path.suffix == ".parquet":
        raise UserError(
            f"'{name}' is not a file, a folder, a Hub id (owner/name) or one of "
            f"{', '.join(catalogue.NAMES)}."
        )
    try:
        if not is_offline_mode():
            # Without a network, `load_dataset` would retry for half a minute.
            dataset_info(name, timeout=TIMEOUT_SECONDS)
        splits = load_dataset(name, arguments.dataset_config_name)
    except Exception as error:  # the Hub client passes on its HTTP library's errors too
        raise UserError(
            f"'{name}' is not a local path, and could not be loaded from the Hub. Give a folder "
            f"with train.parquet, or set HF_HUB_OFFLINE=1 to use a cached copy. {error}"
        ) from error
    return {SPLIT_OF_NAME[s]: rows.data.table for s, rows in splits.items() if s in SPLIT_OF_NAME}


def _text_and_label(table: pa.Table, split: str, arguments: DataArguments) -> Dataset:
    texts = _as_text(table, split, arguments.text_column, "--text_column")
    labels = _as_text(table, split, arguments.label_column, "--label_column")
    is_usable = pc.and_(
        *(pc.not_equal(pc.utf8_trim_whitespace(cells), "") for cells in (texts, labels))
    )
    rows = pa.table({"text": texts, "label": labels}).filter(is_usable)  # drops nulls too
    if len(rows) < len(table):
        logger.warning(
            "Left out %d %s rows without a text or a label.", len(table) - len(rows), split
        )
    return Dataset(rows)


def _as_text(table: pa.Table, split: str, name: str, flag: str) -> pa.ChunkedArray:
    if name not in table.column_names:
        raise UserError(
            f"The {split} split has no column '{name}'. Choose one of {table.column_names} "
            f"with {flag}."
        )
    cells = table[name]
    try:
        feature = Features.from_arrow_schema(table.select([name]).schema)[name]
        if isinstance(feature, ClassLabel):  # in which -1 means no label
            return pc.take(feature.names, pc.if_else(pc.less(cells, 0), None, cells))
        if pa.types.is_floating(cells.type):
            cells = pc.if_else(pc.is_nan(cells), None, cells)
        return cells.cast(pa.large_string())
    except (pa.ArrowException, ValueError) as error:
        raise UserError(
            f"The column '{name}' holds {cells.type}, not one text a row. "
            f"Choose another with {flag}."
        ) from error


def _check_classes(train: Dataset, arguments: DataArguments) -> None:
    count = len(class_names(train))
    if not 2 <= count <= MAX_CLASSES:
        raise UserError(
            f"Training needs 2 to {MAX_CLASSES} classes, and the column '{arguments.label_column}' "
            f"has {count}. If it is not the label, choose another with --label_column."
        )
