"""The graph baseline as `training.run` sees it."""

import copy
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback, TrainerControl, TrainerState

from mtl_subphrase.experiments.adjustment import Adjustment
from mtl_subphrase.experiments.classes import Classes
from mtl_subphrase.experiments.classification import ClassifierCandidate
from mtl_subphrase.experiments.preparation import prepare_encoder
from mtl_subphrase.inference.predictions import TorchRunner, predict
from mtl_subphrase.models.collator import Document, collator_for
from mtl_subphrase.models.gcn import FORMAT_VERSION, GcnModel
from mtl_subphrase.models.graph import Graph
from mtl_subphrase.models.own_config import GCN_TYPE, as_own
from mtl_subphrase.models.splitter import Splitter
from mtl_subphrase.models.whole_texts import ANY_LENGTH, first_window
from mtl_subphrase.models.windows import DocumentEncoder
from mtl_subphrase.noise.protocols import Conditions
from mtl_subphrase.pretrained import load_with_new_heads
from mtl_subphrase.settings.methods import EncoderArguments

logger = logging.getLogger(__name__)


class GcnCandidate(ClassifierCandidate):
    """The graph has the texts of all splits. Only training documents are given their labels."""

    name = "the GCN"

    def __init__(
        self,
        conditions: Conditions,
        encoder: EncoderArguments,
        settings: dict[str, Any],
        gcn: dict[str, Any],
    ) -> None:
        super().__init__(conditions, Classes(conditions), encoder.prior_adjustments)
        self.model_name, self.gcn = encoder.model_name_or_path, gcn
        config, self.tokenizer = prepare_encoder(self.model_name, encoder.max_length, None)
        self.config = as_own(config, GCN_TYPE)
        self.config.multitask = settings
        self.config.window = DocumentEncoder(self.tokenizer, encoder.max_length).describe()
        self.classes.label(self.config)
        self.tokenizer.model_max_length = ANY_LENGTH
        reader = DocumentEncoder(self.tokenizer, ANY_LENGTH)
        splits = ("train", "validation", "test")
        self._documents = {s: reader.encode(conditions.corpus[s]["text"]) for s in splits}
        self._nodes = [document for own in self._documents.values() for document in own]

    def describe(self) -> dict[str, Any]:
        return {"transductive": True}

    def new_model(self) -> GcnModel:
        logger.info("Building the graph of %d texts, the test texts among them.", len(self._nodes))
        texts, config = [node["input_ids"] for node in self._nodes], copy.deepcopy(self.config)
        graph = Graph.of(texts, self.tokenizer.all_special_ids)
        sizes = {"words": len(graph.words), "documents": len(texts)}
        config.gcn = {"format_version": FORMAT_VERSION, **self.gcn, **sizes}
        model = load_with_new_heads(GcnModel, self.model_name, config=config)
        model.start(texts, graph)
        return model

    def load_model(self, checkpoint: Path) -> GcnModel:
        return GcnModel.from_pretrained(checkpoint)

    def callbacks(self) -> list[Any]:
        return [_Remember(self._nodes)]

    def training_documents(self) -> Sequence[Document]:
        pairs = zip(self._documents["train"], self.classes.targets("train"), strict=True)
        return [
            {"input_ids": first_window(each["input_ids"], self.config), "labels": label, "node": i}
            for i, (each, label) in enumerate(pairs)
        ]

    def documents(self, split: str) -> Sequence[Document]:
        return self._documents[split]

    def adjust(self, model: Any, chosen: Adjustment, thresholds: Sequence[float] | None) -> None:
        super().adjust(model, chosen, thresholds)
        model.forget_documents()

    def save_companions(self, folder: Path) -> None:
        self.tokenizer.save_pretrained(folder)


class _Remember(TrainerCallback):
    """Encodes every document of the graph afresh, at the start and before each validation."""

    def __init__(self, nodes: Sequence[Document]) -> None:
        self.nodes = nodes

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        if not state.global_step:
            self._remember(kwargs["model"], args)

    def on_step_end(self, args: Any, state: Any, control: TrainerControl, **kwargs: Any) -> None:
        if control.should_evaluate:
            self._remember(kwargs["model"], args)

    def _remember(self, model: GcnModel, args: Any) -> None:
        splitter = Splitter(collator_for(model), args.max_tokens_per_pass)
        vectors = predict(
            self.nodes,
            TorchRunner(splitter, {"vectors_only": True}),
            batch_size=args.per_device_eval_batch_size,
            tagging=False,
            progress=not args.disable_tqdm,
            processes=args.distributed_state,
        )
        model.eval().gcn.remember(torch.from_numpy(vectors.logits))
