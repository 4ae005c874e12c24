"""Flags that several commands share. Light to import, so that --help answers at once."""

import argparse
from collections.abc import Collection
from dataclasses import fields
from typing import Any, NoReturn

from mtl_subphrase.data.arguments import ReadingArguments, SplitArguments
from mtl_subphrase.errors import UserError
from mtl_subphrase.settings.robustness import MODEL_OPTIONS

MODEL_HELP = "a run's folder, a model's folder, an ONNX export or a Hub id"
READING = tuple(field.name for field in fields(ReadingArguments))


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, operands: str, description: str) -> None:
        super().__init__(
            prog=f"mtl-subphrase {command}",
            usage=f"%(prog)s {operands} [flags]",
            description=description,
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. {self.format_usage().strip()}; --help lists the flags.")

    def add_data_flags(self, names: Collection[str]) -> None:
        self.add_flags("data, as in training", SplitArguments, names)

    def add_flags(self, title: str, settings: Any, names: Collection[str] | None = None) -> None:
        """Add a flag for each field of a dataclass, or for those named."""
        group = self.add_argument_group(title, argument_default=argparse.SUPPRESS)
        for field in fields(settings):
            if names is None or field.name in names:
                group.add_argument(f"--{field.name}", **field.metadata)

    def add_model_flags(self) -> None:
        add = self.add_argument_group("model").add_argument
        add("--precision", choices=["fp32", "bf16"], default="fp32", help="bf16 can be faster")
        add("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
        add("--max_windows", type=int, help="0 reads texts whole (default: as in training)")
        add("--batch_size", type=int, default=64, help="windows a pass (default 64)")


def data_options(options: argparse.Namespace) -> dict[str, Any]:
    return given_for(SplitArguments, options)


def given_for(settings: Any, options: argparse.Namespace) -> dict[str, Any]:
    """Return those of a dataclass's fields that the user gave."""
    given = vars(options)
    return {f.name: given[f.name] for f in fields(settings) if f.name in given}


def model_options(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in MODEL_OPTIONS}
