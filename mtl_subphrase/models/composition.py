"""From a preset and its training texts to a composed model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from torch import Tensor

from mtl_subphrase.layers.word_table import table_form
from mtl_subphrase.layers.word_vectors import vocabulary_of
from mtl_subphrase.models.alphabet import Alphabet, common_characters, count_characters
from mtl_subphrase.models.composed import ComposedConfig, ComposedModel, PartsConfig
from mtl_subphrase.models.composed_tagger import ComposedTagger, ComposedTaggerConfig
from mtl_subphrase.models.vectors.embedder import Pretrained
from mtl_subphrase.settings.presets import PRESETS, TAGGER_PRESETS, Preset

_ALL_WORDS = 2**31 - 1
_MOST_TABLE_WORDS = 100_000


def config_for(
    name: str,
    texts: Sequence[str],
    vectors: Pretrained | None = None,
    max_length: int | None = None,
) -> ComposedConfig:
    preset = PRESETS[name]
    limit: dict[str, Any] = {
        "max_words" if preset.has_words else "max_word_length": max_length or preset.max_length
    }
    parts = _parts(preset, texts, vectors, has_words=preset.has_words, **limit)
    return ComposedConfig(preset=name, pooler={"type": preset.pooler}, **parts)


def tagger_config_for(
    name: str, texts: Sequence[str], vectors: Pretrained | None = None
) -> tuple[ComposedTaggerConfig, Tensor | None]:
    """Return the config and, if it has a table of words, the `vocabulary` for `compose`."""
    preset = TAGGER_PRESETS[name]
    parts = _parts(preset, texts, vectors, cased=True, max_words=_ALL_WORDS, lone_symbols=True)
    config = ComposedTaggerConfig(preset=name, **parts)
    if not preset.table:
        return config, None
    alphabet = config.read_alphabet()
    spelt = alphabet.spell([document["input_ids"] for document in alphabet.encode(texts)])
    counts = Counter(table_form(word) for words in spelt for word in words)
    common = dict(counts.most_common(_MOST_TABLE_WORDS))
    vocabulary = vocabulary_of(common)
    sizes = {"num_words": len(common), "num_rare": sum(n == 1 for n in common.values())}
    config.embedders.insert(0, {**preset.table, **sizes, "vocabulary_bytes": len(vocabulary)})
    return config, vocabulary


def _parts(
    preset: Preset,
    texts: Sequence[str],
    vectors: Pretrained | None,
    *,
    cased: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    counts = count_characters(texts)
    known = count_characters([vectors.known_text] if vectors else [])
    embedders = [vectors.part] if vectors else []
    if preset.embedder:
        embedders.append({**preset.embedder, "characters": common_characters(counts, cased=cased)})
    return {
        "alphabet": asdict(Alphabet.of([*counts, *known], **reading)),
        "embedders": embedders,
        "scales": [vectors.scale()] if vectors else [],
        "context": preset.context,
    }


def compose(
    config: PartsConfig, vectors: Pretrained | None = None, vocabulary: Tensor | None = None
) -> Any:
    """Return a new model around the `vectors`, which it shares and does not copy."""
    model = (ComposedTagger if isinstance(config, ComposedTaggerConfig) else ComposedModel)(config)
    if vectors:
        (frozen,) = model.frozen_parts()
        frozen.load_state_dict(vectors.weights, assign=True)
    if vocabulary is not None:
        model.embedders[0].vocabulary.copy_(vocabulary)
    return model
