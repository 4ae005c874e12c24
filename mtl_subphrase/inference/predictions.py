"""Predict on encoded documents, on one process or several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from mtl_subphrase.errors import UserError
from mtl_subphrase.models.collator import Document, window_lengths
from mtl_subphrase.models.multitask import MultitaskModel
from mtl_subphrase.models.splitter import Splitter

# From windows, and whether to tag them, to each one's logits and best tags.
type Outputs = list[tuple[np.ndarray, np.ndarray]]
type Runner = Callable[[list[np.ndarray], bool], Outputs]

NO_TAGS = np.empty(0, np.int16)
_NO_LOGITS = np.empty(0, np.float32)


@dataclass(frozen=True)
class Predictions:
    """One entry for each document, in the order given.

    A tagger has no logits for a document, and its `tags` are the logits of each of its units.
    """

    tags: list[np.ndarray]  # the best tag of each token; empty without tagging
    window_logits: np.ndarray
    first_windows: list[int]

    def scaled(self, factor: float = 1.0) -> np.ndarray:
        """Return the documents' logits as they would be if the head's were multiplied."""
        # As the model pools in training.
        return np.logaddexp.reduceat(self.window_logits * factor, self.first_windows)

    def plus(self, logits: np.ndarray) -> Predictions:
        """Add these logits to each document's."""
        windows = np.diff([*self.first_windows, len(self.window_logits)])
        return replace(self, window_logits=self.window_logits + logits.repeat(windows, axis=0))

    @cached_property
    def logits(self) -> np.ndarray:
        return self.scaled()


@dataclass(frozen=True)
class TorchRunner:
    """Runs the splitter's model, with these further `options`."""

    splitter: Splitter
    options: dict[str, bool] = field(default_factory=dict)

    def __call__(self, windows: list[np.ndarray], tagging: bool) -> Outputs:
        collator = self.splitter.collator
        options = {"tagging": tagging} if isinstance(collator.model, MultitaskModel) else {}

        def run(parts: list[Sequence[Document]]) -> Outputs:
            outputs: Outputs = []
            for part in parts:
                batch = collator(part)
                output = collator.model(**batch, **options, **self.options)
                if output.logits.ndim == 3:
                    units = collator.split(output.logits.float().cpu(), batch)
                    outputs += [(_NO_LOGITS, own.numpy()) for own in units]
                    continue
                tags = [NO_TAGS] * len(part)
                if "tag_logits" in output:
                    best = output.tag_logits.argmax(-1).to("cpu", torch.int16)
                    tags = [own.numpy() for own in collator.split(best, batch)]
                outputs += zip(output.logits.float().cpu().numpy(), tags, strict=True)
            return outputs

        if collator.model.training:
            collator.model.eval()
        with torch.no_grad():
            return self.splitter.run(run, [[{"input_ids": ids} for ids in windows]])


def predict(
    documents: Sequence[Document],
    runner: Runner,
    *,
    batch_size: int,
    tagging: bool,
    progress: bool = False,
    processes: PartialState | None = None,
) -> Predictions:
    """Run every window. Of several `processes`, each takes a share, and all return the whole."""
    if batch_size < 1:
        raise UserError("--batch_size must be at least 1.")
    windows: list[np.ndarray] = []
    bounds = [0]
    for document in documents:
        ids, lengths = document["input_ids"], window_lengths(document)
        windows += np.split(ids, np.cumsum(lengths)[:-1]) if len(lengths) > 1 else [ids]
        bounds.append(len(windows))
    # Longest first: neighbours need little padding, and a lack of memory shows at once.
    order = sorted(range(len(windows)), key=lambda i: -len(windows[i]))
    batches = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    if processes:
        batches = batches[processes.process_index :: processes.num_processes]
        progress = progress and processes.is_main_process
    found: list[tuple[int, tuple[np.ndarray, np.ndarray]]] = []
    for rows in tqdm(batches, desc="Predicting", leave=False, disable=not progress):
        found += zip(rows, runner([windows[i] for i in rows], tagging), strict=True)
    by_row = dict(gather_object(found) if processes else found)
    logits, tags = zip(*(by_row[i] for i in range(len(windows))), strict=True)
    joined = [np.concatenate(tags[start:end]) for start, end in pairwise(bounds)]
    return Predictions(joined, np.stack(logits), bounds[:-1])
