"""Score any classifiers or taggers on the same texts, under more and more typos."""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

from mtl_subphrase.atomic import write_json
from mtl_subphrase.data.corpus import class_sizes, is_multi_label
from mtl_subphrase.data.matching import match_labels, parse_label_map, unmatched_error
from mtl_subphrase.data.origin import Origin, choose_rows
from mtl_subphrase.data.sources import Source
from mtl_subphrase.errors import UserError
from mtl_subphrase.evaluation.curves import write_curves
from mtl_subphrase.evaluation.intervals import CONFIDENCE
from mtl_subphrase.experiments.robustness_trials import TaggingTrial, Trial
from mtl_subphrase.inference.decoding import Decoder, trained_settings
from mtl_subphrase.inference.loading import is_tagger, model_folder
from mtl_subphrase.inference.tagger import entity_types
from mtl_subphrase.noise.distance import edit_rate
from mtl_subphrase.pretrained import load_config
from mtl_subphrase.settings.robustness import MODEL_OPTIONS, RobustnessArguments
from mtl_subphrase.training.provenance import versions

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
FILE_NAME = "robustness.json"

type Model = str | os.PathLike[str]


@dataclass(frozen=True)
class _Subject:
    """What a model's config tells, so that every mismatch shows before any model runs."""

    name: str
    kind: Literal["label", "labels", "tags"]  # what it predicts
    classes: Sequence[str]
    origin: Origin
    is_transductive: bool = False

    @classmethod
    def read(cls, model: Model) -> _Subject:
        config, name = load_config(model_folder(model)), os.fspath(model)
        origin = Origin.from_dict(trained_settings(config)["data"])
        if is_tagger(config):
            return cls(name, "tags", entity_types(config), origin)
        decoder = Decoder.of(config)
        kind: Any = "labels" if decoder.thresholds else "label"
        return cls(name, kind, decoder.classes, origin, hasattr(config, "gcn"))

    def match(self, labels: Sequence[str], given: dict[str, list[str]]) -> dict[str, str]:
        matched = match_labels(labels, self.classes, given)
        if lacking := [label for label in labels if label not in matched]:
            # Our own models may never have met a rare class, and are scored so in training too.
            if not matched or not self.origin.texts_digest or given.keys() & lacking:
                raise unmatched_error(self.name, lacking, self.classes)
            logger.warning("%s lacks %s, which count as errors.", self.name, lacking[:20])
        return matched


def measure_robustness(
    models: Model | Sequence[Model],
    dataset: Source,
    output_dir: str | os.PathLike[str] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Return the study, and write it into `output_dir` as JSON and HTML.

    `options` are the flags of `mtl-subphrase robustness`.
    """
    own = {f.name: options.pop(f.name) for f in fields(RobustnessArguments) if f.name in options}
    loading = {name: options.pop(name) for name in MODEL_OPTIONS if name in options}
    arguments = RobustnessArguments(**own)
    names = [models] if isinstance(models, str | os.PathLike) else models
    subjects = [_Subject.read(name) for name in dict.fromkeys(names)]
    if len({subject.kind for subject in subjects}) != 1:
        raise UserError("Give models that all predict one label, all predict several, or all tag.")
    arguments.settle(for_taggers=subjects[0].kind == "tags")
    noises = [noise := arguments.make_noise(0, arguments.seed)]
    noises += [replace(noise, p=p) for p in arguments.levels[1:]]
    split, trial, matchings = _read(subjects, dataset, arguments, options)
    if output_dir is not None:
        Path(output_dir).mkdir(parents=True, exist_ok=True)  # fails now, not after the work

    study = {
        "format_version": FORMAT_VERSION,
        "dataset": Path(dataset).name if isinstance(dataset, str | os.PathLike) else "in memory",
        "split": split,
        "rows": len(trial.inputs),
        "seed": arguments.seed,
        "metric": arguments.metric,
        "confidence": CONFIDENCE,
        "noise": noise.describe(),
        "levels": [{"p": each.p, "edit_rate": edit_rate(trial.inputs, each)} for each in noises],
        "models": [
            {
                "name": subject.name + " (transductive)" * subject.is_transductive,
                "label_map": matching,
                "points": list(trial.curve(subject.name, loading, matching, noises)),
            }
            for subject, matching in zip(subjects, matchings, strict=True)
        ],
        "arguments": {**asdict(arguments), **loading, **options},
        "versions": versions(),
    }
    if output_dir is not None:
        write_curves(Path(output_dir, "robustness.html"), study)
        write_json(Path(output_dir, FILE_NAME), study)
    return study


def _read(
    subjects: list[_Subject],
    dataset: Source,
    arguments: RobustnessArguments,
    options: dict[str, Any],
) -> tuple[str, Trial, list[dict[str, str]]]:
    """Return the split's name and rows, and each model's classes for their labels."""
    kind = subjects[0].kind
    split, rows = choose_rows(
        dataset,
        [subject.origin for subject in subjects],
        arguments.split,
        tagged=kind == "tags",
        multi_label=kind == "labels",
        **options,
    )
    if is_multi_label(rows) and kind == "label":
        raise UserError("The data has rows with several labels, and these models predict one.")
    found = sorted(class_sizes(rows))
    given = parse_label_map(arguments.label_map or (), found)
    dropped = {label for label, classes in given.items() if "" in classes}
    trial = (TaggingTrial if kind == "tags" else Trial)(rows, dropped)
    matchings = [each.match([x for x in found if x not in dropped], given) for each in subjects]
    return split, trial, matchings
