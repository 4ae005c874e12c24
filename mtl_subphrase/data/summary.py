"""What was understood of a dataset."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np
from datasets import Dataset

from mtl_subphrase.data.corpus import class_sizes, count_leaks, is_multi_label
from mtl_subphrase.data.labelled import Labelled
from mtl_subphrase.data.splits import is_tagged, label_lists, sample, text_keys, texts_of

_MAX_TOKENIZED_ROWS = 20_000


def summarize(labelled: Labelled) -> dict[str, Any]:
    rows = labelled.all_rows
    sizes = class_sizes(rows)
    return {
        "files": labelled.details,
        "text_columns": labelled.layout.text_columns,
        "label_columns": labelled.layout.label_columns,
        "multi_label": is_multi_label(rows),
        "rows": len(rows),
        **(_tagged_sizes(rows, sizes) if is_tagged(rows) else {}),
        "left_out": labelled.left_out,
        "labels": dict(sorted(sizes.items(), key=lambda pair: (-pair[1], pair[0]))),
        "characters": _spread(list(map(len, texts_of(rows)))),
        "duplicates": _duplicates(rows),
        "leaks": {
            f"{later} in {earlier}": count
            for (earlier, later), count in count_leaks(labelled.splits).items()
        },
    }


def _tagged_sizes(rows: Dataset, sizes: Counter[str]) -> dict[str, Any]:
    lengths = rows.data["tokens"].combine_chunks().value_lengths().to_pylist()
    return {"entities": sizes.total(), "words": {"total": sum(lengths), **_spread(lengths)}}


def summarize_tokens(
    labelled: Labelled, count_tokens: Callable[[list[str]], list[int]], room: int
) -> dict[str, Any]:
    """Measure texts in tokens, of which a window has `room` for that many."""
    rows = sample(labelled.all_rows, _MAX_TOKENIZED_ROWS, seed=0)
    texts, lengths = texts_of(rows), []
    while batch := list(islice(texts, 100)):
        lengths += count_tokens(batch)
    return {
        **_spread(lengths),
        "rows_measured": len(lengths),
        # A tagger reads all windows.
        "share_cut": sum(n > room and not is_tagged(rows) for n in lengths) / len(lengths),
        "windows_for_longest": math.ceil(max(lengths) / room),
    }


def _spread(lengths: list[int]) -> dict[str, int]:
    values = np.percentile(lengths, [0, 50, 95, 100], method="nearest")
    return dict(zip(("min", "median", "p95", "max"), map(int, values), strict=True))


def _duplicates(rows: Dataset) -> dict[str, int]:
    keys = text_keys(rows)
    counts = Counter(keys)
    labels_of = defaultdict(set)
    for key, labels in zip(keys, label_lists(rows), strict=True):
        if counts[key] > 1:
            labels_of[key].add(tuple(labels))
    return {
        "rows": len(keys) - len(counts),
        "texts_with_different_labels": sum(len(labels) > 1 for labels in labels_of.values()),
    }
