"""Training from Python."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mtl_subphrase.data.sources import Source
from mtl_subphrase.experiments.commands import experiment_for
from mtl_subphrase.experiments.options import from_keywords
from mtl_subphrase.inference.classifier import Classifier
from mtl_subphrase.inference.tagger import Tagger


@dataclass(frozen=True)
class Run:
    """A finished run: the folder with `model/` and `report.html`, and its `results.json`."""

    folder: Path
    results: dict[str, Any]

    def classifier(self, **options: Any) -> Classifier:
        """Load the trained model. `options` are those of `Classifier.load`."""
        return Classifier.load(self.folder, **options)

    def tagger(self, **options: Any) -> Tagger:
        """Load the trained model of `train_ner`."""
        return Tagger.load(self.folder, **options)


def train(dataset: Source, **settings: Any) -> Run:
    """Do what `mtl-subphrase train` does, resuming included. `settings` are its flags.

    With a `preset`, it is `train-noisy` or `train-ner`.
    """
    return _run(None, dataset, settings)


def train_ner(dataset: Source, **settings: Any) -> Run:
    """Do what `mtl-subphrase train-ner` does."""
    return _run("train-ner", dataset, settings)


def train_gcn(dataset: Source, **settings: Any) -> Run:
    """Do what `mtl-subphrase train-gcn` does. Its scores are transductive."""
    return _run("train-gcn", dataset, settings)


def pretrain(dataset: Source, *, preset: str, **settings: Any) -> Run:
    """Do what `mtl-subphrase pretrain` does. The run's folder can be `train`'s `vectors`."""
    return _run("pretrain", dataset, {"preset": preset, **settings})


def _run(command: str | None, dataset: Source, settings: dict[str, Any]) -> Run:
    groups, experiment = experiment_for(settings, command)
    settings["dataset"] = dataset if isinstance(dataset, str | os.PathLike) else "in memory"
    settings = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in settings.items()}
    *others, args = from_keywords(groups, settings)
    results = experiment(*others, args, source=dataset)
    return Run(Path(args.output_dir), results)
