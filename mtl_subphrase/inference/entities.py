"""From a tagger's logits to entities: the one rule that reports and predictions share."""

from collections.abc import Sequence

import numpy as np

from mtl_subphrase.data.tags import Span, spans_of
from mtl_subphrase.models.sentences import first_units


def find_spans(logits: np.ndarray, owners: np.ndarray, names: Sequence[str]) -> list[Span]:
    """Return a sentence's entities. A word has the best tag of its first unit.

    A word without a unit is in an entity if the words on both sides of it are in that entity.
    """
    firsts = first_units(owners)
    words = owners[firsts].tolist()
    spans = spans_of(names[tag] for tag in logits[firsts].argmax(-1).tolist())
    return [Span(label, words[start], words[end - 1] + 1) for label, start, end in spans]
