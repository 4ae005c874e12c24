"""What a model remembers of its data, and so which rows of a dataset are fair to score."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from datasets import Dataset

from mtl_subphrase.data.arguments import SPLITS, SplitArguments
from mtl_subphrase.data.corpus import class_sizes, is_multi_label, split_corpus
from mtl_subphrase.data.labelled import Layout
from mtl_subphrase.data.reading import read_labelled
from mtl_subphrase.data.sources import Source
from mtl_subphrase.data.splits import sample
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Origin:
    """Enough to read the training data again and make the same splits."""

    layout: Layout = field(default_factory=Layout)
    texts_digest: str | None = None
    seed: int = 42
    validation_fraction: float = 0.1

    @classmethod
    def from_dict(cls, stored: dict[str, Any] | None) -> Origin:
        return cls(**{**stored, "layout": Layout(**stored["layout"])}) if stored else cls()


def rows_to_score(
    source: Source,
    origin: Origin,
    classes: Sequence[str],
    multi_label: bool,
    split: str | None,
    **options: Any,
) -> tuple[str, Dataset]:
    """Return a split's name and rows, with labels spelt as the model's `classes`."""
    split, rows = choose_rows(
        source, [origin], split, classes=classes, multi_label=multi_label, **options
    )
    _check_labels(rows, classes, multi_label)
    return split, rows


def choose_rows(
    source: Source,
    origins: Sequence[Origin],
    split: str | None,
    *,
    tagged: bool = False,
    classes: Sequence[str] = (),
    multi_label: bool = False,
    **options: Any,
) -> tuple[str, Dataset]:
    """Return the name and rows of one split to score all of several models on."""
    if split not in (None, *SPLITS):
        raise UserError(f"--split takes one of {', '.join(SPLITS)}.")
    given = SplitArguments(**options)
    usual = next((each.layout for each in origins if each.texts_digest), None)
    labelled = read_labelled(
        source, given, tagged=tagged, usual=usual, classes=classes, multi_label=multi_label
    )
    digest = labelled.texts_digest()
    own = [each for each in origins if each.texts_digest == digest]
    is_own, origin = bool(own), (own or origins)[0]
    if split == "validation" and len({(o.seed, o.validation_fraction) for o in own}) > 1:
        raise UserError("These models were validated on different rows. Use --split test.")
    size = given.max_eval_samples
    arguments = replace(
        given, validation_fraction=origin.validation_fraction, max_eval_samples=None
    )
    if split is None:
        held = [name for name in ("test", "validation") if name in labelled.splits]
        split = "test" if is_own else held[0] if held else "all"
    if split == "all":
        rows = labelled.all_rows
    elif split in labelled.splits and not is_own:
        rows = labelled.splits[split]
    else:
        rows = split_corpus(labelled, arguments, origin.seed)[split]
    rows = sample(rows, size, origin.seed)
    if split == "all":
        logger.warning("Scoring all %d rows. Any that were trained on flatter it.", len(rows))
    else:
        logger.info("Scoring %d rows of the %s split.", len(rows), split)
    return split, rows


def _check_labels(rows: Dataset, classes: Sequence[str], multi_label: bool) -> None:
    if is_multi_label(rows) and not multi_label:
        raise UserError("The data has rows with several labels, and this model predicts one.")
    labels = set(class_sizes(rows))
    unknown = sorted(labels - set(classes))
    if labels and len(unknown) == len(labels):
        raise UserError(
            f"None of the data's labels, such as {unknown[:10]}, is a class of the model, such as "
            f"{list(classes)[:10]}. Check --label_column, or rename the labels."
        )
    if unknown:
        logger.warning("The model lacks the classes %s, which count as errors.", unknown[:20])
