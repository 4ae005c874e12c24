"""`mtl-subphrase sweep`: a grid of runs."""

from collections.abc import Sequence

from mtl_subphrase.cli.flags import Parser
from mtl_subphrase.errors import printable


def main(argv: Sequence[str]) -> None:
    parser = Parser(
        "sweep", "CONFIG", "Train a YAML grid of runs, and print their folders. It resumes."
    )
    add = parser.add_argument
    add("config", help="a YAML file of datasets, models and settings, or a shipped one's name")
    add("--output_dir", help="in place of the config's (default: runs/ and the config's name)")
    add("--dry_run", action="store_true", help="only check the settings and list the runs")
    options = parser.parse_args(argv)

    import transformers
    from accelerate import PartialState

    from mtl_subphrase.experiments.sweep import run_sweep

    transformers.logging.disable_progress_bar()
    folders = run_sweep(options.config, options.output_dir, dry_run=options.dry_run)
    if PartialState().is_main_process:
        print(*(printable(str(folder)) for folder in folders), sep="\n")
    PartialState().destroy_process_group()
