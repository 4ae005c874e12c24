"""Classify documents and tag their class phrases jointly (Kimura, Komamizu and Hatano, 2022)."""

from pathlib import Path
from typing import Any

from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.data.sources import Source
from mtl_subphrase.experiments.multitask_task import Task
from mtl_subphrase.experiments.preparation import name_run, prepare_data
from mtl_subphrase.models.restoring_tokenizer import RestoringTokenizer
from mtl_subphrase.noise.arguments import ProtocolArguments
from mtl_subphrase.settings.methods import MultitaskArguments
from mtl_subphrase.training.arguments import RunArguments
from mtl_subphrase.training.run import run


def train_multitask(
    data: DataArguments,
    protocol: ProtocolArguments,
    method: MultitaskArguments,
    args: RunArguments,
    source: Source | None = None,
) -> dict[str, Any]:
    """Train or resume, and return the results. An unset `args.output_dir` is filled in.

    `source` is data in memory, for which `data.dataset` is only a name.
    """
    encoder = Path(method.model_name_or_path).name
    parts = [encoder, *(f"n{n}" for n in method.n)]
    parts += ["lexical"] * method.lexical_branch + ["robust"] * method.robust
    name_run(args, data.dataset, parts, protocol)
    noise = protocol.training_noise(args.seed_for_data, robust=method.robust)
    conditions, origin = prepare_data(data, source, protocol, noise, args.seed_for_data)
    settings = {
        "loss": method.loss,
        "tagging_weight": method.tagging_weight,
        "label_smoothing": args.label_smoothing_factor,
        "max_windows": method.max_windows,
        "data": origin,
    }
    task = Task(
        conditions,
        method,
        settings,
        lexical_branch=method.lexical_branch,
        restore_typos=method.robust if method.restore_typos is None else method.restore_typos,
    )
    return run(
        lambda: task.candidates(method.n, method.purity),
        conditions.corpus,
        args,
        data,
        protocol,
        method,
        texts_digest=origin["texts_digest"],
        noise={
            **conditions.description,
            "restores_typos": isinstance(task.encoder.tokenizer, RestoringTokenizer),
        },
    )
