"""Training from Python."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mtl_subphrase.data.sources import Source
from mtl_subphrase.experiments.multitask import ARGUMENT_GROUPS, train_multitask
from mtl_subphrase.experiments.options import share_out
from mtl_subphrase.inference.classifier import Classifier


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
    settings["dataset"] = dataset if isinstance(dataset, str | os.PathLike) else "in memory"
    settings = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in settings.items()}
    data, protocol, method, args = share_out(settings, ARGUMENT_GROUPS)
    results = train_multitask(data, protocol, method, args, source=dataset)
    return Run(Path(args.output_dir), results)
