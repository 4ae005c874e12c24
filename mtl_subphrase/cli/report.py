"""`mtl-subphrase report`: tables and figures from finished runs. It does not import torch."""

from collections.abc import Sequence

from mtl_subphrase.cli.flags import Parser
from mtl_subphrase.names import TITLE_OF_METRIC


def main(argv: Sequence[str]) -> None:
    parser = Parser("report", "RUNS...", "Compare runs, with 99% intervals over seeds.")
    add = parser.add_argument
    add("runs", nargs="+", help="runs' folders, folders above them, or a report's scores.json")
    add(
        "--metric",
        nargs="+",
        choices=[*TITLE_OF_METRIC],
        help="default: f1_macro, or f1_micro for taggers",
    )
    add("--baseline", help="a model's name: show the others' gains over it, also under typos")
    add("--parts", action="store_true", help="also show models without their last adjustments")
    add("--latex", action="store_true", help="print LaTeX, not Markdown")
    add("--output_dir", help="write Markdown, LaTeX, SVG figures, a page and scores.json there")
    options = parser.parse_args(argv)

    from mtl_subphrase.experiments.report import report_runs

    settings = {name: getattr(options, name) for name in ("baseline", "parts", "latex")}
    print(report_runs(options.runs, options.output_dir, metrics=options.metric, **settings), end="")
