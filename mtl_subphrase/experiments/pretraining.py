"""Pretrain word vectors on unlabelled text."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import torch

from mtl_subphrase.atomic import staged, write_json
from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.data.sources import Source
from mtl_subphrase.data.unlabelled import read_unlabelled
from mtl_subphrase.errors import UserError
from mtl_subphrase.experiments.classification import name_run
from mtl_subphrase.experiments.pretraining_task import Passages, PretrainingTask
from mtl_subphrase.models.presets import VECTOR_PRESETS
from mtl_subphrase.training import provenance
from mtl_subphrase.training.arguments import PresetRunArguments, option
from mtl_subphrase.training.model_card import write_vectors_card
from mtl_subphrase.training.run import RESULTS_FORMAT_VERSION, finish_once, on_main, train_candidate
from mtl_subphrase.training.run_folder import RunFolder

_FULL_EPOCHS, _MOST_EPOCHS, _FEWEST_GENSIM_EPOCHS = 5, 20, 2
_LONGEST_LINE = 10_000  # gensim reads no more words of one


@dataclass(kw_only=True)
class PretrainingArguments:
    """Which vectors."""

    preset: str = field(metadata={"help": "The kind of vectors.", "choices": list(VECTOR_PRESETS)})
    size: Literal["small", "full"] = option("small", "full has the published sizes.")
    max_length: int | None = option(
        None, "Words in a context window. Default: 5; RoVe 32, ELMo 64."
    )
    typo_weight: float = option(1.0, "RoVe's loss on mistyped words; 0 leaves the published loss.")

    def __post_init__(self) -> None:
        if not 0 <= self.typo_weight < float("inf"):
            raise UserError("--typo_weight must be 0 or more.")
        if self.preset not in VECTOR_PRESETS:
            raise UserError(f"--preset takes one of {', '.join(VECTOR_PRESETS)}.")
        if self.size not in ("small", "full"):
            raise UserError("--size takes small or full.")
        if self.max_length is not None and not 1 < self.max_length <= 256:
            raise UserError("--max_length must be from 2 to 256.")


@dataclass
class PretrainingRunArguments(PresetRunArguments):
    metric_for_best_model: str | None = option("loss", "Only loss.")

    def _check(self) -> None:
        super()._check()
        if self.metric_for_best_model not in ("loss", "eval_loss"):
            raise UserError("Without labels, --metric_for_best_model can only be loss.")


ARGUMENT_GROUPS = (DataArguments, PretrainingArguments, PretrainingRunArguments)


def pretrain_vectors(
    data: DataArguments,
    method: PretrainingArguments,
    args: PretrainingRunArguments,
    source: Source | None = None,
) -> dict[str, Any]:
    """Pretrain or resume, and return the results. An unset `args.output_dir` is filled in."""
    name_run(args, data.dataset, [method.preset, method.size, "vectors"])
    texts = read_unlabelled(data.dataset if source is None else source, data, args.seed_for_data)
    return pretrain_on(texts, method, args, data)


def pretrain_on(
    texts: Sequence[str], method: PretrainingArguments, args: PretrainingRunArguments, *others: Any
) -> dict[str, Any]:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(f"{len(text)} {text}".encode(errors="replace"))
    mark = digest.hexdigest()

    def complete(folder: RunFolder) -> None:
        results = {"format_version": RESULTS_FORMAT_VERSION, "task": "pretraining"}
        results |= {"preset": method.preset, "size": method.size, "texts": len(texts)}
        _complete(texts, method, args, folder, {**results, "fingerprint": mark}, others)

    return finish_once(complete, args, *others, method, marks={"data": mark})


def _complete(
    texts: Sequence[str],
    method: PretrainingArguments,
    args: PretrainingRunArguments,
    folder: RunFolder,
    results: dict[str, Any],
    others: Sequence[Any],
) -> None:
    preset, is_small = VECTOR_PRESETS[method.preset], method.size == "small"
    sizes, window = preset.small if is_small else preset.full, method.max_length or preset.window
    is_neural = method.preset in ("rove", "elmo")
    passages = Passages(texts, window if is_neural else _LONGEST_LINE)
    epochs = min(_MOST_EPOCHS, preset.small_budget / passages.size) if is_small else _FULL_EPOCHS
    if not is_neural:
        epochs = max(_FEWEST_GENSIM_EPOCHS, round(epochs))
    args.settle(preset.learning_rate, epochs)
    results |= {"words": passages.size, "epochs": args.num_train_epochs}
    if is_neural:
        task = PretrainingTask(
            method.preset, sizes, passages, args.seed_for_data, method.typo_weight
        )
        checkpoints = train_candidate(task, folder.path, args)
        record = checkpoints.record
        results |= {"validation": record.best_scores, "train": record.summary()}
        results["seconds"] = record.seconds

    def save() -> None:
        with staged(folder.model) as staging:
            staging.mkdir()
            if is_neural:
                task.save(checkpoints.path(record.best_step), staging)
            else:
                # With several threads, gensim's result differs from run to run.
                workers = 1 if is_small else torch.get_num_threads()
                settings = {**sizes, "window": window, "workers": workers}
                results["seconds"] = _skip_gram(method.preset, passages, staging, args, settings)
            results.update(provenance.circumstances(args, *others, method))
            write_vectors_card(staging, results)
        write_json(folder.results, results)

    on_main(args, save)


def _skip_gram(
    kind: str, passages: Passages, folder: Path, args: PresetRunArguments, settings: dict[str, Any]
) -> float:
    from mtl_subphrase.models.vectors.gensim_files import train_word_vectors  # slow to import

    epochs, start = float(args.num_train_epochs or 0), time.perf_counter()
    if epochs % 1 or args.max_steps > 0:
        raise UserError(f"{kind} takes a whole number of --num_train_epochs, and no --max_steps.")
    lines = folder.with_name("lines.txt")
    with lines.open("w", encoding="utf-8") as file:
        file.writelines(f"{passage.lower()}\n" for passage in passages.shuffled(args.seed_for_data))
    schedule = {"epochs": int(epochs), "alpha": args.learning_rate, "seed": args.seed}
    train_word_vectors(kind, lines, folder, **settings, **schedule)
    return time.perf_counter() - start
