"""Documents a second of two presets, beside plain PyTorch versions padded to fixed lengths.

    python benchmarks/preset_speed.py --output benchmarks/results/presets_speed.json

Ours is a real run under `noisy-both`, with the Trainer and the whole input pipeline. The plain
version is a bare loop over ready tensors, in the faster of float32 and bfloat16.
"""

import argparse
import json
import logging
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn

from mtl_subphrase import load_corpus, train
from mtl_subphrase.experiments.noisy_task import NoisyCandidate
from mtl_subphrase.models.collator import WordCollator
from mtl_subphrase.training import hardware

BATCH, ALPHABET, WORD_LENGTH = 32, 70, 16
CHARACTERS = {"airline": 170, "imdb": 512}
WORDS = {"airline": 40, "imdb": 256}
STEPS = {"charcnn": 320, "charcnn-wordrnn": 64}


class PlainCharCnn(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(ALPHABET, 64)
        self.convolution = nn.Conv1d(64, 256, 15, stride=2, padding=7)
        self.pool = nn.MaxPool1d(64, 32, ceil_mode=True)
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(256, classes))

    def forward(self, characters: Tensor) -> Tensor:
        features = self.convolution(self.embedding(characters).transpose(1, 2))
        return self.head(self.pool(features).amax(2).relu())


class PlainWordRnn(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(ALPHABET, 64)
        self.convolution = nn.Conv1d(64, 256, 5, padding=2)
        self.gru = nn.GRU(256, 128, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(128, classes))

    def forward(self, characters: Tensor) -> Tensor:
        features = self.convolution(self.embedding(characters.flatten(0, 1)).transpose(1, 2))
        words = features.max(2).values.relu().unflatten(0, characters.shape[:2])
        return self.head(self.gru(words)[0][:, -1])


def plain(preset: str, dataset: str, *, bf16: bool) -> float:
    """Its speed does not depend on the characters, so they are random."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    is_flat = preset == "charcnn"
    model = (PlainCharCnn if is_flat else PlainWordRnn)(3).to(device)
    shape = (CHARACTERS[dataset],) if is_flat else (WORDS[dataset], WORD_LENGTH)
    characters = torch.randint(ALPHABET, (BATCH, *shape), device=device)
    labels = torch.randint(3, (BATCH,), device=device)
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, fused=True)

    def step() -> float:
        start = time.perf_counter()
        with torch.autocast(device, torch.bfloat16, enabled=bf16):
            loss = nn.functional.cross_entropy(model(characters), labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()
        return time.perf_counter() - start

    times = [step() for _ in range(2 + STEPS[preset] // 10)]
    return BATCH / statistics.mean(times[2:])


def ours(preset: str, dataset: str, corpus: Any) -> tuple[float, float]:
    """Return documents a second, and the input pipeline's share of the time."""
    spent = {"seconds": 0.0}

    def timed(function: Any, is_training: Any) -> Any:
        def wrapper(*args: Any) -> Any:
            start = time.perf_counter()
            result = function(*args)
            spent["seconds"] += (time.perf_counter() - start) * is_training(*args)
            return result

        return wrapper

    draw = timed(NoisyCandidate._encode, lambda _, split, *rest: split == "train")
    collate = timed(WordCollator.__call__, lambda self, _: self.model.training)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(NoisyCandidate, "_encode", draw),
        mock.patch.object(WordCollator, "__call__", collate),
    ):
        settings = {"protocol": "noisy-both", "noise": 0.1, "speller": str, "disable_tqdm": True}
        run = train(corpus, preset=preset, max_steps=STEPS[preset], output_dir=folder, **settings)
    seconds = run.results["train"]["history"][-1]["step_seconds"]
    return BATCH * STEPS[preset] / seconds, spent["seconds"] / seconds


def compare(preset: str, dataset: str, rounds: int) -> dict[str, float]:
    corpus = load_corpus(dataset, max_train_samples=BATCH * STEPS[preset], max_eval_samples=8)
    rows = []
    for _ in range(rounds):
        speed, share = ours(preset, dataset, corpus)
        theirs = max(plain(preset, dataset, bf16=bf16) for bf16 in (False, True))
        rows.append({"ours": speed, "plain": theirs, "ratio": speed / theirs, "input": share})
    return {name: statistics.median(row[name] for row in rows) for name in rows[0]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--presets", nargs="+", choices=list(STEPS), default=list(STEPS))
    options = parser.parse_args()
    logging.getLogger("mtl_subphrase").setLevel(logging.ERROR)
    results: dict[str, Any] = {
        f"{preset} on {dataset}": compare(preset, dataset, options.rounds)
        for preset in options.presets
        for dataset in CHARACTERS
    }
    results["hardware"] = hardware.describe(
        torch.device("cuda" if torch.cuda.is_available() else "cpu")
    )
    options.output.write_text(json.dumps(results, indent=2) + "\n")
    print(json.dumps(results, indent=2))
