"""From a preset and its training texts to a composed model."""

from collections.abc import Sequence
from dataclasses import asdict

from mtl_subphrase.models.alphabet import Alphabet, common_characters, count_characters
from mtl_subphrase.models.composed import ComposedConfig, ComposedModel
from mtl_subphrase.models.presets import PRESETS
from mtl_subphrase.models.vectors.embedder import Pretrained


def config_for(
    name: str,
    texts: Sequence[str],
    vectors: Pretrained | None = None,
    max_length: int | None = None,
) -> ComposedConfig:
    preset, counts = PRESETS[name], count_characters(texts)
    limit = {
        "max_words" if preset.has_words else "max_word_length": max_length or preset.max_length
    }
    known = count_characters([vectors.known_text] if vectors else [])
    embedders = [vectors.part] if vectors else []
    if preset.embedder:
        embedders.append({**preset.embedder, "characters": common_characters(counts)})
    return ComposedConfig(
        preset=name,
        alphabet=asdict(Alphabet.of([*counts, *known], has_words=preset.has_words, **limit)),
        embedders=embedders,
        scales=[vectors.scale()] if vectors else [],
        context=preset.context,
        pooler={"type": preset.pooler},
    )


def compose(config: ComposedConfig, vectors: Pretrained | None = None) -> ComposedModel:
    """Return a new model around the `vectors`, which it shares and does not copy."""
    model = ComposedModel(config)
    if vectors:
        (frozen,) = model.frozen_parts()
        frozen.load_state_dict(vectors.weights, assign=True)
    return model
