"""`mtl-subphrase inspect`: what was understood of a dataset. It does not import torch."""

import argparse
import json
import logging
from collections.abc import Sequence
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtl_subphrase import DEFAULT_ENCODER
from mtl_subphrase.cli.flags import READING, Parser, data_options
from mtl_subphrase.data.arguments import DATASET_HELP, SplitArguments
from mtl_subphrase.errors import UserError

if TYPE_CHECKING:
    from mtl_subphrase.data.labelled import Labelled

logger = logging.getLogger(__name__)


def main(argv: Sequence[str]) -> None:
    parser = Parser("inspect", "DATASET", "Show how a dataset is read, and what is in it.")
    add = parser.add_argument
    add("dataset", help=DATASET_HELP)
    add("--json", action="store_true", help="print everything as JSON")
    add("--model_name_or_path", default=DEFAULT_ENCODER, help="whose tokenizer measures lengths")
    add("--max_length", type=int, default=256, help="tokens read of each text (default 256)")
    parser.add_data_flags([*READING, "validation_fraction"])
    options = parser.parse_args(argv)

    from mtl_subphrase.cli.tables import facts, table

    log = BufferingHandler(capacity=2**31)
    log.setLevel(logging.WARNING)
    logging.getLogger("mtl_subphrase").addHandler(log)
    summary = _summary(options)
    if options.json:
        print(json.dumps({**summary, "warnings": [r.getMessage() for r in log.buffer]}, indent=2))
        return
    header = ("type", "entities") if "entities" in summary else ("class", "rows")
    total = summary[header[1]]
    classes = [(name, n, f"{n / total:.1%}") for name, n in summary.pop("labels").items()]
    files = {f"file ({split})": details for split, details in summary.pop("files").items()}
    print(facts(files | summary), table((*header, "share"), classes), sep="\n\n")


def _summary(options: argparse.Namespace) -> dict[str, Any]:
    from mtl_subphrase.data.corpus import split_corpus
    from mtl_subphrase.data.reading import read_labelled
    from mtl_subphrase.data.summary import summarize

    arguments = SplitArguments(**data_options(options))
    labelled = read_labelled(options.dataset, arguments)
    try:
        splits = dict(split_corpus(labelled, arguments, seed=42).num_rows)
    except UserError as error:
        logger.warning("Training would stop. %s", error)
        splits = None
    return {**summarize(labelled), "tokens": _tokens(labelled, options), "splits": splits}


def _tokens(labelled: Labelled, options: argparse.Namespace) -> dict[str, Any] | None:
    # Not through transformers, which imports torch.
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    from mtl_subphrase.data.summary import summarize_tokens

    name, file = options.model_name_or_path, "tokenizer.json"
    try:
        path = Path(name, file) if Path(name).is_dir() else hf_hub_download(name, file)
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # the Hub client passes on its HTTP library's errors too
        logger.warning("Lengths in tokens are left out: '%s' gave no %s. %s", name, file, error)
        return None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    room = options.max_length - tokenizer.num_special_tokens_to_add(False)
    if room < 1:
        raise UserError("--max_length leaves no room for text beside the special tokens.")

    def count(texts: list[str]) -> list[int]:
        return list(map(len, tokenizer.encode_batch_fast(texts, add_special_tokens=False)))

    return {"max_length": options.max_length, **summarize_tokens(labelled, count, room)}
