"""Time the recipe against the stock Trainer. docs/performance.md explains the method.

python benchmarks/training_speed.py --output speed.json
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch
from datasets import Dataset, disable_progress_bars
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.trainer_pt_utils import get_length_grouped_indices

from mtl_subphrase import DEFAULT_ENCODER, load_corpus
from mtl_subphrase.atomic import read_json, write_json
from mtl_subphrase.cli.tables import table
from mtl_subphrase.training import hardware, provenance

ROOT = Path(__file__).resolve().parents[1]
MAX_LENGTH = 256
# What the recipe sets for itself with mallopt.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}


@dataclass(frozen=True)
class Arm:
    flags: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)


EAGER = ("--attention", "eager")
STOCK_ARMS = {
    "example": Arm(("--pad_to_max_length",)),
    "tuned": Arm(),
    "tuned+malloc": Arm((), KEEP_MEMORY),
    "tuned+malloc+eager": Arm(EAGER, KEEP_MEMORY),
    "tuned+malloc+eager+compile": Arm((*EAGER, "--torch_compile"), KEEP_MEMORY),
}


@dataclass
class Workload:
    """One model and one sample of a corpus, saved in `folder`."""

    model: str
    folder: Path
    lengths: np.ndarray  # (steps, batch size)
    options: argparse.Namespace

    def flags(self, steps: int, output: Path) -> list[str]:
        return [
            *("--model_name_or_path", self.model, "--max_length", str(MAX_LENGTH)),
            *("--per_device_train_batch_size", str(self.options.batch_size)),
            *("--max_steps", str(steps), "--output_dir", str(output)),
            *("--bf16", str(self.options.precision == "bf16")),
            *("--use_cpu", str(self.options.device == "cpu")),
            *("--optim", "adamw_torch_fused", "--learning_rate", "2e-5"),
            *("--train_sampling_strategy", "sequential", "--save_strategy", "no"),
        ]


def prepare(model: str, dataset: str, folder: Path, options: argparse.Namespace) -> Workload:
    """Draw batches evenly from those that length grouping makes of the whole training set.

    Grouping a small sample would pad far more than a real run does, and slow the stock arms.
    """
    train = load_corpus(dataset)["train"]
    tokenizer = AutoTokenizer.from_pretrained(model)
    ids = tokenizer(list(train["text"]), truncation=True, max_length=MAX_LENGTH)["input_ids"]
    lengths, size = np.array([len(row) for row in ids]), options.batch_size
    generator = torch.Generator().manual_seed(0)
    order = np.array(get_length_grouped_indices(lengths.tolist(), size, generator=generator))

    def longest_first(batches: np.ndarray) -> np.ndarray:
        # So that memory reaches its peak within the untimed steps.
        return batches[np.argsort(-lengths[batches].sum(1))]

    batches = longest_first(order[: len(order) // size * size].reshape(-1, size))
    config = AutoConfig.from_pretrained(model)
    wanted = options.teraflop * 1e12 / (flop_per_token(config, lengths) * lengths.mean() * size)
    steps = min(len(batches), max(options.untimed_steps + 1, round(wanted)))
    batches = batches[((np.arange(steps) + 0.5) * len(batches) / steps).astype(int)]

    shuffled = np.random.default_rng(0).permutation(batches.ravel()).reshape(batches.shape)
    # The sample twice, for the untimed steps. The rest of the corpus follows untrained, so that
    # the classes, vocabulary and phrases are the real ones.
    rest = np.setdiff1d(np.arange(len(train)), batches)
    (folder / "shuffled").mkdir(parents=True)
    for name, rows in {
        "grouped": np.r_[batches.ravel(), batches.ravel(), rest],
        "shuffled/train": np.r_[np.tile(longest_first(shuffled).ravel(), 2), rest],
        "shuffled/validation": batches[0, :1],
        "shuffled/test": batches[0, :1],
    }.items():
        Dataset.from_dict(train[rows]).to_parquet(folder / f"{name}.parquet")
    if options.random_weights:
        model = str(folder / "model")
        AutoModel.from_config(config).save_pretrained(model)
        tokenizer.save_pretrained(model)
    return Workload(model, folder, lengths[batches], options)


def flop_per_token(config: Any, lengths: np.ndarray) -> float:
    """Count the matrix products of a BERT-shaped encoder, forward and backward."""
    width = config.hidden_size
    linear = 4 * width**2 + 2 * width * config.intermediate_size
    attention = 2 * width * (lengths**2).sum() / lengths.sum()
    return float(6 * config.num_hidden_layers * (linear + attention))


def matrix_rate(options: argparse.Namespace) -> float:
    """Return the best FLOP/s of large matrix products."""
    dtype = torch.bfloat16 if options.precision == "bf16" else torch.float32
    size = 2048 if options.device == "cpu" else 8192
    matrix, seconds = torch.randn(size, size, dtype=dtype, device=options.device), []
    for _ in range(30):
        start = time.perf_counter()
        # In float32 on a CPU, only oneDNN's own layout reaches its kernels.
        operand = (
            matrix.to_mkldnn() if (options.device, dtype) == ("cpu", torch.float32) else matrix
        )
        product = torch.nn.functional.linear(operand, operand)
        if product.is_cuda:
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds)


def execute(command: list[Any], environment: dict[str, str], output: Path) -> int:
    """Run a process to its end, and return its peak resident bytes."""
    peak = 0
    with (output / "log").open("w") as log:
        process = psutil.Popen(command, env=os.environ | environment, stdout=log, stderr=log)
        # Sampled, because the kernel's own figure starts from this parent's peak.
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
    if process.returncode:
        raise RuntimeError((output / "log").read_text()[-3000:])
    return peak


def run_arm(name: str, work: Workload) -> dict[str, float]:
    """Take some untimed steps, and then time one pass over exactly the sample's documents."""
    steps = len(work.lengths)
    untimed = steps if "compile" in name else work.options.untimed_steps
    if name == "example":  # all its steps have one shape, so a few stand for the rest
        untimed, timed = 1, max(1, steps * round(work.lengths.mean()) // (2 * MAX_LENGTH))
    else:
        timed = steps
    with tempfile.TemporaryDirectory(dir=work.folder) as scratch:
        output = Path(scratch)
        flags = work.flags(untimed + timed, output)
        if name == "ours":
            recipe = [ROOT / "recipes" / "train_mtl.py", "--dataset", work.folder / "shuffled"]
            flags += ["--n", "100", "--eval_strategy", "no", "--logging_steps", str(untimed)]
            peak = execute([sys.executable, *recipe, *flags], {}, output)
            results = read_json(output / "results.json")
            seconds = {
                entry["step"]: entry["step_seconds"] for entry in results["train"]["history"]
            }
            peak = results["hardware"].get("peak_gpu_bytes", peak)
        else:
            arm, script = STOCK_ARMS[name], ROOT / "benchmarks" / "stock_trainer.py"
            flags += ["--train_file", str(work.folder / "grouped.parquet"), *arm.flags]
            flags += ["--untimed_steps", str(untimed)]
            peak = execute([sys.executable, script, *flags], arm.environment, output)
            timing = read_json(output / "timing.json")
            seconds = {int(step): value for step, value in timing["seconds_by_step"].items()}
            peak = timing["peak_gpu_bytes"] or peak
    step_seconds = (seconds[untimed + timed] - seconds[untimed]) / timed
    return {
        "tokens_per_second": int(work.lengths.sum()) / steps / step_seconds,
        "startup_seconds": max(0.0, seconds[untimed] - untimed * step_seconds),
        "peak_bytes": peak,
    }


def measure(work: Workload) -> dict[str, list[dict[str, float]]]:
    """Run the arms in turn. Later rounds keep ours, `tuned` and the fastest stock arm so far."""
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in ["ours", *work.options.arms]}
    arms = list(runs)
    for _ in range(work.options.repeats):
        for name in arms:
            runs[name].append(run_arm(name, work))
            print(name, runs[name][-1], file=sys.stderr)
        fastest = max(arms[1:], key=lambda name: median(runs[name], "tokens_per_second"))
        arms = [name for name in arms if name in ("ours", "tuned", fastest)]
    return runs


