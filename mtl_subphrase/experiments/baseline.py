"""TF-IDF with a linear SVM, to show whether a run's network earned its cost."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from mtl_subphrase.experiments.classes import Classes, Merit
from mtl_subphrase.models.linear import MOST_WEIGHTS, fit_svm
from mtl_subphrase.noise.protocols import Conditions
from mtl_subphrase.noise.words import WORD_OR_SIGN

_LONGEST_NGRAMS, _COSTS = (1, 2), (0.3, 1.0, 3.0)
_MOST_FEATURES = 100_000
_MOST_WORK = 20_000_000  # training rows times classes


def linear_baseline(conditions: Conditions, classes: Classes, merit: Merit) -> dict[str, Any]:
    """Return its entry in `results.json`. It reads whole texts, with the first epoch's typos."""
    start = time.perf_counter()
    rows = _rows_to_fit(classes)
    held_out = {
        split: conditions.texts(split, range(len(conditions.corpus[split])))
        for split in ("validation", "test")
    }
    fits = _fits(conditions.texts("train", rows), rows, held_out["validation"], classes)
    settings, logits, logits_of = max(fits, key=lambda fit: merit(classes.validate(fit[1])))
    decoder = classes.decoder_for(logits)
    return {
        **settings,
        "rows": len(rows),
        "validation": classes.averages("validation", logits, decoder),
        "test": classes.averages("test", logits_of(held_out["test"]), decoder),
        "seconds": time.perf_counter() - start,
    }


def _fits(
    texts: list[str], rows: list[int], validation: list[str], classes: Classes
) -> Iterator[tuple[dict[str, float], np.ndarray, Callable[[list[str]], np.ndarray]]]:
    """Yield each choice of settings, with its scores on validation and a way to score more."""
    for longest in _LONGEST_NGRAMS:
        tfidf = TfidfVectorizer(
            # Typos can leave every text empty, and there must be a feature.
            tokenizer=lambda text: WORD_OR_SIGN.findall(text) or [""],
            token_pattern=None,
            ngram_range=(1, longest),
            sublinear_tf=True,
            max_features=min(_MOST_FEATURES, MOST_WEIGHTS // len(classes.names)),
        )
        features, held_out = tfidf.fit_transform(texts), tfidf.transform(validation)
        for cost in _COSTS:
            weights, bias = fit_svm(features, classes.targets("train")[rows], cost)

            def score(texts: list[str], fit: Any = (tfidf, weights, bias)) -> np.ndarray:
                return fit[0].transform(texts) @ fit[1] + fit[2]

            yield {"longest_ngram": longest, "cost": cost}, held_out @ weights + bias, score


def _rows_to_fit(classes: Classes) -> list[int]:
    """Return all rows or, of very large data, a sample that has every class."""
    targets = classes.targets("train")
    drawn = np.random.default_rng(0).permutation(len(targets))[: _MOST_WORK // len(classes.names)]
    firsts = targets.argmax(0) if targets.ndim == 2 else np.unique(targets, return_index=True)[1]
    return np.union1d(drawn, firsts).tolist()
