"""ELMo's published weights: an HDF5 file, with its options beside it."""

from pathlib import Path

import h5py
import torch
from torch import Tensor

from mtl_subphrase.atomic import read_json
from mtl_subphrase.errors import UserError
from mtl_subphrase.models.composed import build
from mtl_subphrase.models.vectors.embedder import Pretrained


def read_elmo(path: Path) -> Pretrained:
    named = path.with_name(f"{path.stem.replace('weights', 'options')}.json")
    found = [file for file in (named, path.with_name("options.json")) if file.is_file()]
    if not found:
        raise UserError(f"ELMo's weights need their options beside them, in {named}.")
    options = read_json(found[0])
    lstm, cnn = options["lstm"], options["char_cnn"]
    part = {
        "type": "elmo",
        "state_width": lstm["projection_dim"],
        "cells": lstm["dim"],
        "layers": lstm["n_layers"],
        "cell_clip": lstm["cell_clip"],
        "state_clip": lstm["proj_clip"],
        "skip_connections": lstm["use_skip_connections"],
        "character_width": cnn["embedding"]["dim"],
        "filters": cnn["filters"],
        "activation": cnn["activation"],
        "highways": cnn["n_highway"],
        "max_characters": cnn["max_characters_per_token"],
    }
    with h5py.File(path, "r") as file:

        def read(name: str) -> Tensor:
            return torch.from_numpy(file[name][...]).float()

        weights = {"words.embedding.weight": read("char_embed")}

        def layer(ours: str, weight: Tensor, bias: str | None = None) -> None:
            # TensorFlow's axes are PyTorch's in reverse.
            weights[f"{ours}.weight"] = weight.permute(*reversed(range(weight.ndim))).contiguous()
            if bias:
                weights[f"{ours}.bias"] = read(bias)

        for i in range(len(cnn["filters"])):
            layer(f"words.convolutions.{i}", read(f"CNN/W_cnn_{i}")[0], f"CNN/b_cnn_{i}")
        for i in range(cnn["n_highway"]):
            for gate in ("transform", "carry"):
                theirs = f"CNN_high_{i}"
                layer(
                    f"words.highways.{i}.{gate}", read(f"{theirs}/W_{gate}"), f"{theirs}/b_{gate}"
                )
        layer("words.projection", read("CNN_proj/W_proj"), "CNN_proj/b_proj")
        for side in range(2):
            for i in range(lstm["n_layers"]):
                ours = f"directions.{side}.{i}"
                theirs = f"RNN_{side}/RNN/MultiRNNCell/Cell{i}/LSTMCell"
                for_input, for_state = read(f"{theirs}/W_0").chunk(2)
                layer(f"{ours}.input", for_input, f"{theirs}/B")
                layer(f"{ours}.recurrent", for_state)
                layer(f"{ours}.projection", read(f"{theirs}/W_P_0"))
    with torch.device("meta"):
        expected = build(part).language_model.state_dict()
    if any(weights[name].shape != weight.shape for name, weight in expected.items()):
        raise UserError(f"{path} and {found[0]} do not belong together: their sizes differ.")
    return Pretrained("elmo", part, weights)
