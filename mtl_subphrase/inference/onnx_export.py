"""Write a model as ONNX, and measure how well the export agrees with it."""

import logging
import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor, nn

from mtl_subphrase.atomic import read_json, staged, write_json
from mtl_subphrase.data.corpus import load_corpus
from mtl_subphrase.data.sources import Source
from mtl_subphrase.errors import UserError
from mtl_subphrase.evaluation.mistakes import as_set
from mtl_subphrase.extras import require
from mtl_subphrase.inference.branch import export_branch
from mtl_subphrase.inference.classifier import Classifier
from mtl_subphrase.inference.loading import is_tagger, model_folder
from mtl_subphrase.inference.onnx_runner import (
    FILE_NAME,
    FORMAT_VERSION,
    INPUTS,
    OUTPUTS,
)
from mtl_subphrase.models.composed import WordsConfig
from mtl_subphrase.models.multitask import MultitaskModel
from mtl_subphrase.models.own_config import GCN_TYPE
from mtl_subphrase.models.packing import has_bert_layers, logits_after_last_attention
from mtl_subphrase.pretrained import load_config, load_trained

logger = logging.getLogger(__name__)

_AGREEMENT_ROWS = 500
_LARGEST_SINGLE_FILE = 1.8 * 2**30  # protobuf holds 2 GiB


def export_onnx(
    model: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    int8: bool = False,
    dataset: Source | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write a folder that `Classifier.load` runs, and return its agreement with the original.

    The agreement is measured on the rows of `dataset` that `Classifier.evaluate` would score, and
    `options` are as there. The default is the run's own dataset.
    """
    require("onnx")
    name = model_folder(model)
    source = Path(name).resolve() if Path(name).is_dir() else Path(Path(name).name)
    default = source.with_name(f"{source.name}-onnx{'-int8' * int8}")
    target = Path(output).expanduser() if output else default
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise UserError(f"{target} is not empty. Remove it, or choose another --output.")
    config = load_config(name)
    if hasattr(config, "onnx_export"):
        raise UserError(f"{name} is an export already. Give the model that it was made from.")
    if is_tagger(config):
        raise UserError(f"{name} tags entities. Taggers have no export to ONNX.")
    if config.model_type == GCN_TYPE:
        raise UserError(f"{name} is a GCN, which has no export to ONNX.")
    if isinstance(config, WordsConfig):
        raise UserError(
            f"{name} works on words as strings, which ONNX cannot. Export a transformer."
        )
    original = Classifier.load(name, device="cpu")
    rows = _rows_to_compare(original, source, dataset, options)
    with staged(target) as folder:
        folder.mkdir()
        try:
            _write_graph(name, folder / FILE_NAME, int8=int8)
        except torch.onnx.OnnxExporterError as error:
            raise UserError(
                f"PyTorch cannot export this {config.model_type} model: {error}"
            ) from error
        weight_files = [path.name for path in folder.iterdir() if path.name != FILE_NAME]
        config.onnx_export = {
            "format_version": FORMAT_VERSION,
            "int8": int8,
            "weight_files": weight_files,
        }
        config.save_pretrained(folder)
        original.tokenizer.save_pretrained(folder)
        if original.lexicon:
            original.lexicon.save(folder)
        if original.branch is not None:
            export_branch(original.branch, folder)
        agreement = _agreement(original, Classifier.load(folder), rows)
        write_json(folder / "agreement.json", {"format_version": FORMAT_VERSION, **agreement})
    return {"folder": str(target), **agreement}


def _rows_to_compare(
    original: Classifier, folder: Path, dataset: Source | None, options: dict[str, Any]
) -> Dataset:
    options = {**options, "max_eval_samples": options.get("max_eval_samples") or _AGREEMENT_ROWS}
    if dataset is not None:
        return original.rows_to_score(dataset, **options)[1]
    results = folder.with_name("results.json")
    try:
        return original.rows_to_score(read_json(results)["arguments"]["dataset"], **options)[1]
    except OSError, KeyError, ValueError:
        logger.warning(
            "The model's own data is not at hand, so the agreement is measured on sample support "
            "tickets. --dataset measures it on texts like yours."
        )
        return load_corpus("tickets")["test"].remove_columns("label")


class _Graph(nn.Module):
    """The model with plain tensors as its outputs."""

    def __init__(self, model: MultitaskModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, ...]:
        model: Any = self.model
        if not has_bert_layers(model.config):
            return model(input_ids, attention_mask).to_tuple()
        # The logits get a short branch of their own, for runs that leave the tags' branch out.
        seen: list[Tensor] = []
        last = model.base_model.encoder.layer[-1].attention.output
        with last.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs)):
            _, *tag_logits = model(input_ids, attention_mask).to_tuple()
        return logits_after_last_attention(model, *(rows[:, 0] for rows in seen)), *tag_logits


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and the quantiser warn of much that does not concern these models."""
    previous, handlers = logging.root.manager.disable, list(logging.root.handlers)
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(previous)
        logging.root.handlers = handlers  # the quantiser adds one


def _write_graph(name: str, path: Path, *, int8: bool) -> None:
    model = load_trained(MultitaskModel, name, attn_implementation="eager", dtype=torch.float32)
    model.lexical = None  # it reads whole texts, beside the graph
    is_large = 4 * model.num_parameters() > _LARGEST_SINGLE_FILE
    ids = torch.full((2, 3), model.config.vocab_size - 1)
    axes = {0: "documents", 1: "tokens"}
    with _quiet(), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        exact = Path(scratch, FILE_NAME)
        torch.onnx.export(
            _Graph(model).eval(),
            (ids, torch.tensor([[1, 1, 1], [1, 1, 0]])),
            exact,
            input_names=INPUTS,
            output_names=OUTPUTS[: 1 + (model.tagger is not None)],
            dynamic_shapes=(axes, axes),
            external_data=is_large,
            verbose=False,
        )
        import onnx
        from onnxruntime.quantization import quantize_dynamic

        graph = onnx.load(exact)
        # Stack traces, which would publish local paths.
        for node in graph.graph.node:
            del node.metadata_props[:]
        if not int8:
            onnx.save(graph, path, save_as_external_data=is_large, location=f"{FILE_NAME}.data")
            return
        del graph.graph.value_info[:]  # the quantiser infers shapes itself
        quantize_dynamic(
            graph,
            path,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,  # with all eight bits, sums overflow on x86 CPUs without VNNI
            use_external_data_format=is_large,
        )


def _agreement(original: Classifier, export: Classifier, rows: Dataset) -> dict[str, Any]:
    decoder = original.decoder
    logits = [each.run(rows["text"]).logits for each in (original, export)]
    first, second = ([as_set(label) for label in decoder.decide(own)[0]] for own in logits)
    differences = np.abs(decoder.probabilities(logits[0]) - decoder.probabilities(logits[1]))
    agreement = {
        "rows": len(rows),
        "same_prediction": _share_equal(first, second),
        "largest_score_difference": float(differences.max()),
    }
    if "label" in rows.column_names:
        truth = [as_set(label) for label in rows["label"][:]]
        agreement["accuracy_original"] = _share_equal(first, truth)
        agreement["accuracy_export"] = _share_equal(second, truth)
    return agreement


def _share_equal(first: list[set[str]], second: list[set[str]]) -> float:
    return sum(a == b for a, b in zip(first, second, strict=True)) / len(first)
