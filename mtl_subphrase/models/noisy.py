"""Documents with typos, whose tags are still those of the clean text."""

from collections.abc import Sequence

import numpy as np

from mtl_subphrase.layers.losses import IGNORE
from mtl_subphrase.models.collator import Document
from mtl_subphrase.models.windows import DocumentEncoder
from mtl_subphrase.noise.aligned import Aligned


def with_typos(
    clean: Sequence[Document], typed: Sequence[Aligned], encoder: DocumentEncoder
) -> list[Document]:
    """Encode the `typed` texts, with the labels and tags of the documents that they came from."""
    is_tagged = "tags" in clean[0]
    noisy = encoder.encode([each.text for each in typed], offsets=is_tagged)
    for document, source, text in zip(noisy, clean, typed, strict=True):
        document["labels"] = source["labels"]
        if is_tagged:
            document["tags"] = carry_tags(source, document.pop("offsets"), text.origins)
    return list(noisy)


def carry_tags(clean: Document, offsets: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """Put each noisy token in the phrase that its middle character came from.

    The first token of a phrase gets its `B-` tag, which is odd, and the others the next one.
    """
    is_text = clean["offsets"][:, 0] >= 0
    ends = clean["offsets"][is_text, 1]
    # One more, for text past the clean document's last token.
    old = np.append(clean["tags"][is_text], [IGNORE])
    begins = (old > 0) & (old % 2 == 1)
    old_phrases = np.where(old > 0, begins.cumsum(), 0)

    tokens = np.flatnonzero(offsets[:, 0] >= 0)
    middles = (offsets[tokens].sum(1) - 1) // 2  # for an empty span, the space before it
    sources = np.full(len(offsets), len(ends))
    sources[tokens] = np.searchsorted(ends, origins.take(middles, mode="clip"), side="right")
    phrases = old_phrases[sources]
    continues = phrases == np.append(0, phrases[:-1])
    first_tags = old[sources] - ~begins[sources]
    return np.where(phrases > 0, first_tags + continues, old[sources]).astype(np.int16)
