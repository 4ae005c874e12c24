"""From whatever names a dataset to its tables. Every command reads through here."""

import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from datasets import Dataset, load_dataset
from huggingface_hub import dataset_info, is_offline_mode
from pandas import DataFrame

from mtl_subphrase.data import catalogue
from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.download import TIMEOUT_SECONDS
from mtl_subphrase.data.formats import READER_OF_SUFFIX, read_file
from mtl_subphrase.data.formats.arrow import read_dataset, read_frame
from mtl_subphrase.data.formats.folders import SPLIT_OF_NAME, read_folder
from mtl_subphrase.data.table import Table
from mtl_subphrase.data.upstream import as_in_rutweetcorp_study
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)

type Source = str | os.PathLike[str] | DataFrame | Dataset | Mapping[str, Any]


def open_tables(source: Source, options: ReadingArguments) -> dict[str, Table]:
    """Return a table for each split. Data without splits comes as `train`."""
    if isinstance(source, Dataset):
        return {"train": read_dataset("the Dataset", source)}
    if isinstance(source, DataFrame):
        return {"train": read_frame("the DataFrame", source)}
    if isinstance(source, Mapping):
        return _open_splits(source, options)
    if not isinstance(source, str | os.PathLike):
        raise UserError(
            f"A {type(source).__name__} is not a dataset. Give a path, a name, a DataFrame, a "
            "Dataset, or a dict of them by split."
        )
    name, path = os.fspath(source), Path(source).expanduser()
    if isinstance(source, str) and name.lower() in catalogue.NAMES:
        path = catalogue.locate(name.lower())
        if name.lower().startswith("rutweetcorp"):
            return as_in_rutweetcorp_study(read_folder(path, options))
    if path.is_dir():
        return read_folder(path, options)
    if path.is_file():
        return {"train": read_file(path, options)}
    if path.exists():
        raise UserError(f"{path} is a pipe or a device. Save it as a file: it is read twice.")
    # A mistyped path should not be sent to the Hub.
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) or path.suffix.lower() in READER_OF_SUFFIX:
        raise UserError(
            f"'{name}' is not a file, a folder, a Hub id (owner/name) or one of "
            f"{', '.join(catalogue.NAMES)}."
        )
    try:
        if not is_offline_mode():
            # Without a network, `load_dataset` would retry for half a minute.
            dataset_info(name, timeout=TIMEOUT_SECONDS)
        splits = load_dataset(name, options.dataset_config_name)
    except Exception as error:  # the Hub client passes on its HTTP library's errors too
        raise UserError(
            f"'{name}' is not a local path, and could not be loaded from the Hub. Give a file "
            f"or a folder, or set HF_HUB_OFFLINE=1 to use a cached copy. {error}"
        ) from error
    return _open_splits(splits, options)


def open_table(source: Source, options: ReadingArguments) -> Table:
    """Return the rows to predict: a file's, or else a dataset's test split."""
    tables = open_tables(source, options)
    if len(tables) == 1:
        return next(iter(tables.values()))
    if "test" not in tables:
        raise UserError(f"{source} has the splits {list(tables)}. Give one file of them.")
    logger.info("Reading the test split.")
    return tables["test"]


def _open_splits(splits: Mapping[str, Any], options: ReadingArguments) -> dict[str, Table]:
    tables = {}
    for name, part in splits.items():
        if split := SPLIT_OF_NAME.get(str(name).lower()):
            inner = open_tables(part, options)
            if split in tables or len(inner) > 1:
                raise UserError(f"The {split} split is given more than once.")
            (tables[split],) = inner.values()
            tables[split].name += f" ({split})"
    if not tables:
        raise UserError(f"The splits must be named train, validation or test, not {list(splits)}.")
    return tables
