"""The CRF's loss and decoding, beside pytorch-crf's, on the sentence lengths of real corpora.

    pip install pytorch-crf
    python benchmarks/crf_speed.py --output benchmarks/results/crf_speed.json

pytorch-crf gets padded batches with their masks, made beforehand. Both get the same random
emissions, and the same bans on tags that are not IOB2, and must give the same answers.
"""

import argparse
import json
import logging
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF

from mtl_subphrase import load_corpus
from mtl_subphrase.data.corpus import class_names
from mtl_subphrase.data.tags import tag_names
from mtl_subphrase.layers.crf import Crf
from mtl_subphrase.layers.words import Words
from mtl_subphrase.training import hardware

SENTENCES = 1024
CASES = [("conll2003", 1), ("conll2003", 32), ("conll2003", 256), ("europeana_fr", 32)]


def seconds(work: Callable[[Any], Any], batches: list[Any]) -> float:
    start = time.perf_counter()
    for batch in batches:
        work(batch)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def compare(dataset: str, size: int, rounds: int, device: torch.device) -> dict[str, Any]:
    rows = load_corpus(dataset, max_train_samples=SENTENCES)["train"].shuffle(seed=0)
    names = tag_names(class_names(rows))
    torch.manual_seed(0)
    ours, theirs = Crf(len(names)).to(device), CRF(len(names)).to(device)
    bans = torch.from_numpy(ours._bans).float().clamp(min=-1e4).to(device)
    theirs.load_state_dict(
        {"transitions": bans, "start_transitions": bans[0], "end_transitions": ours.ends}
    )
    packed, padded = [], []
    for batch in rows.iter(size):
        tags = [torch.tensor(list(map(names.index, own)), device=device) for own in batch["tags"]]
        scores = [torch.randn(len(own), len(names), device=device) for own in tags]
        mask = pad_sequence([own >= 0 for own in tags])
        packed.append(
            (torch.cat(scores).requires_grad_(), torch.cat(tags), Words.of(batch["tokens"]))
        )
        padded.append((pad_sequence(scores).requires_grad_(), pad_sequence(tags), mask))

    def our_path(batch: Any) -> list[int]:
        return ours.max_marginals(batch[0], batch[2]).argmax(1).tolist()

    @torch.no_grad()
    def their_path(batch: Any) -> list[int]:
        return [tag for path in theirs.decode(batch[0], batch[2]) for tag in path]

    torch.testing.assert_close(ours(*packed[0]), -theirs(*padded[0]), rtol=1e-4, atol=1e-4)
    assert our_path(packed[0]) == their_path(padded[0])
    tasks = {
        "loss and gradient": (lambda b: ours(*b).backward(), lambda b: theirs(*b).backward()),
        "decoding": (our_path, their_path),
    }
    results = {}
    for task, (own, other) in tasks.items():
        pairs = [(seconds(own, packed), seconds(other, padded)) for _ in range(rounds)]
        results[task] = {
            "sentences_per_second": statistics.median(SENTENCES / a for a, _ in pairs),
            "ratio": statistics.median(b / a for a, b in pairs),
        }
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    logging.getLogger("mtl_subphrase").setLevel(logging.ERROR)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    results: dict[str, Any] = {
        f"{dataset}, batch {size}": compare(dataset, size, options.rounds, device)
        for dataset, size in CASES
    }
    results["hardware"] = hardware.describe(device)
    options.output.write_text(json.dumps(results, indent=2) + "\n")
    print(json.dumps(results, indent=2))
