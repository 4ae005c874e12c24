"""Find out what helps the classifier, on a large validation split. It never scores a test split.

python benchmarks/classifier_study.py --output benchmarks/results/classifier_study.json

The docs' table adds `--seeds 1` for the variants that have two figures. It goes on from
what the output holds, and ends by printing the table.
"""

import argparse
import copy
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import classifier_variants as variants
import numpy as np
import torch
from filelock import FileLock
from transformers import AutoModel, set_seed

from mtl_subphrase.atomic import read_json, write_json
from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.evaluation.markup import markdown_table
from mtl_subphrase.experiments.adjustment import choose_adjustment
from mtl_subphrase.experiments.multitask_task import Candidate, Task
from mtl_subphrase.experiments.preparation import prepare_data
from mtl_subphrase.inference.predictions import Predictions
from mtl_subphrase.models.multitask import MultitaskModel
from mtl_subphrase.noise.arguments import ProtocolArguments
from mtl_subphrase.pretrained import load_with_new_heads
from mtl_subphrase.settings.methods import EncoderArguments
from mtl_subphrase.training import hardware
from mtl_subphrase.training.arguments import RunArguments
from mtl_subphrase.training.batches import FreshDocuments
from mtl_subphrase.training.trainer import Trainer

ENCODER, RATE = "sentence-transformers/all-MiniLM-L6-v2", 1.2e-4


@dataclass(frozen=True)
class Variant:
    n: int = 0
    purity: float | None = None
    change: str = ""
    model: dict[str, Any] = field(default_factory=dict)
    run: dict[str, Any] = field(default_factory=dict)
    rows: int | None = None
    against: str = "no phrases"


_FEW = {"rows": 300, "run": {"num_train_epochs": 10}, "against": "300 rows, no phrases"}
_LONG = {"run": {"num_train_epochs": 8}, "against": "8 epochs, no phrases"}
_WEAK = {"tagging_weight": 0.1}
VARIANTS = {
    "no phrases": Variant(),
    "n=100": Variant(100),
    "n=100, random tagging head": Variant(100, change="random head"),
    "n=100, BCE": Variant(100, model={"loss": "bce"}),
    "n=10": Variant(10),
    "n=1000": Variant(1000),
    "purity 0.8": Variant(100, purity=0.8),
    "ranked by separation": Variant(1000, change="separation"),
    "weight 0.1": Variant(100, model=_WEAK),
    "weight 5": Variant(100, model={"tagging_weight": 5}),
    "masked phrases": Variant(100, change="masked phrases"),
    "language model": Variant(change="language model"),
    "language model, weight 0.1": Variant(change="language model", model=_WEAK),
    "priors in the loss": Variant(change="priors in the loss"),
    "class weights": Variant(change="class weights"),
    "mean pooling": Variant(change="mean pooling"),
    "pretrained pooler": Variant(change="own pooler"),
    "weight averaging": Variant(change="weight averaging"),
    "twice the rate": Variant(run={"learning_rate": 2 * RATE}),
    "layer-wise rates": Variant(change="layer-wise rates"),
    "300 rows, no phrases": Variant(**_FEW),
    "300 rows, n=100": Variant(100, **_FEW),
    "300 rows, language model": Variant(change="language model", model=_WEAK, **_FEW),
    "8 epochs, no phrases": Variant(**_LONG),
    "8 epochs, n=100": Variant(100, **_LONG),
}
_OWN_MODEL = ("language model", "priors in the loss", "class weights", "mean pooling")


def prepare(variant: Variant, seed: int) -> Candidate:
    data = DataArguments(dataset="ohsumed", validation_fraction=0.5, max_train_samples=variant.rows)
    conditions, _ = prepare_data(data, None, ProtocolArguments(), None, seed)
    encoder = EncoderArguments(model_name_or_path=ENCODER, max_length=48)
    settings = {"loss": "ce", "max_windows": 1, **variant.model}
    task = Task(conditions, encoder, settings, lexical_branch=True, restore_typos=False)
    (candidate,) = task.candidates([variant.n], variant.purity)
    if variant.change == "separation":
        lexicon = variants.most_separating(candidate.lexicon, task.documents("train"), 100)
        return Candidate(task, 100, lexicon)
    return candidate


