"""RoBERTaGCN (Lin et al., 2021), the paper's graph baseline. It is transductive."""

from pathlib import Path
from typing import Any

from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.data.corpus import is_multi_label
from mtl_subphrase.data.sources import Source
from mtl_subphrase.errors import UserError
from mtl_subphrase.experiments.gcn_task import GcnCandidate
from mtl_subphrase.experiments.preparation import name_run, prepare_data
from mtl_subphrase.noise.arguments import ProtocolArguments
from mtl_subphrase.settings.methods import GcnArguments
from mtl_subphrase.training.arguments import RunArguments
from mtl_subphrase.training.run import run

# Every step reads every document's vector, so the time grows with the square of their number.
MOST_DOCUMENTS = 200_000


def train_gcn(
    data: DataArguments,
    protocol: ProtocolArguments,
    method: GcnArguments,
    args: RunArguments,
    source: Source | None = None,
) -> dict[str, Any]:
    """Train or resume, and return the results, as `train_multitask` does."""
    if protocol.protocol != "original":
        raise UserError("A graph is made once, so it takes no noisy --protocol. Use robustness.")
    name_run(args, data.dataset, [Path(method.model_name_or_path).name, "gcn"])
    conditions, origin = prepare_data(data, source, protocol, None, args.seed_for_data)
    if is_multi_label(conditions.corpus["train"]):
        raise UserError("The GCN gives a text one label. For several, use train.")
    if (size := sum(conditions.corpus.num_rows.values())) > MOST_DOCUMENTS:
        raise UserError(
            f"The data has {size:,} texts, and a graph takes {MOST_DOCUMENTS:,}. Use train, or "
            "--max_train_samples and --max_eval_samples."
        )
    settings = {"loss": "ce", "label_smoothing": args.label_smoothing_factor, "data": origin}
    gcn = {"weight": method.gcn_weight, "width": method.gcn_width}
    return run(
        lambda: [GcnCandidate(conditions, method, settings, gcn)],
        conditions.corpus,
        args,
        data,
        protocol,
        method,
        texts_digest=origin["texts_digest"],
        noise={**conditions.description, "restores_typos": False},
    )
