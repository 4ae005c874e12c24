"""TF-IDF with a linear SVM, to show whether a run's network earned its cost."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from mtl_subphrase.experiments.classes import Classes, Merit
from mtl_subphrase.models.linear import MOST_WEIGHTS, fit_svm
from mtl_subphrase.noise.protocols import Conditions
from mtl_subphrase.noise.words import WORD_OR_SIGN

_LONGEST_NGRAMS, _COSTS = (1, 2), (0.3, 1.0, 3.0)
_MOST_FEATURES = 100_000
_MOST_ROWS_TO_TUNE_ON = 12_000
_MOST_WORK = 20_000_000  # training rows times classes


def linear_baseline(conditions: Conditions, classes: Classes, merit: Merit) -> dict[str, Any]:
    """Return its entry in `results.json`. It reads whole texts, with the first epoch's typos."""
    start = time.perf_counter()
    rows = _sample(classes, _MOST_WORK // len(classes.names))
    held_out = {
        split: conditions.texts(split, range(len(conditions.corpus[split])))
        for split in ("validation", "test")
    }

    def best(rows: list[int], ngrams: Sequence[int], costs: Sequence[float]) -> Any:
        texts, targets = conditions.texts("train", rows), classes.targets("train")[rows]
        features = min(_MOST_FEATURES, MOST_WEIGHTS // len(classes.names))
        fits = _fits(texts, targets, held_out["validation"], features, ngrams, costs)
        return max(fits, key=lambda fit: merit(classes.validate(fit[1])))

    tuning = min(rows, _sample(classes, _MOST_ROWS_TO_TUNE_ON), key=len)
    settings, logits, logits_of = best(tuning, _LONGEST_NGRAMS, _COSTS)
    if len(tuning) < len(rows):
        _, logits, logits_of = best(rows, [settings["longest_ngram"]], [settings["cost"]])
    decoder = classes.decoder_for(logits)
    return {
        **settings,
        "rows": len(rows),
        "validation": classes.averages("validation", logits, decoder),
        "test": classes.averages("test", logits_of(held_out["test"]), decoder),
        "seconds": time.perf_counter() - start,
    }


def _fits(
    texts: list[str],
    targets: np.ndarray,
    validation: list[str],
    most_features: int,
    ngrams: Sequence[int],
    costs: Sequence[float],
) -> Iterator[tuple[dict[str, float], np.ndarray, Callable[[list[str]], np.ndarray]]]:
    """Yield each choice of settings, with its scores on validation and a way to score more."""
    for longest in ngrams:
        tfidf = TfidfVectorizer(
            # Typos can leave every text empty, and there must be a feature.
            tokenizer=lambda text: WORD_OR_SIGN.findall(text) or [""],
            token_pattern=None,
            ngram_range=(1, longest),
            sublinear_tf=True,
            max_features=most_features,
        )
        features, held_out = tfidf.fit_transform(texts), tfidf.transform(validation)
        for cost in costs:
            weights, bias = fit_svm(features, targets, cost)

            def score(texts: list[str], fit: Any = (tfidf, weights, bias)) -> np.ndarray:
                return fit[0].transform(texts) @ fit[1] + fit[2]

            yield {"longest_ngram": longest, "cost": cost}, held_out @ weights + bias, score


def _sample(classes: Classes, size: int) -> list[int]:
    """Return about that many training rows, or all, with every class among them."""
    targets = classes.targets("train")
    drawn = np.random.default_rng(0).permutation(len(targets))[:size]
    firsts = targets.argmax(0) if targets.ndim == 2 else np.unique(targets, return_index=True)[1]
    return np.union1d(drawn, firsts).tolist()
