"""The `mtl-subphrase` command. Each subcommand parses, calls and prints."""

import argparse
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from mtl_subphrase import __version__
from mtl_subphrase.errors import UserError, printable
from mtl_subphrase.settings.commands import GROUPS

_COMMANDS = {
    "inspect": "show how a dataset is read, and what is in it",
    "train": "train a classifier that also tags class phrases",
    "train-gcn": "train RoBERTaGCN, the paper's transductive baseline",
    "train-noisy": "train one of the typo study's six small classifiers",
    "train-ner": "train a tagger of named entities: a small network with a CRF, or a transformer",
    "pretrain": "train fastText, word2vec, RoVe or ELMo vectors on unlabelled text",
    "mine": "print each class's frequent subword phrases",
    "predict": "add a prediction to each row of a file",
    "evaluate": "score a model on labelled data",
    "export": "write a model as ONNX",
    "noise": "add typos to text",
    "spellcheck": "correct typos in text, or measure how many it has",
    "robustness": "draw models' F1 against the level of typos",
    "sweep": "train a grid of models, protocols, noise levels and seeds",
    "report": "turn runs into tables and figures, with intervals over seeds",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand and return the exit status."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="mtl-subphrase", suggest_on_error=True)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(argv[:1]).command
    _log_to_stderr()
    # A full collection searches all of torch's objects, and would do so often while they load.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a class name may not fit the locale
    try:
        if command in GROUPS:
            import_module(f"{__name__}.train").main(command, _COMMANDS[command], argv[1:])
        else:
            return import_module(f"{__name__}.{command}").main(argv[1:]) or 0
    except BrokenPipeError:  # as in `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        print("error:", *map(printable, str(error).split("\n")), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return 0


def _log_to_stderr() -> None:
    logger = logging.getLogger("mtl_subphrase")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