def measure(variant: Variant, seed: int, folder: str) -> dict[str, float]:
    candidate, change = prepare(variant, seed), variant.change
    task, classes = candidate.task, candidate.classes
    set_seed(seed)
    model, documents = candidate.new_model(), candidate.training_documents()
    if change == "random head":
        set_seed(seed)
        model = load_with_new_heads(MultitaskModel, ENCODER, config=copy.copy(model.config))
    if change in _OWN_MODEL:
        set_seed(seed)
        model = load_with_new_heads(variants.VariedModel, ENCODER, config=copy.copy(model.config))
        model.vary(change, classes.priors, documents)
    if change in ("masked phrases", "language model"):
        kind = "phrases" if variant.n else "tokens"
        documents = variants.with_masks(documents, task.tokenizer.mask_token_id, seed, kind)
    if change == "own pooler":
        with torch.random.fork_rng():
            model.bert.pooler.load_state_dict(
                AutoModel.from_pretrained(ENCODER).pooler.state_dict()
            )
    options: dict[str, Any] = {}
    if change == "weight averaging":
        options["callbacks"] = [variants.AverageWeights()]
    if change == "layer-wise rates":
        options["optimizers"] = variants.layer_wise_optimizer(model, RATE), None
        rows = documents  # as fresh ones, so that the optimizer's token table stays in the model
        documents = FreshDocuments(len(rows), lambda drawn, _: [rows[i] for i in drawn])

    def score(predictions: Predictions) -> dict[str, float]:
        branch = candidate.lexical_logits(model)["validation"]
        scores = {}
        for name, lexical in (("alone", None), ("with_branch", branch)):
            for priors, strengths in (("", [0.0]), ("_and_priors", task.prior_adjustments)):
                chosen = choose_adjustment(
                    predictions, lexical, strengths, classes, lambda own: (own["f1_macro"], 0)
                )
                own = classes.validate(chosen.logits(predictions, lexical))
                scores |= {f"{name}{priors}.{metric}": value for metric, value in own.items()}
        return scores

    quiet = {"eval_strategy": "no", "save_strategy": "no", "disable_tqdm": True}
    run = {"num_train_epochs": 3, "learning_rate": RATE, **variant.run}
    trainer = Trainer(
        model,
        RunArguments(output_dir=folder, seed=seed, **quiet, **run),
        train_dataset=documents,
        eval_dataset=candidate.documents("validation"),
        score=score,
        **options,
    )
    trainer.train()
    return {name.removeprefix("eval_"): value for name, value in trainer.evaluate().items()}


def table(runs: dict[str, dict[str, dict[str, float]]]) -> str:
    """Show each reference's means, and the others' differences from it, seed by seed."""
    columns = {
        "Accuracy": "alone.accuracy",
        "Loss": "alone.loss",
        "Macro-F1, with priors": "alone_and_priors.f1_macro",
        "Accuracy, with the branch": "with_branch.accuracy",
    }

    def cell(name: str, key: str) -> str:
        reference, own = runs[VARIANTS[name].against], runs[name]
        if own is reference:
            return f"{np.mean([scores[key] for scores in own.values()]):.3f}"
        return ", ".join(f"{own[s][key] - reference[s][key]:+.3f}" for s in own if s in reference)

    rows = [[name, *(cell(name, k) for k in columns.values())] for name in VARIANTS if name in runs]
    return markdown_table(["Variant", *columns], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="*", default=[0])
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    options = parser.parse_args()
    hardware.keep_freed_memory()

    def stored() -> dict[str, Any]:
        return read_json(options.output) if options.output.exists() else {"runs": {}}

    for seed in options.seeds:
        for name in options.variants:
            if str(seed) in stored()["runs"].get(name, {}):
                continue
            with tempfile.TemporaryDirectory() as folder:
                scores = measure(VARIANTS[name], seed, folder)
            hardware.return_freed_memory()
            # Several of these commands may share the output.
            with FileLock(Path(tempfile.gettempdir(), "classifier_study.lock")):
                results = stored() | {"hardware": hardware.describe(torch.device("cpu"))}
                results["runs"].setdefault(name, {})[str(seed)] = scores
                write_json(options.output, results)
    print(table(stored()["runs"]))
