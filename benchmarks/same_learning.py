"""Train the same classifier on the fast path and on the stock Trainer, with dropout on.

python benchmarks/same_learning.py --output benchmarks/results/same_learning.json
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any

from sklearn.metrics import f1_score
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    set_seed,
)

from mtl_subphrase import load_corpus
from mtl_subphrase.atomic import write_json
from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.data.corpus import class_names
from mtl_subphrase.noise.arguments import ProtocolArguments
from mtl_subphrase.settings.methods import MultitaskArguments, train_multitask
from mtl_subphrase.training import hardware, provenance
from mtl_subphrase.training.arguments import RunArguments


def ours(options: argparse.Namespace, settings: dict[str, Any]) -> float:
    results = train_multitask(
        DataArguments(dataset=options.dataset),
        ProtocolArguments(),
        MultitaskArguments(model_name_or_path=options.model, n=[0], loss="ce"),
        RunArguments(**settings, head_learning_rate=options.learning_rate, eval_strategy="no"),
    )
    return results["candidates"][0]["validation"]["f1_macro"]


def stock(options: argparse.Namespace, settings: dict[str, Any]) -> float:
    corpus = load_corpus(options.dataset, seed=settings["seed"])
    classes, tokenizer = class_names(corpus["train"]), AutoTokenizer.from_pretrained(options.model)
    train, validation = (
        [
            {
                **tokenizer(row["text"], truncation=True, max_length=256),
                "label": classes.index(row["label"]),
            }
            for row in corpus[split]
        ]
        for split in ("train", "validation")
    )
    set_seed(settings["seed"])
    model = AutoModelForSequenceClassification.from_pretrained(
        options.model, num_labels=len(classes)
    )
    trainer = Trainer(
        model, TrainingArguments(**settings), train_dataset=train, processing_class=tokenizer
    )
    trainer.train()
    output = trainer.predict(validation)
    return float(f1_score(output.label_ids, output.predictions.argmax(-1), average="macro"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--dataset", default="mr")
    parser.add_argument("--learning_rate", type=float, default=1e-4)
    parser.add_argument("--epochs", type=float, default=1)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()
    defaults = RunArguments()
    shared = {
        name: getattr(defaults, name)
        for name in ("bf16", "use_cpu", "warmup_steps", "per_device_train_batch_size")
    }
    shared |= {"learning_rate": options.learning_rate, "num_train_epochs": options.epochs}
    scores: dict[str, list[float]] = {"ours": [], "stock": []}
    for seed in options.seeds:
        for arm in (ours, stock):
            with tempfile.TemporaryDirectory() as folder:
                settings = {**shared, "seed": seed, "output_dir": folder, "save_strategy": "no"}
                scores[arm.__name__].append(arm(options, settings))
    report = {
        "options": {name: value for name, value in vars(options).items() if name != "output"},
        "hardware": hardware.describe(defaults.device),
        "versions": provenance.versions(),
        "validation_f1_macro": scores,
    }
    write_json(options.output, report)
    for name, own in scores.items():
        print(name, f"mean {statistics.mean(own):.3f}:", *(f"{score:.3f}" for score in own))


if __name__ == "__main__":
    main()
