"""`mtl-subphrase predict`: a file's rows, with a prediction for each."""

from collections.abc import Sequence

from mtl_subphrase.cli.flags import MODEL_HELP, READING, Parser, data_options


def main(argv: Sequence[str]) -> None:
    parser = Parser("predict", "MODEL FILE", "Add `prediction` and `score` to each row of a file.")
    add = parser.add_argument
    add("model", help=MODEL_HELP)
    add("file", help="a file in any format that training reads, or a folder of text files")
    add("--output", help="a .csv, .tsv, .jsonl or .parquet file (default: CSV on standard output)")
    add(
        "--explain",
        action="store_true",
        help="add the class phrases that the tagging head finds, with character offsets. They are "
        "the tagger's evidence, not a causal account of the prediction",
    )
    parser.add_model_flags()
    parser.add_data_flags(set(READING) - {"label_separator", "tag_names"})
    options = parser.parse_args(argv)

    from mtl_subphrase.cli.loading import load_model
    from mtl_subphrase.inference.files import predict_file

    predict_file(
        load_model(options),
        options.file,
        options.output,
        explain=options.explain,
        **data_options(options),
    )
