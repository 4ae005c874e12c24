"""How to read a dataset, and how to split it. Light to import, as every command needs it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mtl_subphrase.errors import UserError


def flag(kind: type, help: str, default: Any = None, **parsing: Any) -> Any:
    return field(default=default, metadata={"type": kind, "help": help, **parsing})


def _names(help: str) -> dict[str, Any]:
    return {"type": str, "help": help, "nargs": "+", "action": "extend"}


@dataclass(kw_only=True)
class ReadingArguments:
    """How to read a file. What is left at None is found from the file."""

    text_column: list[str] | None = field(
        default=None, metadata=_names("The column of texts. Several are joined.")
    )
    label_column: list[str] | None = field(
        default=None, metadata=_names("The column of labels, or a 0/1 column for each class.")
    )
    label_separator: str | None = flag(str, "Between a cell's labels, such as '|'; or none.")
    tag_names: list[str] | None = field(
        default=None, metadata=_names("For entity tags that are numbers: their names, from 0 on.")
    )
    encoding: str | None = flag(str, "The file's encoding, such as utf-8 or cp1252.")
    separator: str | None = flag(str, "Between a row's cells: one character, or tab.")
    quoting: str | None = flag(str, "Whether quotes enclose cells.", choices=["standard", "none"])
    header_row: int | None = flag(int, "The row of column names, counted from 1; 0 for none.")
    sheet: str | None = flag(str, "The sheet of a workbook.")
    dataset_config_name: str | None = flag(str, "The configuration of a Hub dataset.")

    def __post_init__(self) -> None:
        self.text_column, self.label_column = map(_as_list, (self.text_column, self.label_column))
        self.tag_names = _as_list(self.tag_names)
        if self.separator in ("tab", "\\t"):
            self.separator = "\t"
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise UserError("--separator takes one character, or the word tab.")
        if self.quoting not in (None, "standard", "none"):
            raise UserError("--quoting takes standard or none.")
        if self.label_separator == "":
            raise UserError("--label_separator takes some characters, or the word none.")
        if self.header_row is not None and self.header_row < 0:
            raise UserError("--header_row counts from 1, and 0 means that there is no header.")


def _as_list(names: str | Sequence[str] | None) -> list[str] | None:
    if names is None:
        return None
    return [str(name) for name in (names if isinstance(names, list | tuple) else [names])] or None


@dataclass(kw_only=True)
class SplitArguments(ReadingArguments):
    """How to read a dataset, and which of its rows to use."""

    validation_fraction: float = flag(float, "Held out if there is no validation split.", 0.1)
    max_train_samples: int | None = flag(int, "Train on a seeded sample of this many rows.")
    max_eval_samples: int | None = flag(int, "Validate and test on seeded samples of this size.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.validation_fraction < 1:
            raise UserError("--validation_fraction must lie between 0 and 1.")
        for name in ("max_train_samples", "max_eval_samples"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise UserError(f"--{name} must be at least 1.")


SPLITS = ("train", "validation", "test", "all")  # that a model can be scored on
DATASET_HELP = "A file, a folder, a Hub id, or a catalogue name such as r52 or tickets."


@dataclass(kw_only=True)
class DataArguments(SplitArguments):
    """Which documents to train on."""

    dataset: str = field(metadata={"help": DATASET_HELP})
