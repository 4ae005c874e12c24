"""`mtl-subphrase mine`: the phrases that training would tag."""

import json
from collections.abc import Sequence

from mtl_subphrase import DEFAULT_ENCODER
from mtl_subphrase.cli.flags import READING, Parser, data_options
from mtl_subphrase.data.arguments import DATASET_HELP, SplitArguments
from mtl_subphrase.errors import UserError


def main(argv: Sequence[str]) -> None:
    parser = Parser(
        "mine", "DATASET", "Print each class's frequent subword phrases, from the training part."
    )
    add = parser.add_argument
    add("dataset", help=DATASET_HELP)
    add("--n", "--num_phrases", type=int, default=100, help="BPE merges a class (default 100)")
    add("--purity", type=float, help="give a phrase to the class with this share of its documents")
    add("--top", type=int, default=10, help="phrases shown for each class (default 10)")
    add("--json", action="store_true", help="print all phrases as JSON")
    add("--model_name_or_path", default=DEFAULT_ENCODER, help="whose tokenizer to use")
    add("--seed", type=int, default=42, help="of the validation split, as in training")
    parser.add_data_flags([*READING, "validation_fraction", "max_train_samples"])
    options = parser.parse_args(argv)
    if options.top < 1:
        raise UserError("--top must be at least 1.")

    # Only now, so that --help answers at once.
    import mtl_subphrase.models  # noqa: F401 (registers the tokenizer of --robust models)
    from mtl_subphrase.cli.tables import phrase_table
    from mtl_subphrase.data.corpus import split_corpus
    from mtl_subphrase.data.reading import read_labelled
    from mtl_subphrase.phrases.miner import mine_lexicons
    from mtl_subphrase.pretrained import load_tokenizer

    arguments = SplitArguments(**data_options(options))
    labelled = read_labelled(options.dataset, arguments, tagged=False)
    train = split_corpus(labelled, arguments, options.seed)["train"]
    tokenizer = load_tokenizer(options.model_name_or_path)
    lexicon = mine_lexicons(
        train["text"], train["label"][:], tokenizer, [options.n], purity=options.purity
    )[options.n]
    if options.json:
        classes = {name: list(own.values()) for name, own in lexicon.classes.items()}
        print(json.dumps({"classes": classes, "shared": list(lexicon.shared.values())}, indent=2))
    else:
        print(phrase_table(lexicon, options.top))
