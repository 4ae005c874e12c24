"""`mtl-subphrase mine`: the phrases that training would tag."""

import argparse
import json
from collections.abc import Sequence

from mtl_subphrase import DEFAULT_ENCODER
from mtl_subphrase.errors import UserError


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="mtl-subphrase mine",
        description="Print each class's frequent subword phrases, mined from the training part.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("dataset", help="a catalogue name, parquet splits or a Hub id")
    add("--n", "--num_phrases", type=int, default=100, help="BPE merges a class (default 100)")
    add("--purity", type=float, help="give a phrase to the class with this share of its documents")
    add("--top", type=int, default=10, help="phrases shown for each class (default 10)")
    add("--json", action="store_true", help="print all phrases as JSON")
    add("--model_name_or_path", default=DEFAULT_ENCODER, help="whose tokenizer to use")
    data = parser.add_argument_group("data, as in training", argument_default=argparse.SUPPRESS)
    data_flags = {
        "dataset_config_name": str,
        "text_column": str,
        "label_column": str,
        "validation_fraction": float,
        "max_train_samples": int,
        "seed": int,
    }
    for name, kind in data_flags.items():
        data.add_argument(f"--{name}", type=kind)
    options = parser.parse_args(argv)
    if options.top < 1:
        raise UserError("--top must be at least 1.")

    # Only now, so that --help answers at once.
    from mtl_subphrase.cli.tables import phrase_table
    from mtl_subphrase.data.corpus import load_corpus
    from mtl_subphrase.phrases.miner import mine_lexicons
    from mtl_subphrase.pretrained import load_tokenizer

    given = {name: value for name, value in vars(options).items() if name in data_flags}
    train = load_corpus(options.dataset, **given)["train"]
    tokenizer = load_tokenizer(options.model_name_or_path)
    lexicon = mine_lexicons(
        train["text"], train["label"][:], tokenizer, [options.n], purity=options.purity
    )[options.n]
    if options.json:
        classes = {name: list(own.values()) for name, own in lexicon.classes.items()}
        print(json.dumps({"classes": classes, "shared": list(lexicon.shared.values())}, indent=2))
    else:
        print(phrase_table(lexicon, options.top))
