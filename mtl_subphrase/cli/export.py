"""`mtl-subphrase export`: a model as ONNX."""

import json
from collections.abc import Sequence

from mtl_subphrase.cli.flags import READING, Parser, data_options


def main(argv: Sequence[str]) -> None:
    parser = Parser(
        "export", "MODEL --onnx", "Write a model as ONNX, and report how well the two agree."
    )
    add = parser.add_argument
    add("model", help="a run's folder, a model's folder or a Hub id")
    add("--onnx", action="store_true", required=True, help="the format")
    add("--int8", action="store_true", help="quantise the linear layers: faster, and less exact")
    add("--output", help="a new folder (default: the model's, with -onnx or -onnx-int8 added)")
    add("--dataset", help="labelled data to measure the agreement on (default: the run's own)")
    add("--json", action="store_true", help="print the agreement as JSON")
    parser.add_data_flags([*READING, "max_eval_samples"])
    options = parser.parse_args(argv)

    import transformers

    from mtl_subphrase.cli.tables import facts
    from mtl_subphrase.inference.onnx_export import export_onnx

    transformers.logging.disable_progress_bar()
    report = export_onnx(
        options.model,
        options.output,
        int8=options.int8,
        dataset=options.dataset,
        **data_options(options),
    )
    print(json.dumps(report, indent=2) if options.json else facts(report))
