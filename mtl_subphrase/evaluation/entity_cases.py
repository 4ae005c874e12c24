"""Sentences for a tagger's report: a few examples, and its mistakes."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from mtl_subphrase.data.tags import Span, spans_of

_NUM_EXAMPLES, _NUM_CONFUSIONS, _NUM_MISTAKES = 5, 10, 15
_QUOTED_WORDS, _QUOTED_WORD_LENGTH = 60, 100

type Tags = Sequence[str]


def entity_cases(
    sentences: Sequence[Sequence[str]], predicted: Sequence[Tags], true: Sequence[Tags]
) -> dict[str, Any]:
    """In a confusion, None stands for no entity on exactly those words."""
    confusions: Counter[tuple[str | None, str | None]] = Counter()
    wrong = [row for row, tags in enumerate(predicted) if tags != true[row]]
    for row in wrong:
        meant, said = ({s[1:]: s.label for s in spans_of(own[row])} for own in (true, predicted))
        pairs = ((meant.get(place), said.get(place)) for place in meant | said)
        confusions.update(pair for pair in pairs if pair[0] != pair[1])
    with_entities = [row for row, tags in enumerate(true) if spans_of(tags)]

    def cases(rows: list[int], count: int) -> list[dict[str, Any]]:
        spread = np.linspace(0, len(rows) - 1, min(count, len(rows)), dtype=int)
        return [_case(sentences[rows[i]], predicted[rows[i]], true[rows[i]]) for i in spread]

    return {
        "examples": cases(with_entities, _NUM_EXAMPLES),
        "confusions": [
            {"label": label, "prediction": prediction, "rows": count}
            for (label, prediction), count in confusions.most_common(_NUM_CONFUSIONS)
        ],
        "mistakes": cases(wrong, _NUM_MISTAKES),
    }


def _case(words: Sequence[str], predicted: Tags, true: Tags) -> dict[str, Any]:
    part = around_first_difference(predicted, true)
    quoted = [word[:_QUOTED_WORD_LENGTH] for word in words[part]]
    starts = list(accumulate((len(word) + 1 for word in quoted), initial=0))

    def in_characters(tags: Tags) -> list[dict[str, Any]]:
        spans = spans_of(tags[part])
        return [Span(label, starts[a], starts[b] - 1)._asdict() for label, a, b in spans]

    return {
        "text": " ".join(quoted),
        "is_cut": len(quoted) < len(words),
        "label": in_characters(true),
        "prediction": in_characters(predicted),
    }


def around_first_difference(one: Tags, other: Tags) -> slice:
    """Return the words of a sentence that are worth quoting."""
    first = next((i for i, tag in enumerate(one) if tag != other[i]), 0)
    start = max(0, min(first - _QUOTED_WORDS // 2, len(one) - _QUOTED_WORDS))
    return slice(start, start + _QUOTED_WORDS)
