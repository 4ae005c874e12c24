"""Show how reading, tokenizing and mining grow with the rows of a CSV file.

python benchmarks/scaling.py --output scaling.json
"""

import argparse
import csv
import multiprocessing
import random
import resource
import tempfile
import time
from pathlib import Path

import torch

from mtl_subphrase import DEFAULT_ENCODER, DocumentEncoder, load_corpus, mine_lexicons
from mtl_subphrase.atomic import write_json
from mtl_subphrase.cli.tables import table
from mtl_subphrase.pretrained import load_tokenizer
from mtl_subphrase.training import hardware, provenance


def write_rows(path: Path, count: int) -> None:
    """Splice pairs of sample tickets, so that the texts are distinct and the classes uneven."""
    tickets, generator = load_corpus("tickets")["train"].to_list(), random.Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label"])
        for number in range(count):
            first, second = generator.choices(tickets, k=2)
            text = f"{first['text']} Order {number}. {second['text'][:20]}"
            writer.writerow([number, text, first["label"]])


def measure(path: Path) -> dict[str, float]:
    def peak_gib() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20

    tokenizer = load_tokenizer(DEFAULT_ENCODER)
    before, times = peak_gib(), [time.perf_counter()]
    train = load_corpus(path)["train"]
    times.append(time.perf_counter())
    documents = DocumentEncoder(tokenizer).encode(train["text"])
    times.append(time.perf_counter())
    mine_lexicons(train["text"], train["label"][:], tokenizer, [100])
    times.append(time.perf_counter())
    stages = ("read_seconds", "tokenize_seconds", "mine_seconds")
    return {
        "training_tokens": sum(len(document["input_ids"]) for document in documents),
        **{name: times[i + 1] - times[i] for i, name in enumerate(stages)},
        "added_gib": peak_gib() - before,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--output", type=Path)
    options = parser.parse_args()
    cases = []
    for count in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            write_rows(Path(folder, "rows.csv"), count)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                cases.append({"rows": count, **pool.apply(measure, [Path(folder, "rows.csv")])})
    if options.output:
        machine = hardware.describe(torch.device("cpu"))
        report = {"hardware": machine, "versions": provenance.versions(), "cases": cases}
        write_json(options.output, report)
    print(table(list(cases[0]), [list(case.values()) for case in cases]))


if __name__ == "__main__":
    main()
