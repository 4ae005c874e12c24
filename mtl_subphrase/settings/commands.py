"""The groups of settings that each training command takes."""

import ast
import difflib
from collections.abc import Collection
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.noise.arguments import ProtocolArguments
from mtl_subphrase.settings import methods, run

_NOISY_DATA = (DataArguments, ProtocolArguments)
GROUPS: dict[str, tuple[Any, ...]] = {
    "train": (*_NOISY_DATA, methods.MultitaskArguments, run.RunSettings),
    "train-gcn": (*_NOISY_DATA, methods.GcnArguments, run.RunSettings),
    "train-noisy": (*_NOISY_DATA, methods.NoisyArguments, run.PresetRunSettings),
    "train-ner": (*_NOISY_DATA, methods.NerArguments, run.TaggerRunSettings),
    "pretrain": (DataArguments, methods.PretrainingArguments, run.PretrainingRunSettings),
}


def names_of(*groups: Any) -> set[str]:
    return {field.name for group in groups for field in fields(group) if field.init}


def stock_names() -> set[str]:
    """Return the fields of `TrainingArguments`, from its source: importing it takes seconds."""
    package: Any = find_spec("transformers")
    module = ast.parse(Path(package.origin).with_name("training_args.py").read_bytes())
    return {
        ast.unparse(line.target)
        for node in module.body
        if isinstance(node, ast.ClassDef) and node.name == "TrainingArguments"
        for line in node.body
        if isinstance(line, ast.AnnAssign)
    }


def suggestion(unknown: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(unknown, known, n=1)
    return f"Is it '{close[0]}'?" if close else "--help lists them all."
