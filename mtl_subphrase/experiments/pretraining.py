"""Pretrain word vectors on unlabelled text."""

import hashlib
from collections.abc import Sequence
from typing import Any

from mtl_subphrase.atomic import staged, write_json
from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.data.sources import Source
from mtl_subphrase.data.unlabelled import read_unlabelled
from mtl_subphrase.experiments.preparation import name_run
from mtl_subphrase.experiments.pretraining_task import NetworkTask, Plan, SkipGramTask
from mtl_subphrase.settings.methods import PretrainingArguments
from mtl_subphrase.settings.presets import VECTOR_PRESETS
from mtl_subphrase.training import provenance
from mtl_subphrase.training.arguments import PretrainingRunArguments
from mtl_subphrase.training.model_card import write_vectors_card
from mtl_subphrase.training.run import RESULTS_FORMAT_VERSION, finish_once, on_main
from mtl_subphrase.training.run_folder import RunFolder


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
    texts: Sequence[str],
    method: PretrainingArguments,
    args: PretrainingRunArguments,
    *other_arguments: Any,
    for_one_run: bool = False,
) -> dict[str, Any]:
    """`for_one_run` keeps it brief, and repeatable from the seed."""
    digest = hashlib.sha256()
    for text in texts:
        digest.update(f"{len(text)} {text}".encode(errors="replace"))

    def complete(folder: RunFolder) -> None:
        preset = VECTOR_PRESETS[method.preset]
        sizes = preset.small if method.size == "small" else preset.full
        window = method.max_length or preset.window
        plan = Plan(method.preset, sizes, window, method.typo_weight, for_one_run)
        task = (NetworkTask if method.preset in ("rove", "elmo") else SkipGramTask)(
            texts, plan, args
        )
        if isinstance(task, NetworkTask):
            task.train(folder.path)

        def save() -> None:
            with staged(folder.model) as staging:
                staging.mkdir()
                results = {
                    "format_version": RESULTS_FORMAT_VERSION,
                    "task": "pretraining",
                    "preset": method.preset,
                    "size": method.size,
                    "texts": len(texts),
                    "words": task.passages.size,
                    "fingerprint": digest.hexdigest(),
                    "epochs": args.num_train_epochs,
                    **task.finish(staging),
                    **provenance.circumstances(args, *other_arguments, method),
                }
                write_vectors_card(staging, results)
            write_json(folder.results, results)

        on_main(args, save)

    return finish_once(complete, args, *other_arguments, method, marks={"data": digest.hexdigest()})
