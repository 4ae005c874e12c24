"""A trained tagger of named entities, ready for texts."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import softmax
from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from mtl_subphrase.data.cells import as_text, clean
from mtl_subphrase.data.corpus import class_names
from mtl_subphrase.data.origin import Origin, choose_rows
from mtl_subphrase.data.sources import Source
from mtl_subphrase.data.tags import OUTSIDE, parse_tag, tags_of
from mtl_subphrase.errors import UserError
from mtl_subphrase.inference.decoding import trained_settings
from mtl_subphrase.inference.entities import find_spans
from mtl_subphrase.inference.loading import is_tagger, load_runner, model_folder, window_of
from mtl_subphrase.inference.predictions import Runner, predict
from mtl_subphrase.models.composed_tagger import ComposedTagger, ComposedTaggerConfig
from mtl_subphrase.models.sentences import Sentence, SentenceEncoder, SpellingEncoder, first_units
from mtl_subphrase.models.transformer_tagger import TransformerTagger
from mtl_subphrase.noise.words import WORD_OR_SIGN
from mtl_subphrase.pretrained import load_config, load_tokenizer

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entity:
    """`text[start:end]` of the text that it is in. `score` is the mean over its words' tags."""

    text: str
    label: str
    start: int
    end: int
    score: float


def entity_types(config: PreTrainedConfig) -> list[str]:
    names = [str(name) for name in (config.id2label or {}).values()]
    if OUTSIDE not in names or any(re.fullmatch(r"LABEL_\d+", name) for name in names):
        raise UserError(
            f"This model's tags, such as {names[:5]}, are not O and entity tags like B-PER. If "
            "they only lack names, give them as id2label in its config.json."
        )
    return sorted({parse_tag(name)[1] for name in names if name != OUTSIDE})


class Tagger:
    """Reads every word of a text, and decodes as the model's report did."""

    def __init__(
        self,
        config: PreTrainedConfig,
        tokenizer: PreTrainedTokenizerBase,
        runner: Runner,
        *,
        batch_size: int = 64,
    ) -> None:
        self.types = entity_types(config)
        self.origin = Origin.from_dict(trained_settings(config)["data"])
        self.encoder: SpellingEncoder | SentenceEncoder = (
            SpellingEncoder(config.read_alphabet())
            if isinstance(config, ComposedTaggerConfig)
            else SentenceEncoder(tokenizer, window_of(config, tokenizer))
        )
        self._names = [str(name) for _, name in sorted((config.id2label or {}).items())]
        self._runner, self._batch_size = runner, batch_size

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str],
        *,
        precision: Literal["fp32", "bf16"] = "fp32",
        device: str | None = None,
        max_windows: int | None = None,
        batch_size: int = 64,
    ) -> Tagger:
        """Load a run's folder, a model's folder or a Hub id, with the options of a `Classifier`."""
        name = model_folder(model)
        config = load_config(name)
        if not is_tagger(config):
            raise UserError(f"{model} is not a tagger. train-ner trains those.")
        if max_windows:
            raise UserError("A tagger reads every word, so it takes no --max_windows.")
        kind = ComposedTagger if isinstance(config, ComposedTaggerConfig) else TransformerTagger
        runner = load_runner(kind, name, config, precision, device)
        return cls(config, load_tokenizer(name), runner, batch_size=batch_size)

    def predict(self, texts: str | Iterable[str | None]) -> list[list[Entity]]:
        """Return the entities of each raw text, in order."""
        given = [texts] if isinstance(texts, str) else list(texts)
        if hasattr(texts, "columns") or any(isinstance(x, list | tuple | dict) for x in given):
            raise UserError("predict takes texts, such as one column. For lists of words, use tag.")
        raw = list(map(as_text, given))
        places = [[word.span() for word in WORD_OR_SIGN.finditer(text)] for text in raw]
        sentences = [[clean(t[a:b]) for a, b in own] for t, own in zip(raw, places, strict=True)]
        glued = [[i > 0 and a == own[i - 1][1] for i, (a, _) in enumerate(own)] for own in places]
        rows = zip(raw, places, self._run(sentences, glued), strict=True)
        return [self._entities(text, own, *output) for text, own, output in rows]

    def _entities(
        self, text: str, places: list[tuple[int, int]], logits: np.ndarray, owners: np.ndarray
    ) -> list[Entity]:
        spans = find_spans(logits, owners, self._names)
        if not spans:
            return []
        firsts, scores = first_units(owners), np.full(len(places), np.nan)
        scores[owners[firsts]] = softmax(logits[firsts], axis=-1).max(-1)
        return [
            Entity(text[start:end], label, start, end, float(np.nanmean(scores[a:b])))
            for label, a, b in spans
            for start, end in [(places[a][0], places[b - 1][1])]
        ]

    def tag(self, sentences: Iterable[Sentence], *, progress: bool = False) -> list[list[str]]:
        """Return an IOB2 tag for each word of each sentence."""
        given = list(sentences)
        if any(isinstance(sentence, str) for sentence in given):
            raise UserError("tag takes lists of words. For texts, use predict.")
        outputs = self._run([list(map(clean, words)) for words in given], progress=progress)
        return [
            tags_of(find_spans(*output, self._names), len(words))
            for words, output in zip(given, outputs, strict=True)
        ]

    def _run(
        self,
        sentences: Sequence[Sentence],
        glued: Sequence[Sequence[bool]] | None = None,
        progress: bool = False,
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return the logits and the owners of each sentence's units."""
        if not sentences:
            return []
        documents = self.encoder.encode_words(sentences, glued)
        logits = predict(
            documents, self._runner, batch_size=self._batch_size, tagging=True, progress=progress
        ).tags
        if not np.isfinite(np.concatenate(logits)).all():
            raise UserError("The model's output is not finite: its weights are damaged.")
        return [(own, document["owners"]) for own, document in zip(logits, documents, strict=True)]

    def evaluate(
        self, dataset: Source, *, split: str | None = None, progress: bool = False, **options: Any
    ) -> dict[str, Any]:
        """Score tagged data by whole entities. The rows are chosen as a `Classifier` does."""
        from mtl_subphrase.evaluation.metrics import entity_scores  # slow to import

        split, rows = choose_rows(dataset, [self.origin], split, tagged=True, **options)
        self._check_types(class_names(rows))
        predicted = self.tag(rows["tokens"][:], progress=progress)
        return {"split": split, "rows": len(rows), **entity_scores(predicted, rows["tags"][:])}

    def _check_types(self, found: list[str]) -> None:
        unknown = sorted(set(found) - set(self.types))
        if found and unknown == found:
            raise UserError(
                f"None of the data's entity types, such as {found[:10]}, is one of the model's, "
                f"{self.types[:10]}. Rename them, or pair them with robustness --label_map."
            )
        if unknown:
            logger.warning("The model lacks the types %s, which count as errors.", unknown[:20])
        if unused := sorted(set(self.types) - set(found)):
            logger.warning("These rows have no %s, so any found count as errors.", unused[:20])
