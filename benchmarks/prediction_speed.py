"""Time prediction against the stock pipeline. docs/performance.md explains the method.

python benchmarks/prediction_speed.py runs/r52-roberta-base-n100-seed42 --output prediction.json
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from training_speed import KEEP_MEMORY
from transformers import AutoTokenizer, pipeline

from mtl_subphrase import Classifier, export_onnx, load_corpus
from mtl_subphrase.atomic import write_json
from mtl_subphrase.cli.tables import table
from mtl_subphrase.inference.loading import model_folder
from mtl_subphrase.training import hardware, provenance

OURS = ["ours/fp32", "ours/bf16", "ours/onnx", "ours/int8"]
# precision, attention, batch size, and whether it has the allocator settings of our commands
STOCK = [
    "pipeline/fp32/sdpa/8/malloc",
    "pipeline/bf16/sdpa/16/plain",
    *(f"pipeline/bf16/sdpa/{size}/malloc" for size in (8, 16)),
    *(f"pipeline/bf16/eager/{size}/malloc" for size in (8, 16)),
]


def load(arm: str, options: argparse.Namespace) -> Callable[[list[str]], list[Any]]:
    owner, precision, *settings = arm.split("/")
    if owner == "ours":
        hardware.keep_freed_memory()
        if precision in ("onnx", "int8"):
            classifier = Classifier.load(options.exports / precision)
        else:
            classifier = Classifier.load(options.model, precision=precision, device=options.device)
        return lambda texts: [prediction.label for prediction in classifier.predict(texts)]
    stock = pipeline(
        "text-classification",
        model_folder(options.model),
        dtype=torch.bfloat16 if precision == "bf16" else torch.float32,
        device=options.device,
        model_kwargs={"attn_implementation": settings[0]},
        truncation=True,
        batch_size=int(settings[1]),
    )
    return lambda texts: [row["label"] for row in stock(texts)]


def measure(arm: str, options: argparse.Namespace) -> dict[str, float]:
    """Run in a process of its own. Sorting by tokens is free to the pipeline."""
    texts = load_corpus(options.dataset, max_eval_samples=options.rows)["test"]["text"][:]
    tokenizer = AutoTokenizer.from_pretrained(model_folder(options.model))
    lengths = {text: len(tokenizer(text, truncation=True)["input_ids"]) for text in texts}
    ordered = sorted(texts, key=lengths.__getitem__)
    predict = load(arm, options)
    predict(ordered[-16:])
    start = time.perf_counter()
    predict(texts if arm in OURS else ordered)
    seconds, latencies = time.perf_counter() - start, []
    for _ in range(20):
        start = time.perf_counter()
        predict([ordered[len(ordered) // 2]])
        latencies.append(time.perf_counter() - start)
    return {
        "tokens_per_second": sum(lengths[text] for text in texts) / seconds,
        "latency_seconds": statistics.median(latencies),
        "latency_tokens": lengths[ordered[len(ordered) // 2]],
    }


def run_arms(options: argparse.Namespace, exports: Path) -> dict[str, list[dict[str, float]]]:
    """Later rounds keep ours, and the fastest pipeline at each precision."""
    runs: dict[str, list[dict[str, float]]] = {arm: [] for arm in [*OURS, *STOCK]}
    arms = list(runs)
    for _ in range(options.repeats):
        for arm in arms:
            command = [sys.executable, *sys.argv, "--arm", arm, "--exports", str(exports)]
            environment = os.environ | (KEEP_MEMORY if arm.endswith("malloc") else {})
            runs[arm].append(json.loads(subprocess.check_output(command, env=environment)))
            print(arm, runs[arm][-1], file=sys.stderr)
        # Side by side, since a machine's speed drifts.
        arms = ["ours/bf16", fastest(runs, "bf16"), "ours/int8"]
        arms += ["ours/fp32", fastest(runs, "fp32"), "ours/onnx"]
    return runs


def fastest(runs: dict[str, list[dict[str, float]]], precision: str) -> str:
    stock = (arm for arm in STOCK if f"/{precision}/" in arm)
    return max(stock, key=lambda arm: runs[arm][0]["tokens_per_second"])


def accuracies(options: argparse.Namespace, exports: Path) -> dict[str, float]:
    test = load_corpus(options.dataset)["test"]
    found = {}
    for arm in ("ours/fp32", "ours/bf16", "ours/int8"):
        predicted = load(arm, argparse.Namespace(**vars(options) | {"exports": exports}))(
            test["text"][:]
        )
        found[arm] = statistics.mean(p == t for p, t in zip(predicted, test["label"], strict=True))
    return found


def summary(report: dict[str, Any]) -> str:
    runs, rows = report["runs"], []
    for arm, own in runs.items():
        ratios = [
            statistics.median(
                a["tokens_per_second"] / b["tokens_per_second"]
                for a, b in zip(own, runs[fastest(runs, precision)], strict=False)
            )
            for precision in ("fp32", "bf16")
        ]
        rate, latency = (
            statistics.median(run[key] for run in own)
            for key in ("tokens_per_second", "latency_seconds")
        )
        accuracy = f"{report['accuracy'][arm]:.4f}" if arm in report["accuracy"] else "-"
        rows.append([arm, round(rate), *ratios, round(1000 * latency), accuracy])
    header = ["arm", "tokens/s", "to best fp32", "to best bf16", "one text, ms", "accuracy"]
    return table(header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("model", help="a trained model")
    add("--dataset", default="r52")
    add("--rows", type=int, default=200, help="test texts to time; accuracy takes them all")
    add("--repeats", type=int, default=5)
    add("--device", default="cpu")
    add("--output", type=Path, help="a JSON file for every measurement")
    add("--arm", help=argparse.SUPPRESS)
    add("--exports", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.arm:
        print(json.dumps(measure(options.arm, options)))
        return
    with tempfile.TemporaryDirectory() as folder:
        for name in ("onnx", "int8"):
            export_onnx(options.model, Path(folder, name), int8=name == "int8", max_eval_samples=1)
        report = {
            "options": {name: getattr(options, name) for name in ("dataset", "rows", "device")},
            "hardware": hardware.describe(torch.device(options.device)),
            "versions": provenance.versions(),
            "runs": run_arms(options, Path(folder)),
            "accuracy": accuracies(options, Path(folder)),
        }
    if options.output:
        write_json(options.output, report)
    print(summary(report))


if __name__ == "__main__":
    main()
