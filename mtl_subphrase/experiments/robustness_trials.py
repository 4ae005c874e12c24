"""The rows of a robustness study, and a model's point on its curve at each level of noise."""

import logging
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from datasets import Dataset

from mtl_subphrase.data.labels import labels_in
from mtl_subphrase.data.tags import spans_of, tags_of
from mtl_subphrase.errors import UserError
from mtl_subphrase.evaluation.entity_cases import around_first_difference
from mtl_subphrase.evaluation.intervals import over_rows, over_sentences
from mtl_subphrase.evaluation.metrics import class_scores, entity_scores
from mtl_subphrase.evaluation.mistakes import as_set
from mtl_subphrase.inference.classifier import Classifier
from mtl_subphrase.inference.tagger import Tagger
from mtl_subphrase.names import AVERAGES
from mtl_subphrase.noise.typos import Noise

logger = logging.getLogger(__name__)

_NUM_EXAMPLES, _QUOTED_CHARACTERS = 5, 400


class Trial:
    """Texts with classes. Rows with a `dropped` class are left out."""

    model_class: Any = Classifier
    score = staticmethod(class_scores)
    intervals = staticmethod(over_rows)

    def __init__(self, rows: Dataset, dropped: set[str]) -> None:
        pairs = zip(rows["text"][:], rows["label"][:], strict=True)
        kept = [(text, label) for text, label in pairs if dropped.isdisjoint(labels_in(label))]
        if not kept:
            raise UserError("--label_map leaves no rows.")
        if dropped:
            logger.info("Leaving out %d rows labelled %s.", len(rows) - len(kept), sorted(dropped))
        self.inputs: list[Any] = [text for text, _ in kept]
        self.targets: list[Any] = [label for _, label in kept]

    def curve(
        self, name: str, loading: dict[str, Any], matching: dict[str, str], noises: Sequence[Noise]
    ) -> Iterator[dict[str, Any]]:
        """The first of the `noises` is none. `matching` gives the model's name for each label."""
        model, clean = self.model_class.load(name, **loading), None
        true = [self._renamed(target, matching) for target in self.targets]
        for noise in noises:
            logger.info("Scoring %s at p=%g.", name, noise.p)
            noisy, predicted = self._answers(model, noise)
            clean = clean or predicted
            flipped = [i for i, own in enumerate(predicted) if self._differ(own, clean[i])]
            # Right answers that were lost, and short texts, in which the cause is easy to see.
            flipped.sort(key=lambda i: (self._differ(clean[i], true[i]), len(self.inputs[i])))
            scores = self.score(predicted, true)
            yield {
                "p": noise.p,
                **{average: scores[average] for average in AVERAGES},
                "intervals": self.intervals(predicted, true, noise.seed),
                "flipped": len(flipped) / len(true),
                "examples": [
                    self._example(self.inputs[i], noisy[i], true[i], clean[i], predicted[i])
                    for i in flipped[:_NUM_EXAMPLES]
                ],
            }

    def _renamed(self, target: Any, matching: dict[str, str]) -> Any:
        if isinstance(target, str):
            return matching.get(target, target)
        return sorted({matching.get(name, name) for name in target})

    def _answers(self, model: Any, noise: Noise) -> tuple[Any, Any]:
        noisy = noise.texts(self.inputs)
        return noisy, model.decoder.decide(model.run(noisy, progress=sys.stderr.isatty()).logits)[0]

    def _differ(self, one: Any, other: Any) -> bool:
        return as_set(one) != as_set(other)

    def _example(self, text: Any, noisy: Any, true: Any, before: Any, after: Any) -> dict[str, Any]:
        return {
            "text": text[:_QUOTED_CHARACTERS],
            "noisy_text": noisy[:_QUOTED_CHARACTERS],
            "label": true,
            "prediction": before,
            "noisy_prediction": after,
        }


class TaggingTrial(Trial):
    """Sentences with tags. Entities of a `dropped` type count neither in them nor in answers."""

    model_class = Tagger
    score = staticmethod(entity_scores)
    intervals = staticmethod(over_sentences)

    def __init__(self, rows: Dataset, dropped: set[str]) -> None:
        self.inputs, self.targets, self._dropped = rows["tokens"][:], rows["tags"][:], dropped

    def _renamed(self, target: Any, matching: dict[str, str]) -> Any:
        spans = (span for span in spans_of(target) if span.label not in self._dropped)
        return tags_of(
            (s._replace(label=matching.get(s.label, s.label)) for s in spans), len(target)
        )

    def _answers(self, model: Any, noise: Noise) -> tuple[Any, Any]:
        noisy = noise.tokens(self.inputs)
        return noisy, [
            self._renamed(own, {}) for own in model.tag(noisy, progress=sys.stderr.isatty())
        ]

    def _differ(self, one: Any, other: Any) -> bool:
        return one != other

    def _example(self, text: Any, noisy: Any, true: Any, before: Any, after: Any) -> dict[str, Any]:
        part = around_first_difference(before, after)

        def entities(words: list[str], tags: list[str]) -> list[str]:
            quoted = ((" ".join(words[part][a:b]), label) for label, a, b in spans_of(tags[part]))
            return [f"{own[:_QUOTED_CHARACTERS]} ({label})" for own, label in quoted]

        answers = entities(text, true), entities(text, before), entities(noisy, after)
        return super()._example(" ".join(text[part]), " ".join(noisy[part]), *answers)