def median(runs: list[dict[str, float]], key: str) -> float:
    return statistics.median(run[key] for run in runs)


def summary(report: dict[str, Any]) -> str:
    rows = []
    for case in report["cases"]:
        limit = report["matrix_flop_per_second"] / case["flop_per_token"]
        for name, runs in case["runs"].items():
            rate = median(runs, "tokens_per_second")
            # Within a round, since a machine's speed drifts between rounds.
            pairs = zip(case["runs"]["ours"], runs, strict=False)
            ratios = [ours["tokens_per_second"] / run["tokens_per_second"] for ours, run in pairs]
            rows.append([
                case["model"].rpartition("/")[2], case["dataset"], name, len(runs), round(rate),
                f"{statistics.median(ratios):.2f}", f"{min(ratios):.2f}-{max(ratios):.2f}",
                f"{rate / limit:.0%}", f"{median(runs, 'peak_bytes') / 2**30:.2f}",
                round(runs[0]["startup_seconds"]),
            ])  # fmt: skip
    header = "model,dataset,arm,runs,tokens/s,ours/arm,range,of limit,peak GiB,start-up s"
    return table(header.split(","), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--models", nargs="+", default=[DEFAULT_ENCODER, "sentence-transformers/all-MiniLM-L6-v2"])
    add("--datasets", nargs="+", default=["mr", "r52", "ohsumed"])
    add("--arms", nargs="+", choices=STOCK_ARMS, default=list(STOCK_ARMS))
    add("--repeats", type=int, default=3)
    add("--batch_size", type=int, default=16)
    add("--untimed_steps", type=int, default=2)
    add("--teraflop", type=float, help="work to time in each run (default: 4 on a CPU, else 400)")
    add("--device", choices=["cpu", "cuda"], default="cuda" if torch.cuda.is_available() else "cpu")
    add("--precision", choices=["bf16", "fp32"], help="default: bf16 where the hardware has it")
    add("--random_weights", action="store_true", help="needs only a config and a tokenizer")
    add("--output", type=Path, help="a JSON file for every measurement")
    options = parser.parse_args()
    disable_progress_bars()
    on_cpu = options.device == "cpu"
    options.precision = options.precision or (
        "bf16" if hardware.has_fast_bf16(on_cpu=on_cpu) else "fp32"
    )
    options.teraflop = options.teraflop or (4 if on_cpu else 400)
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")  # the stock Trainer would use them all

    report: dict[str, Any] = {
        "options": {name: value for name, value in vars(options).items() if name != "output"},
        "hardware": hardware.describe(torch.device(options.device)),
        "versions": provenance.versions(),
        "matrix_flop_per_second": 0.0,
        "cases": [],
    }
    for model in options.models:
        for dataset in options.datasets:
            report["matrix_flop_per_second"] = max(
                report["matrix_flop_per_second"], matrix_rate(options)
            )
            with tempfile.TemporaryDirectory() as folder:
                work = prepare(model, dataset, Path(folder), options)
                flop = flop_per_token(AutoConfig.from_pretrained(model), work.lengths)
                sizes = {"steps": len(work.lengths), "tokens": int(work.lengths.sum())}
                case = {"model": model, "dataset": dataset, **sizes, "flop_per_token": flop}
                report["cases"].append({**case, "runs": measure(work)})
            if options.output:
                write_json(options.output, report)
    print(summary(report))


if __name__ == "__main__":
    main()
