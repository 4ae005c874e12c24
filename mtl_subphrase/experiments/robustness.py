"""Score any classifiers on the same texts, under more and more typos."""

import logging
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from mtl_subphrase.atomic import write_json
from mtl_subphrase.data.corpus import class_sizes, is_multi_label
from mtl_subphrase.data.labels import labels_in
from mtl_subphrase.data.matching import match_labels, parse_label_map, unmatched_error
from mtl_subphrase.data.origin import Origin, choose_rows
from mtl_subphrase.data.sources import Source
from mtl_subphrase.errors import UserError
from mtl_subphrase.evaluation.curves import write_curves
from mtl_subphrase.evaluation.intervals import CONFIDENCE, over_rows
from mtl_subphrase.evaluation.metrics import AVERAGES, class_scores
from mtl_subphrase.evaluation.mistakes import as_set
from mtl_subphrase.experiments.robustness_arguments import MODEL_OPTIONS, RobustnessArguments
from mtl_subphrase.inference.classifier import Classifier, model_folder
from mtl_subphrase.inference.decoding import Decoder, trained_settings
from mtl_subphrase.noise.distance import edit_rate
from mtl_subphrase.noise.typos import Noise
from mtl_subphrase.pretrained import load_config
from mtl_subphrase.training.provenance import versions

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
FILE_NAME = "robustness.json"
_NUM_EXAMPLES, _QUOTED_CHARACTERS = 5, 400

Model = str | os.PathLike[str]


@dataclass(frozen=True)
class _Subject:
    """What a model's config tells, so that every mismatch shows before any model runs."""

    name: str
    decoder: Decoder
    origin: Origin

    @classmethod
    def read(cls, model: Model) -> "_Subject":
        config = load_config(model_folder(model))
        origin = Origin.from_dict(trained_settings(config)["data"])
        return cls(os.fspath(model), Decoder.of(config), origin)

    def match(self, labels: Sequence[str], given: dict[str, list[str]]) -> dict[str, str]:
        matched = match_labels(labels, self.decoder.classes, given)
        if lacking := [label for label in labels if label not in matched]:
            # Our own models may never have met a rare class, and are scored so in training too.
            if not matched or not self.origin.texts_digest or given.keys() & lacking:
                raise unmatched_error(self.name, lacking, self.decoder.classes)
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
    noises = [noise := arguments.make_noise(0, arguments.seed)]
    noises += [replace(noise, p=p) for p in arguments.levels[1:]]
    names = [models] if isinstance(models, str | os.PathLike) else models
    subjects = [_Subject.read(name) for name in dict.fromkeys(names)]
    split, texts, labels, matchings = _read(subjects, dataset, arguments, options)
    if output_dir is not None:
        Path(output_dir).mkdir(parents=True, exist_ok=True)  # fails now, not after the work

    study = {
        "format_version": FORMAT_VERSION,
        "dataset": Path(dataset).name if isinstance(dataset, str | os.PathLike) else "in memory",
        "split": split,
        "rows": len(texts),
        "seed": arguments.seed,
        "metric": arguments.metric,
        "confidence": CONFIDENCE,
        "noise": noise.describe(),
        "levels": [{"p": each.p, "edit_rate": edit_rate(texts, each)} for each in noises],
        "models": [
            {
                "name": subject.name,
                "label_map": matching,
                "points": _curve(subject.name, loading, texts, labels, matching, noises),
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
) -> tuple[str, list[str], list[Any], list[dict[str, str]]]:
    """Return the split's name, texts and labels, and each model's classes for those labels."""
    kinds = {subject.decoder.thresholds is not None for subject in subjects}
    if len(kinds) != 1:
        raise UserError("Give models that all predict one label, or all predict several.")
    (multi_label,) = kinds
    origins = [subject.origin for subject in subjects]
    split, rows = choose_rows(dataset, origins, (), multi_label, arguments.split, **options)
    if is_multi_label(rows) and not multi_label:
        raise UserError("The data has rows with several labels, and these models predict one.")
    found = sorted(class_sizes(rows))
    given = parse_label_map(arguments.label_map or (), found)
    dropped = {label for label, classes in given.items() if "" in classes}
    kept = [
        (text, label)
        for text, label in zip(rows["text"][:], rows["label"][:], strict=True)
        if dropped.isdisjoint(labels_in(label))
    ]
    if not kept:
        raise UserError("--label_map leaves no rows.")
    if dropped:
        logger.info("Leaving out %d rows labelled %s.", len(rows) - len(kept), sorted(dropped))
    matchings = [each.match([x for x in found if x not in dropped], given) for each in subjects]
    return split, [text for text, _ in kept], [label for _, label in kept], matchings


def _curve(
    model: str,
    loading: dict[str, Any],
    texts: list[str],
    labels: list[Any],
    matching: dict[str, str],
    noises: list[Noise],
) -> list[dict[str, Any]]:
    classifier = Classifier.load(model, **loading)
    true = [
        matching.get(label, label)
        if isinstance(label, str)
        else sorted({matching.get(name, name) for name in label})
        for label in labels
    ]
    points: list[dict[str, Any]] = []
    for noise in noises:
        logger.info("Scoring %s at p=%g.", model, noise.p)
        noisy = noise.texts(texts)
        logits = classifier.run(noisy, progress=sys.stderr.isatty()).logits
        predicted, _ = classifier.decoder.decide(logits)
        if not points:
            clean = predicted
        flipped = [i for i, label in enumerate(predicted) if as_set(label) != as_set(clean[i])]
        # Right answers that were lost, and short texts, in which the cause is easy to see.
        flipped.sort(key=lambda i: (as_set(clean[i]) != as_set(true[i]), len(texts[i])))
        scores = class_scores(predicted, true)
        examples = [
            {
                "text": texts[i][:_QUOTED_CHARACTERS],
                "noisy_text": noisy[i][:_QUOTED_CHARACTERS],
                "label": true[i],
                "prediction": clean[i],
                "noisy_prediction": predicted[i],
            }
            for i in flipped[:_NUM_EXAMPLES]
        ]
        points.append(
            {
                "p": noise.p,
                **{name: scores[name] for name in AVERAGES},
                "intervals": over_rows(predicted, true, noise.seed),
                "flipped": len(flipped) / len(texts),
                "examples": examples,
            }
        )
    return points
