"""Run an ONNX export."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import torch
from transformers.utils import cached_file

from mtl_subphrase.errors import UserError, refuse_newer
from mtl_subphrase.extras import require
from mtl_subphrase.inference.predictions import NO_TAGS, Outputs

FILE_NAME = "model.onnx"
FORMAT_VERSION = 1
INPUTS, OUTPUTS = ["input_ids", "attention_mask"], ["logits", "tag_logits"]


class OnnxRunner:
    """Runs each window alone, one to a core.

    Nothing is padded, and int8 scales, which come from a pass's largest value, do not make one
    text's prediction depend on another's.
    """

    def __init__(self, path: str, *, is_one_file: bool) -> None:
        self._path, self._is_one_file = path, is_one_file
        self._session = cache(self._open)

    def _open(self, tagging: bool) -> Any:
        require("onnx")
        import onnx
        import onnxruntime as runtime

        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            model = self._path
            if self._is_one_file and not tagging:
                # The runtime would compute every output, whichever are asked for.
                parts = onnx.utils.Extractor(onnx.load(self._path))
                model = parts.extract_model(INPUTS, OUTPUTS[:1]).SerializeToString()
            return runtime.InferenceSession(
                model,
                options,
                ["CPUExecutionProvider"],
                disabled_optimizers=["SkipLayerNormFusion"],  # slower than the two steps apart
            )
        except Exception as error:  # their errors share no other base class
            raise UserError(f"Could not load {self._path}: {error}") from error

    @classmethod
    def load(cls, name: str, config: Any) -> OnnxRunner:
        refuse_newer(config.onnx_export["format_version"], FORMAT_VERSION, "This export")
        try:
            path = cached_file(name, FILE_NAME)
            for weights in config.onnx_export["weight_files"]:
                cached_file(name, weights)
        except OSError as error:
            raise UserError(f"Could not load the export '{name}': {error}") from error
        return cls(str(path), is_one_file=not config.onnx_export["weight_files"])

    def __call__(self, windows: list[np.ndarray], tagging: bool) -> Outputs:
        session = self._session(tagging)

        def run(window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            ids = window[None].astype(np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
            logits, *tags = session.run(OUTPUTS[: 1 + tagging], inputs)
            return logits[0], tags[0][0].argmax(-1).astype(np.int16) if tags else NO_TAGS

        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return list(pool.map(run, windows))
