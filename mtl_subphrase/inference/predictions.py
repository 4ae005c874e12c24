"""Predict on encoded documents, on one process or several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from mtl_subphrase.models.collator import Document
from mtl_subphrase.models.splitter import Splitter


@dataclass(frozen=True)
class Predictions:
    """One entry for each document, in the order given."""

    logits: np.ndarray
    tags: list[np.ndarray]  # the best tag of each token; empty if the model does not tag


def predict(
    documents: Sequence[Document], splitter: Splitter, *, batch_size: int, progress: bool
) -> Predictions:
    """Run the splitter's model. Each process takes a share, and all return the whole."""
    collator, state = splitter.collator, PartialState()

    def run(parts: list[Sequence[Document]]) -> list[tuple[np.ndarray, np.ndarray]]:
        outputs: list[tuple[np.ndarray, np.ndarray]] = []
        for part in parts:
            batch = collator([{"input_ids": document["input_ids"]} for document in part])
            output = collator.model(**batch)
            tags = [np.empty(0, np.int16)] * len(part)
            if output.tag_logits is not None:
                best = output.tag_logits.argmax(-1).to("cpu", torch.int16)
                tags = [own.numpy() for own in collator.split(best, batch)]
            outputs += zip(output.logits.float().cpu().numpy(), tags, strict=True)
        return outputs

    # Longest first: neighbours need little padding, and a lack of memory shows at once.
    order = sorted(range(len(documents)), key=lambda i: -len(documents[i]["input_ids"]))
    batches = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    share = batches[state.process_index :: state.num_processes]
    found: list[tuple[int, tuple[np.ndarray, np.ndarray]]] = []
    collator.model.eval()
    with torch.no_grad():
        show = progress and state.is_main_process
        for rows in tqdm(share, desc="Predicting", leave=False, disable=not show):
            found += zip(rows, splitter.run(run, [[documents[i] for i in rows]]), strict=True)
    by_row = dict(gather_object(found))
    logits, tags = zip(*(by_row[i] for i in range(len(documents))), strict=True)
    return Predictions(np.stack(logits), list(tags))
