"""`mtl-subphrase evaluate`: a model's scores on labelled data."""

import json
import sys
from collections.abc import Sequence

from mtl_subphrase.cli.flags import MODEL_HELP, READING, Parser, data_options
from mtl_subphrase.data.arguments import DATASET_HELP, SPLITS


def main(argv: Sequence[str]) -> None:
    parser = Parser("evaluate", "MODEL DATASET", "Score a model on labelled data.")
    add = parser.add_argument
    add("model", help=MODEL_HELP)
    add("dataset", help=DATASET_HELP)
    add(
        "--split",
        choices=SPLITS,
        help="default: the test split, given or held out in training; all rows of a new file",
    )
    add("--json", action="store_true", help="print the scores as JSON")
    parser.add_model_flags()
    parser.add_data_flags([*READING, "max_eval_samples"])
    options = parser.parse_args(argv)

    from mtl_subphrase.cli.loading import load_model
    from mtl_subphrase.cli.tables import class_table, table
    from mtl_subphrase.names import AVERAGES

    scores = load_model(options).evaluate(
        options.dataset, split=options.split, progress=sys.stderr.isatty(), **data_options(options)
    )
    if options.json:
        print(json.dumps(scores, indent=2))
    else:
        header = ("split", "rows", *AVERAGES)
        print(class_table(scores), table(header, [[scores[name] for name in header]]), sep="\n\n")
