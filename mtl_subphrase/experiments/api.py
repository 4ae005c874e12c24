"""Training from Python."""

import difflib
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.data.sources import Source
from mtl_subphrase.errors import UserError
from mtl_subphrase.experiments.multitask import MultitaskArguments, train_multitask
from mtl_subphrase.inference.classifier import Classifier
from mtl_subphrase.training.arguments import RunArguments


@dataclass(frozen=True)
class Run:
    """A finished run: the folder with `model/` and `report.html`, and its `results.json`."""

    folder: Path
    results: dict[str, Any]

    def classifier(self, **options: Any) -> Classifier:
        """Load the trained model. `options` are those of `Classifier.load`."""
        return Classifier.load(self.folder, **options)


def train(dataset: Source, **settings: Any) -> Run:
    """Do what `mtl-subphrase train` does, resuming included. `settings` are its flags."""
    groups = (DataArguments, MultitaskArguments, RunArguments)
    names = [{field.name for field in fields(group) if field.init} for group in groups]
    known = set().union(*names)
    for name in settings.keys() - known:
        close = difflib.get_close_matches(name, known, n=1)
        raise UserError(f"'{name}' is not a setting." + "".join(f" Is it '{c}'?" for c in close))
    settings["dataset"] = dataset if isinstance(dataset, str | os.PathLike) else "in memory"
    settings = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in settings.items()}
    data, method, args = (
        group(**{name: settings[name] for name in own & settings.keys()})
        for group, own in zip(groups, names, strict=True)
    )
    results = train_multitask(data, method, args, source=dataset)
    return Run(Path(args.output_dir), results)
