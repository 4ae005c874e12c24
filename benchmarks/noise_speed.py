"""Characters a second of our noise beside nlpaug's, and its share of a training step.

    pip install nlpaug
    python benchmarks/noise_speed.py --output benchmarks/results/noise.json

nlpaug makes one kind of edit a pass, so each kind is compared alone, and the papers' insertion and
deletion against two passes. Its probability is set, by bisection, to give our measured edit rate.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from nlpaug.augmenter.char import RandomCharAug
from rapidfuzz.distance import OSA

from mtl_subphrase import Noise, load_corpus, train
from mtl_subphrase.experiments import multitask_task
from mtl_subphrase.noise.protocols import Conditions

P, ROUNDS, BATCH = 0.1, 3, 16
ROWS = {"airline": 2000, "imdb": 200}
ACTIONS = {"replace": ["substitute"], "insert delete": ["insert", "delete"]}

Noiser = Callable[[list[str]], list[str]]


def edit_rate(noiser: Noiser, texts: list[str]) -> float:
    # Without spaces, which nlpaug also moves when it joins its tokens again.
    old, new = (["".join(text.split()) for text in own] for own in (texts, noiser(texts)))
    return sum(map(OSA.distance, old, new, strict=True)) / sum(map(len, old))


def nlpaug_at(share: float, actions: list[str]) -> Noiser:
    limits = {"aug_char_max": None, "aug_word_max": None, "min_char": 2}
    passes = [RandomCharAug(action=a, aug_char_p=0.2, aug_word_p=share, **limits) for a in actions]

    def noiser(texts: list[str]) -> list[str]:
        for augmenter in passes:
            texts = augmenter.augment(texts)
        return texts

    return noiser


def nlpaug_like(rate: float, actions: list[str], texts: list[str]) -> Noiser:
    low, high = 0.0, 1.0
    for _ in range(6):
        share = (low + high) / 2
        is_below = edit_rate(nlpaug_at(share, actions), texts) < rate
        low, high = (share, high) if is_below else (low, share)
    return nlpaug_at((low + high) / 2, actions)


def compare(texts: list[str], operations: str) -> dict[str, Any]:
    noise, some = Noise(P, operations.split()), texts[: len(texts) // 10]
    arms: dict[str, Noiser] = {
        "nlpaug": nlpaug_like(edit_rate(noise.texts, some), ACTIONS[operations], some),
        "all at once": noise.texts,
        f"{BATCH} a call": lambda own: [
            text for i in range(0, len(own), BATCH) for text in noise.texts(own[i : i + BATCH])
        ],
        "one a call": lambda own: list(map(noise, own)),
    }
    seconds: dict[str, list[float]] = {name: [] for name in arms}
    for _ in range(ROUNDS):
        for name, noiser in arms.items():
            start = time.perf_counter()
            noiser(texts)
            seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(own) for name, own in seconds.items()}
    return {
        "edit_rate": {name: edit_rate(arms[name], texts) for name in ("nlpaug", "all at once")},
        "characters_per_second": {k: sum(map(len, texts)) / v for k, v in medians.items()},
        "times_nlpaug": {name: medians["nlpaug"] / own for name, own in medians.items()},
    }


def shares_of_a_step(dataset: str) -> dict[str, float]:
    """Time the two halves of drawing a batch, inside a real `--robust` run of MiniLM."""
    spent = {"noise": 0.0, "restoring, tokenizing and tags": 0.0}

    def timed(name: str, function: Any) -> Any:
        def wrapper(*args: Any) -> Any:
            start = time.perf_counter()
            result = function(*args)
            spent[name] += time.perf_counter() - start
            return result

        return wrapper

    noise, rest = spent
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(Conditions, "typed", timed(noise, Conditions.typed)),
        mock.patch.object(multitask_task, "with_typos", timed(rest, multitask_task.with_typos)),
    ):
        run = train(
            dataset,
            model_name_or_path="sentence-transformers/all-MiniLM-L6-v2",
            robust=True,
            max_steps=32,  # as many documents as are drawn at once
            max_train_samples=2000,
            max_eval_samples=8,
            output_dir=folder,
            disable_tqdm=True,
        )
    in_steps = run.results["train"]["history"][-1]["step_seconds"]
    return {name: seconds / in_steps for name, seconds in spent.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()
    results = {}
    for dataset, rows in ROWS.items():
        texts = load_corpus(dataset, max_train_samples=rows)["train"]["text"][:]
        results[dataset] = {operations: compare(texts, operations) for operations in ACTIONS}
        results[dataset]["share_of_a_step"] = shares_of_a_step(dataset)
    options.output.write_text(json.dumps(results, indent=2) + "\n")
    print(json.dumps(results, indent=2))
