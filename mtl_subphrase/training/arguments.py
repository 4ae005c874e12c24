"""`TrainingArguments` with our settings, checked and fitted to the machine."""

import math
import os
from dataclasses import dataclass

import torch
from accelerate.utils import parse_flag_from_env
from transformers import TrainingArguments

from mtl_subphrase.errors import UserError
from mtl_subphrase.names import AVERAGES
from mtl_subphrase.settings.run import (
    UNSUPPORTED,
    PresetRunSettings,
    PretrainingRunSettings,
    RunSettings,
    TaggerRunSettings,
)
from mtl_subphrase.training.hardware import has_fast_bf16

_FEWEST_STEPS, _MOST_STRETCH = 700, 10
_POSITIVE = (
    "per_device_train_batch_size",
    "per_device_eval_batch_size",
    "gradient_accumulation_steps",
    "total_batch_size",
    "max_tokens_per_pass",
    "num_train_epochs",
    "num_threads",
)


@dataclass
class RunArguments(RunSettings, TrainingArguments):  # type: ignore[misc]
    """How to train. Settings left at None are chosen for the model, the data and the machine."""

    def __post_init__(self) -> None:
        self._check()
        no_accelerator = not torch.accelerator.is_available()
        self.use_cpu = self.use_cpu or no_accelerator or parse_flag_from_env("ACCELERATE_USE_CPU")
        if self.bf16 is None:
            launched_with = os.environ.get("ACCELERATE_MIXED_PRECISION")
            self.fp16 = self.fp16 or launched_with == "fp16"
            self.bf16 = not self.fp16 and has_fast_bf16(on_cpu=self.use_cpu)
        # The stock checks tie saving to validation. Here the best step is saved in any case.
        keep_best, self.load_best_model_at_end = self.load_best_model_at_end, False
        output_dir = self.output_dir
        try:
            super().__post_init__()
        except ValueError as error:
            raise UserError(str(error)) from error
        self.load_best_model_at_end = keep_best
        self.output_dir = output_dir and self.output_dir
        self.mixed_precision = "fp16" if self.fp16 else "bf16" if self.bf16 else "no"
        self._n_gpu = min(self.n_gpu, 1)  # DataParallel would cut a pack in the wrong place

    def _check(self) -> None:
        for name, reason in UNSUPPORTED.items():
            if getattr(self, name):
                raise UserError(f"--{name} is not supported: {reason}.")
        for name in _POSITIVE:
            if getattr(self, name) is not None and not getattr(self, name) > 0:
                raise UserError(f"--{name} must be above 0.")
        for name in ("learning_rate", "head_learning_rate", "seed", "data_seed"):
            if not (getattr(self, name) or 0) >= 0:
                raise UserError(f"--{name} cannot be negative.")
        if (self.metric_for_best_model or "").removeprefix("eval_") not in (*AVERAGES, "loss"):
            raise UserError(f"--metric_for_best_model takes {', '.join(AVERAGES)} or loss.")

    @property
    def seed_for_data(self) -> int:
        return self.seed if self.data_seed is None else self.data_seed

    @property
    def documents_per_step(self) -> int:
        per_process = self.per_device_train_batch_size * self.gradient_accumulation_steps
        return self.total_batch_size or per_process * self.world_size


@dataclass
class PresetRunArguments(PresetRunSettings, RunArguments):  # type: ignore[misc]
    """How to train a small network from scratch."""

    def settle(self, learning_rate: float, epochs: float) -> None:
        """Take a small network's values where the user gave none."""
        if self.activation_checkpointing or self.gradient_checkpointing:
            raise UserError(
                "These networks have no --activation_checkpointing. Lower --max_tokens_per_pass."
            )
        self.learning_rate = learning_rate if self.learning_rate is None else self.learning_rate
        self.head_learning_rate = self.learning_rate
        self.num_train_epochs = self.num_train_epochs or epochs

    def settle_for_preset(self, learning_rate: float, epochs: int, rows: int) -> None:
        # On small data, a preset's epochs are too few steps to learn from.
        steps = epochs * math.ceil(rows / self.documents_per_step)
        self.settle(learning_rate, epochs * min(_MOST_STRETCH, math.ceil(_FEWEST_STEPS / steps)))


@dataclass
class TaggerRunArguments(TaggerRunSettings, PresetRunArguments):  # type: ignore[misc]
    """How to train a tagger: a small network, or an encoder."""


@dataclass
class PretrainingRunArguments(PretrainingRunSettings, PresetRunArguments):  # type: ignore[misc]
    """How to pretrain vectors."""

    def _check(self) -> None:
        super()._check()
        if self.metric_for_best_model not in ("loss", "eval_loss"):
            raise UserError("Without labels, --metric_for_best_model can only be loss.")
