"""Time every feature through each interface, on a small input and on a large one.

python benchmarks/features.py --output benchmarks/results/features.json

The encoder is tiny and random, and a training takes ten steps. So this times all that lies around a
network's arithmetic, which the other benchmarks measure.
"""

import argparse
import json
import logging
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
import torch
import transformers
from sklearn.feature_extraction.text import TfidfVectorizer
from spellchecker import SpellChecker

import mtl_subphrase as ours
from mtl_subphrase.atomic import write_json
from mtl_subphrase.evaluation.markup import markdown_table
from mtl_subphrase.models.graph import Graph
from mtl_subphrase.training import hardware, provenance

SIZES = (500, 20_000)  # rows; a spreadsheet of 2,000 is usual
TOKENIZER = "sentence-transformers/all-MiniLM-L6-v2"
RECIPES = Path(__file__).resolve().parents[1] / "recipes"
BRIEFLY = {"max_steps": 10, "max_eval_samples": 500, "eval_strategy": "no", "disable_tqdm": True}
ENCODER = {"model_name_or_path": "../encoder"}


@dataclass(frozen=True)
class Feature:
    python: Callable[[], Any] | None
    command: str | None
    peer: str | None = None
    recipe: str | None = None


def texts() -> list[str]:
    return pd.read_csv("rows.csv", keep_default_na=False)["text"].tolist()


def tokenizer() -> Any:
    return transformers.AutoTokenizer.from_pretrained("../encoder")


def tokenize() -> list[list[int]]:
    return tokenizer()(texts())["input_ids"]


def mine() -> Any:
    train = ours.load_corpus("rows.csv")["train"]
    return ours.mine_lexicons(train["text"], train["label"][:], tokenizer(), [100])


def tag() -> Any:
    return list(map(ours.Lexicon.load("../classifier/model").tag, tokenize()))


def graph() -> Any:
    return Graph.of(list(map(torch.Tensor.numpy, map(torch.tensor, tokenize()))), [0])


def find_unknown_words() -> Any:
    return list(map(SpellChecker().unknown, (text.split() for text in texts())))


def pipeline(task: str, run: str, **options: Any) -> Callable[[], Any]:
    def call() -> Any:
        model = transformers.pipeline(task, f"../{run}/model", **options)
        return model(sorted(texts(), key=len), batch_size=32)

    return call


def training(command: str, recipe: str, data: str, **settings: Any) -> Feature:
    settings |= {**BRIEFLY, "output_dir": "out"}
    function = getattr(ours, command.replace("-noisy", "").replace("-", "_"))
    flags = " ".join(f"--{name}={value}" for name, value in {"dataset": data, **settings}.items())
    return Feature(
        lambda: function(data, **settings), f"{command} {flags}", "tokenizing", f"{recipe} {flags}"
    )


def predicting(run: str, kind: str, peer: str) -> Feature:
    return Feature(
        lambda: ours.predict_file(getattr(ours, kind).load(f"../{run}"), "rows.csv", "out/a.csv"),
        f"predict ../{run} rows.csv --output out/a.csv",
        peer,
    )


PEERS = {
    "pandas.read_csv": texts,
    "tokenizing": tokenize,
    "TfidfVectorizer": lambda: TfidfVectorizer(ngram_range=(1, 2)).fit_transform(texts()),
    "pyspellchecker, only finding": find_unknown_words,
    "pipeline": pipeline("text-classification", "classifier", truncation=True),
    "pipeline, preset": pipeline("text-classification", "preset"),
    "pipeline, tagger": pipeline("ner", "tagger", aggregation_strategy="first"),
}
FEATURES = {
    "Reading and splitting": Feature(lambda: ours.load_corpus("rows.csv"), None, "pandas.read_csv"),
    "`inspect`": Feature(None, "inspect rows.csv --model_name_or_path ../encoder", "tokenizing"),
    "`mine`": Feature(mine, "mine rows.csv --model_name_or_path ../encoder", "tokenizing"),
    "Tagging phrases": Feature(tag, None, "tokenizing"),
    "`noise`": Feature(
        lambda: ours.Noise(0.1).texts(texts()),
        "noise rows.csv --output out/a.csv",
        "pandas.read_csv",
    ),
    "`spellcheck`": Feature(
        lambda: ours.Speller("en").texts(texts()),
        "spellcheck rows.csv --output out/a.csv",
        "pyspellchecker, only finding",
    ),
    "The graph": Feature(graph, None, "TfidfVectorizer"),
    "`train`": training("train", "train_mtl.py", "rows.csv", **ENCODER),
    "`train --robust --lexical_branch`": training(
        "train", "train_mtl.py", "rows.csv", robust=True, lexical_branch=True, **ENCODER
    ),
    "`train-gcn`": training("train-gcn", "train_gcn.py", "rows.csv", **ENCODER),
    "`train-noisy`": training("train-noisy", "train_noisy.py", "rows.csv", preset="charcnn"),
    "`train-ner`": training("train-ner", "train_ner.py", "tagged.jsonl", preset="learned-cnn"),
    "`pretrain`": training("pretrain", "pretrain.py", "rows.csv", preset="rove"),
    "`predict`": predicting("classifier", "Classifier", "pipeline"),
    "`predict`, preset": predicting("preset", "Classifier", "pipeline, preset"),
    "`predict`, tagger": predicting("tagger", "Tagger", "pipeline, tagger"),
    "`robustness`, two levels": Feature(
        lambda: ours.measure_robustness("../classifier", "rows.csv", levels=[0.1], split="all"),
        "robustness ../classifier --dataset rows.csv --levels 0.1 --split all --output_dir out",
        "pipeline",
    ),
    "`report`": Feature(
        lambda: ours.report_runs("scores.json", "out"),
        "report scores.json --output_dir out",
    ),
    "`export`": Feature(
        lambda: ours.export_onnx("../classifier", "out", dataset="rows.csv"),
        "export ../classifier --onnx --output out --dataset rows.csv",
    ),
}


