"""What the commands that rewrite text share."""

from pathlib import Path

from mtl_subphrase.cli.flags import READING, Parser


def filter_parser(command: str, description: str) -> Parser:
    parser = Parser(command, "[FILE]", description)
    parser.add_argument(
        "file",
        nargs="?",
        default="-",
        help="lines of text, or a table whose text column is rewritten (default: standard input)",
    )
    parser.add_argument(
        "--output", type=lambda name: Path(name).expanduser(), help="default: standard output"
    )
    parser.add_data_flags(set(READING) - {"label_separator"})
    return parser
