"""From a dataset to train, validation and test splits."""

import hashlib
import json
import logging
from collections import Counter
from itertools import combinations
from typing import Any

from datasets import Dataset, DatasetDict

from mtl_subphrase.data.arguments import SplitArguments
from mtl_subphrase.data.labelled import Labelled
from mtl_subphrase.data.labels import not_a_label
from mtl_subphrase.data.reading import read_labelled
from mtl_subphrase.data.sources import Source
from mtl_subphrase.data.splits import hold_out, is_tagged, label_lists, sample, text_keys
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)

_TEST_FRACTION = 0.2


def load_corpus(dataset: Source, *, seed: int = 42, **options: Any) -> DatasetDict:
    """Load a dataset as `train`, `validation` and `test`, making the splits that it lacks.

    `options` are the flags that read and split data, such as `text_column`. Each `label` is a
    class name or, in multi-label data, a list of them. Tagged data has `tokens`, IOB2 `tags` and
    `document` in place of `text` and `label`.
    """
    arguments = SplitArguments(**options)
    return split_corpus(read_labelled(dataset, arguments), arguments, seed)


def split_corpus(labelled: Labelled, arguments: SplitArguments, seed: int) -> DatasetDict:
    splits = dict(labelled.splits)
    if "train" not in splits:
        raise UserError("The dataset has no training row with both a text and a label.")
    if not is_tagged(splits["train"]):
        _check_classes(splits["train"], labelled.layout.label_columns[0])
    for pair, count in count_leaks(splits).items():
        if count:
            logger.warning(
                "%d %s rows repeat a %s text, which flatters scores.", count, *pair[::-1]
            )
    if "test" not in splits:
        # A fixed seed, so that runs with different seeds share one test set.
        splits["train"], splits["test"] = hold_out(splits["train"], _TEST_FRACTION, seed=0)
        logger.info("No labelled test split: holding out %d training rows.", len(splits["test"]))
    if "validation" not in splits:
        splits["train"], splits["validation"] = hold_out(
            splits["train"], arguments.validation_fraction, seed
        )
    corpus = DatasetDict(
        train=sample(splits["train"], arguments.max_train_samples, seed),
        validation=sample(splits["validation"], arguments.max_eval_samples, seed),
        test=sample(splits["test"], arguments.max_eval_samples, seed),
    )
    if is_tagged(corpus["train"]):
        if not class_names(corpus["train"]):
            raise UserError("The training sentences have no entity to learn from.")
    elif len(class_names(corpus["train"])) < 2:
        raise UserError("The sample has only one class. Raise --max_train_samples.")
    return corpus


def is_multi_label(rows: Dataset) -> bool:
    return hasattr(rows.features.get("label"), "feature")


def class_sizes(rows: Dataset) -> Counter[str]:
    return Counter(label for labels in label_lists(rows) for label in labels)


def class_names(rows: Dataset) -> list[str]:
    return sorted(class_sizes(rows))


def count_leaks(splits: dict[str, Dataset]) -> dict[tuple[str, str], int]:
    """Count, for each pair of splits, the later one's rows whose text is in the earlier one."""
    keys = {name: text_keys(rows) for name, rows in splits.items()} if len(splits) > 1 else {}
    return {
        (earlier, later): sum(map(set(keys[earlier]).__contains__, keys[later]))
        for earlier, later in combinations(keys, 2)
    }


def fingerprint(corpus: DatasetDict) -> str:
    """Hash every split's texts and labels, in order."""
    digest = hashlib.sha256()
    for name, rows in corpus.items():
        inputs, targets = ("tokens", "tags") if is_tagged(rows) else ("text", "label")
        for batch in rows.iter(1000):
            digest.update(json.dumps([name, batch[inputs], batch[targets]]).encode())
    return digest.hexdigest()


def _check_classes(train: Dataset, column: str) -> None:
    sizes = class_sizes(train)
    if len(sizes) < 2:
        raise not_a_label(f"'{column}'", f"has {len(sizes)} class, and training needs at least 2")
    if len(sizes) > 10 and sum(size == 1 for size in sizes.values()) > 0.9 * sizes.total():
        raise not_a_label(f"'{column}'", "has a different value in nearly every row, like an id")
