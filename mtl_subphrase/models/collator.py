"""Turn encoded documents into a model's input."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from mtl_subphrase.layers.linear import round_up
from mtl_subphrase.layers.losses import IGNORE
from mtl_subphrase.layers.pack import Pack, to_device
from mtl_subphrase.layers.words import Words
from mtl_subphrase.models.composed import WordsModel
from mtl_subphrase.models.composed_tagger import ComposedTagger
from mtl_subphrase.models.gcn import GcnModel
from mtl_subphrase.models.packing import is_packed
from mtl_subphrase.models.transformer_tagger import TransformerTagger
from mtl_subphrase.models.whole_texts import first_window

type Document = Mapping[str, Any]  # input_ids, and perhaps windows, labels, tags and owners


def window_lengths(*documents: Document) -> list[int]:
    """Return the lengths of the stretches that the encoder reads on their own."""
    return [n for each in documents for n in each.get("windows") or [len(each["input_ids"])]]


@dataclass(frozen=True)
class Collator:
    """Packs documents end to end where the model allows it, and otherwise pads them.

    The tensors are made on the model's device, so a `DataLoader` must not pin them.
    """

    model: PreTrainedModel
    # A CPU that runs out of memory is killed, not told, and longer passes are no faster there.
    cpu_tokens: ClassVar[int] = 4096

    def __call__(self, documents: Sequence[Document]) -> dict[str, Any]:
        device = self.model.device
        lengths = window_lengths(*documents)
        batch: dict[str, Any] = {}
        if is_packed(self.model.config):
            tokens = sum(lengths)
            width = round_up(tokens) if device.type == "cpu" else tokens
            is_real = (np.arange(width) < tokens)[None]
            batch["pack"] = Pack(lengths, filler=width - tokens, device=device)
        else:
            is_real = np.arange(max(lengths)) < np.array(lengths)[:, None]
            batch["attention_mask"] = to_device(is_real.astype(np.int64), device)
        for name, fill in (("input_ids", self.model.config.pad_token_id or 0), ("tags", IGNORE)):
            if name in documents[0]:
                values = np.full(is_real.shape, fill, dtype=np.int64)
                values[is_real] = np.concatenate([document[name] for document in documents])
                batch[name] = to_device(values, device)
        return batch | self._labels(documents) | self._windows(documents)

    def _windows(self, documents: Sequence[Document]) -> dict[str, Tensor]:
        counts = np.array([len(window_lengths(document)) for document in documents])
        if counts.max() == 1:
            return {}
        is_window = np.arange(counts.max()) < counts[:, None]
        windows = np.full(is_window.shape, -1)
        windows[is_window] = np.arange(counts.sum())
        return {"windows": to_device(windows, self.model.device)}

    def _labels(self, documents: Sequence[Document]) -> dict[str, Tensor]:
        if "labels" not in documents[0]:
            return {}
        labels = np.array([document["labels"] for document in documents], dtype=np.int64)
        return {"labels": to_device(labels, self.model.device)}

    def size(self, documents: Sequence[Document]) -> int:
        """Return how many tokens a batch of these documents holds, with any padding."""
        lengths = window_lengths(*documents)
        return sum(lengths) if is_packed(self.model.config) else len(lengths) * max(lengths)

    @staticmethod
    def count_targets(documents: Sequence[Document]) -> dict[str, int]:
        """Return what each task's summed loss is divided by: the model's `totals`."""
        totals = {"labels": len(documents)}  # without labels, each document is a target
        for name in documents[0].keys() & {"labels", "tags"}:
            targets = np.hstack([document[name] for document in documents])
            totals[name] = int((targets != IGNORE).sum()) or 1
        return totals

    @staticmethod
    def split(per_token: Tensor, batch: Mapping[str, Any]) -> list[Tensor]:
        """Cut values shaped like the batch's `input_ids` into one tensor for each window."""
        if "pack" in batch:
            lengths = batch["pack"].lengths
            return list(per_token[0, : sum(lengths)].split(lengths))
        is_real = batch["attention_mask"].to(per_token.device, torch.bool)
        return [row[real] for row, real in zip(per_token, is_real, strict=True)]


class GraphCollator(Collator):
    """For documents that are a `node` of the graph, or else whole texts."""

    def __call__(self, documents: Sequence[Document]) -> dict[str, Any]:
        batch = super().__call__(self._cut(documents))
        if "node" in documents[0]:
            return batch | {"nodes": np.array([document["node"] for document in documents])}
        return batch | {"texts": [document["input_ids"] for document in documents]}

    def size(self, documents: Sequence[Document]) -> int:
        return super().size(self._cut(documents))

    def _cut(self, documents: Sequence[Document]) -> list[Document]:
        config = self.model.config
        return [
            {**each, "input_ids": first_window(each["input_ids"], config), "windows": None}
            for each in documents
        ]


class WordCollator(Collator):
    """Folds documents' characters into `Words`."""

    model: WordsModel
    cpu_tokens = 65_536

    def __call__(self, documents: Sequence[Document]) -> dict[str, Any]:
        spelt = self.model.alphabet.spell([document["input_ids"] for document in documents])
        return {"words": Words.of(spelt), **self._labels(documents)}

    def size(self, documents: Sequence[Document]) -> int:
        return sum(len(document["input_ids"]) for document in documents)


class TokenTagCollator(Collator):
    """For a token classifier, whose `labels` are the documents' tags."""

    def __call__(self, documents: Sequence[Document]) -> dict[str, Any]:
        batch = super().__call__(documents)
        batch.pop("windows", None)
        return {"labels" if name == "tags" else name: value for name, value in batch.items()}


class WordTagCollator(WordCollator):
    """For documents with a tag for each word."""

    def _labels(self, documents: Sequence[Document]) -> dict[str, Tensor]:
        if "tags" not in documents[0]:
            return {}
        tags = np.concatenate([document["tags"] for document in documents], dtype=np.int64)
        return {"labels": torch.from_numpy(tags.clip(0))[None]}  # an empty sentence's word is O

    @staticmethod
    def split(per_token: Tensor, batch: Mapping[str, Any]) -> list[Tensor]:
        return list(per_token[0].split(batch["words"].lengths.tolist()))


_COLLATOR_OF_MODEL = {
    ComposedTagger: WordTagCollator,
    WordsModel: WordCollator,
    TransformerTagger: TokenTagCollator,
    GcnModel: GraphCollator,
    PreTrainedModel: Collator,
}


def collator_for(model: PreTrainedModel) -> Collator:
    return next(own for kind, own in _COLLATOR_OF_MODEL.items() if isinstance(model, kind))(model)
