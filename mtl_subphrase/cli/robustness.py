"""`mtl-subphrase robustness`: F1 against the level of typos."""

import hashlib
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from mtl_subphrase.cli.flags import (
    MODEL_HELP,
    READING,
    Parser,
    data_options,
    given_for,
    model_options,
)
from mtl_subphrase.data.arguments import DATASET_HELP
from mtl_subphrase.errors import UserError, printable
from mtl_subphrase.settings.robustness import RobustnessArguments


def main(argv: Sequence[str]) -> int:
    parser = Parser(
        "robustness", "MODEL... --dataset DATASET", "Score models under more and more typos."
    )
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help=f"{MODEL_HELP}; ours or anyone's")
    add("--dataset", required=True, help=DATASET_HELP)
    add("--output_dir", type=Path, help="for JSON and HTML (default: a folder under runs/)")
    add("--min_f1", type=float, help="exit with status 1 if a model is below this at any level")
    add("--json", action="store_true", help="print the study as JSON")
    parser.add_flags("study", RobustnessArguments)
    parser.add_model_flags()
    parser.add_data_flags([*READING, "max_eval_samples"])
    options = parser.parse_args(argv)
    if options.min_f1 is not None and not 0 <= options.min_f1 <= 1:
        raise UserError("--min_f1 is a score from 0 to 1.")
    settings = given_for(RobustnessArguments, options)
    settings |= model_options(options) | data_options(options)
    # Named after the whole study, so that only a repeat of it writes there.
    digest = hashlib.sha256(json.dumps([options.models, options.dataset, settings]).encode())
    folder = options.output_dir or Path("runs", f"robustness-{digest.hexdigest()[:8]}")

    from mtl_subphrase.cli.loading import prepare_process
    from mtl_subphrase.cli.tables import table
    from mtl_subphrase.evaluation.curves import curve_table
    from mtl_subphrase.experiments.robustness import measure_robustness
    from mtl_subphrase.training.hardware import keep_freed_memory

    prepare_process()
    keep_freed_memory()
    study = measure_robustness(options.models, options.dataset, folder, **settings)
    scores = curve_table(study)
    print(json.dumps(study, indent=2) if options.json else table(scores.header, scores.rows))
    print(f"The plot is in {folder / 'robustness.html'}", file=sys.stderr)
    metric = study["metric"]
    failures = [
        f"{printable(model['name'])} is below --min_f1 {options.min_f1:g} at p={point['p']:g}: "
        f"{metric} {point[metric]:.4f}\n"
        for model in study["models"]
        for point in model["points"]
        if point[metric] < (options.min_f1 or 0)
    ]
    sys.stderr.writelines(failures)
    return 1 if failures else 0