def prepare() -> None:
    """Write paragraphs of 20NG and spliced sentences of WNUT-17, on which nothing was tuned."""
    generator = random.Random(0)
    paragraphs = [
        (paragraph, row["label"])
        for split in ours.load_corpus("20ng").values()
        for row in split.to_list()
        for paragraph in row["text"].split("\n\n")[1:]
        if 60 < len(paragraph) < 400
    ]
    sentences = ours.load_corpus("wnut17")["train"].to_list()
    stored = json.loads((RECIPES.parent / "benchmarks/results/robust_seeds.json").read_text())
    for size in SIZES:
        (folder := Path(str(size))).mkdir()
        rows = pd.DataFrame(generator.sample(paragraphs, size), columns=["text", "label"])
        rows.to_csv(folder / "rows.csv", index=False)
        pairs = (generator.sample(sentences, 2) for _ in range(size))
        spliced = [{key: a[key][:8] + b[key][:8] for key in ("tokens", "tags")} for a, b in pairs]
        pd.DataFrame(spliced).to_json(folder / "tagged.jsonl", orient="records", lines=True)
        runs = [{**run, "seed": seed} for seed in range(size // 500) for run in stored["runs"][:2]]
        write_json(folder / "scores.json", {**stored, "runs": runs})
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    transformers.BertModel(transformers.BertConfig(hidden_size=32, **sizes)).save_pretrained(
        "encoder"
    )
    transformers.AutoTokenizer.from_pretrained(TOKENIZER).save_pretrained("encoder")
    with chdir(str(SIZES[0])):
        ours.train("rows.csv", output_dir="../classifier", **ENCODER, **BRIEFLY)
        ours.train("rows.csv", output_dir="../preset", preset="charcnn", **BRIEFLY)
        ours.train_ner("tagged.jsonl", output_dir="../tagger", **ENCODER, **BRIEFLY)


def in_python(function: Callable[[], Any]) -> dict[str, float]:
    """In a fork: imports are done, and no cache is left from another feature."""
    child, start = get_context("fork").Process(target=function), time.perf_counter()
    child.start()
    child.join()
    assert child.exitcode == 0
    return {"seconds": time.perf_counter() - start}


def as_command(arguments: list[str]) -> dict[str, float]:
    # Through a small process: a child of this one would count our memory as its own.
    measure = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, "
        "capture_output=True); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    kilobytes = subprocess.check_output([sys.executable, "-c", measure, sys.executable, *arguments])
    return {"seconds": time.perf_counter() - start, "gigabytes": int(kilobytes) / 1e6}


def at_sizes(measure: Callable[[Any], Any], what: Any, sizes: tuple[int, ...] = SIZES) -> list[Any]:
    found = []
    for size in sizes:
        with chdir(str(size)):
            found.append(measure(what))
            for leftover in ("out", os.environ["MTL_SUBPHRASE_CACHE"]):
                shutil.rmtree(leftover, ignore_errors=True)
    return found


def measure(feature: Feature, interfaces: list[str]) -> dict[str, Any]:
    found = {}
    if feature.python and "python" in interfaces:
        found["python"] = at_sizes(in_python, feature.python)
    if feature.command and "command" in interfaces:
        found["command"] = at_sizes(as_command, ["-m", "mtl_subphrase", *feature.command.split()])
    if feature.recipe and "recipe" in interfaces:
        script, *flags = feature.recipe.split()
        launch = ["-m", "accelerate.commands.launch", str(RECIPES / script), *flags]
        found["recipe"] = at_sizes(as_command, launch, SIZES[:1])
    return found


def table(results: dict[str, Any]) -> str:
    def seconds(runs: list[dict[str, float]]) -> str:
        return " / ".join(f"{run['seconds']:.1f}" for run in runs) or "-"

    rows = []
    for name, own in results["features"].items():
        peer, large = FEATURES[name].peer, (own.get("python") or own["command"])[-1]["seconds"]
        ratio = f"{large / results['peers'][peer][-1]['seconds']:.2g}" if peer else "-"
        memory = f"{own['command'][-1]['gigabytes']:.1f}" if "command" in own else "-"
        times = [seconds(own.get(key, [])) for key in ("python", "command", "recipe")]
        rows.append([name.replace("`", ""), *times, memory, peer or "-", ratio])
    header = ["Feature", "Python", "Command", "Recipe", "GB", "Peer", "Times the peer's time"]
    return markdown_table(header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--interfaces", nargs="+", default=["python", "command", "recipe"])
    options = parser.parse_args()
    output = options.output.resolve()
    torch.set_num_threads(1)
    logging.disable(logging.WARNING)
    transformers.logging.disable_progress_bar()
    if data := os.environ.get("MTL_SUBPHRASE_DATA"):
        os.environ["MTL_SUBPHRASE_DATA"] = str(Path(data).resolve())
    os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    results = {"rows": SIZES, "hardware": hardware.describe(torch.device("cpu"))}
    results |= {"versions": provenance.versions(), "features": {}}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        prepare()
        os.environ["MTL_SUBPHRASE_CACHE"] = str(Path(folder, "cache"))
        results["help"] = as_command(["-m", "mtl_subphrase", "train", "--help"])
        results["import"] = as_command(["-c", "from transformers import Trainer"])
        results["peers"] = {name: at_sizes(in_python, peer) for name, peer in PEERS.items()}
        for name, feature in FEATURES.items():
            if own := measure(feature, options.interfaces):
                results["features"][name] = own
                write_json(output, results)
    print(table(results))


if __name__ == "__main__":
    main()
