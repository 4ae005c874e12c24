"""`TrainingArguments` with defaults that train a good model, and the few settings that we add."""

import math
import os
from dataclasses import dataclass, field
from typing import Any

import torch
from accelerate.utils import parse_flag_from_env
from transformers import TrainingArguments

from mtl_subphrase.errors import UserError
from mtl_subphrase.evaluation.metrics import AVERAGES
from mtl_subphrase.training.hardware import has_fast_bf16

_UNSUPPORTED = {
    "deepspeed": "models are trained whole on each device",
    "fsdp": "models are trained whole on each device",
    "save_only_model": "a run could not resume",
    "ignore_data_skip": "a resumed run would repeat batches",
    "save_on_each_node": "all machines must share --output_dir",
    "enable_jit_checkpoint": "a run resumes from its regular checkpoints",
    "resume_from_checkpoint": "the same command resumes by itself",
}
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


def option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class RunArguments(TrainingArguments):
    """How to train. Settings left at None are chosen for the model, the data and the machine."""

    output_dir: str | None = option(None, "Default: a folder under runs/, named after the run.")
    overwrite_output_dir: bool = option(False, "Replace a finished or different run.")
    num_train_epochs: float | None = option(None, "Default: 5, and up to 20 on small data.")  # type: ignore[assignment]
    learning_rate: float | None = option(None, "Default: 3e-5 at width 768, more if narrower.")  # type: ignore[assignment]
    head_learning_rate: float | None = option(None, "For the new heads. Default: ten times more.")
    warmup_steps: float = option(0.1, "Steps, or a share of all steps if below 1.")
    per_device_train_batch_size: int = option(16, "Documents a step, for each process.")
    per_device_eval_batch_size: int = option(64, "Documents a pass when predicting.")
    total_batch_size: int | None = option(None, "Documents a step, however many processes run.")
    max_tokens_per_pass: int | None = option(None, "Larger batches are taken in parts.")
    bf16: bool | None = option(None, "Default: on where the hardware has it.")  # type: ignore[assignment]
    num_threads: int | None = option(None, "CPU threads for each process. Default: all cores.")
    eval_strategy: str = option("epoch", "When to validate: epoch, steps or no (only at the end).")
    metric_for_best_model: str | None = option("f1_macro", f"One of {', '.join(AVERAGES)}, loss.")
    load_best_model_at_end: bool = option(True, "Keep the best model on validation, not the last.")
    early_stopping_patience: int = option(3, "Validations without a gain to stop at; 0 for never.")
    save_total_limit: int | None = option(1, "Latest checkpoints to keep, besides the best.")
    logging_steps: float = option(50, "Steps between log lines.")
    logging_nan_inf_filter: bool = option(False, "Hide NaN losses. Makes each step wait for a GPU.")
    hub_private_repo: bool | None = option(True, "Set to false to push to a public repository.")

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
        for name, reason in _UNSUPPORTED.items():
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
class PresetRunArguments(RunArguments):
    """How to train a small network from scratch."""

    num_train_epochs: float | None = option(None, "Default: the preset's.")
    learning_rate: float | None = option(None, "Default: the preset's.")
    head_learning_rate: float | None = field(default=None, init=False)
    warmup_steps: float = option(0.02, "Steps, or a share of all steps if below 1.")
    per_device_train_batch_size: int = option(32, "Documents a step, for each process.")
    # Scores jump about until the rate has decayed, so a stop would come too soon.
    early_stopping_patience: int = option(0, "Validations without a gain to stop at; 0 for never.")
    logging_steps: float = option(200, "Steps between log lines.")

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
class TaggerRunArguments(PresetRunArguments):
    """How to train a tagger: a small network, or an encoder."""

    num_train_epochs: float | None = option(None, "Default: the preset's, or as in train.")
    learning_rate: float | None = option(None, "Default: the preset's, or as in train.")
    head_learning_rate: float | None = option(None, "For an encoder's head. Default: ten times.")
    warmup_steps: float = option(0.05, "Steps, or a share of all steps if below 1.")
    metric_for_best_model: str | None = option("f1_micro", f"One of {', '.join(AVERAGES)}, loss.")
