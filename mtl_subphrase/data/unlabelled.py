"""A dataset's texts, for learning without labels."""

from datasets import Dataset

from mtl_subphrase.data.arguments import SplitArguments
from mtl_subphrase.data.cells import join_texts
from mtl_subphrase.data.columns import running_text
from mtl_subphrase.data.corpus import split_corpus
from mtl_subphrase.data.reading import read_labelled
from mtl_subphrase.data.sources import Source, open_tables
from mtl_subphrase.data.splits import sample, texts_of
from mtl_subphrase.errors import UserError


def read_unlabelled(source: Source, options: SplitArguments, seed: int) -> list[str]:
    """Return the training split's texts, without any that a model would be tested on."""
    tables = open_tables(source, options)
    if "train" not in tables:
        raise UserError(f"The dataset has no training split, only {', '.join(tables)}.")
    table = tables["train"]
    columns, read_cells = running_text(table, options)
    texts = list(filter(None, map(join_texts, map(read_cells, table))))
    if "test" not in tables and len(table.columns) > len(columns):
        tested = _test_texts(source, options)
        texts = [text for text in texts if text not in tested]
    if not texts:
        raise UserError(f"{table.name} has no text.")
    if options.max_train_samples:
        rows = Dataset.from_dict({"row": range(len(texts))})
        texts = [texts[row] for row in sample(rows, options.max_train_samples, seed)["row"][:]]
    return texts


def _test_texts(source: Source, options: SplitArguments) -> set[str]:
    try:
        corpus = split_corpus(read_labelled(source, options), SplitArguments(), seed=0)
    except UserError:  # no model can be trained on it, so none is tested on it
        return set()
    return set(texts_of(corpus["test"]))
