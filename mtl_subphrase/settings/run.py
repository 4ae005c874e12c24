"""The flags that we add to `TrainingArguments`, or give other defaults."""

from dataclasses import dataclass, field
from typing import Any

from mtl_subphrase.names import AVERAGES

UNSUPPORTED = {
    "deepspeed": "models are trained whole on each device",
    "fsdp": "models are trained whole on each device",
    "save_only_model": "a run could not resume",
    "ignore_data_skip": "a resumed run would repeat batches",
    "save_on_each_node": "all machines must share --output_dir",
    "enable_jit_checkpoint": "a run resumes from its regular checkpoints",
    "resume_from_checkpoint": "the same command resumes by itself",
}


def option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class RunSettings:
    output_dir: str | None = option(None, "Default: a folder under runs/, named after the run.")
    overwrite_output_dir: bool = option(False, "Replace a finished or different run.")
    num_train_epochs: float | None = option(None, "Default: 5, and up to 20 on small data.")
    learning_rate: float | None = option(None, "Default: 3e-5 at width 768, more if narrower.")
    head_learning_rate: float | None = option(None, "For the new heads. Default: ten times more.")
    warmup_steps: float = option(0.1, "Steps, or a share of all steps if below 1.")
    per_device_train_batch_size: int = option(16, "Documents a step, for each process.")
    per_device_eval_batch_size: int = option(64, "Documents a pass when predicting.")
    total_batch_size: int | None = option(None, "Documents a step, however many processes run.")
    max_tokens_per_pass: int | None = option(None, "Larger batches are taken in parts.")
    bf16: bool | None = option(None, "Default: on where the hardware has it.")
    num_threads: int | None = option(None, "CPU threads for each process. Default: all cores.")
    eval_strategy: str = option("epoch", "When to validate: epoch, steps or no (only at the end).")
    metric_for_best_model: str | None = option("f1_macro", f"One of {', '.join(AVERAGES)}, loss.")
    load_best_model_at_end: bool = option(True, "Keep the best model on validation, not the last.")
    early_stopping_patience: int = option(3, "Validations without a gain to stop at; 0 for never.")
    save_total_limit: int | None = option(1, "Latest checkpoints to keep, besides the best.")
    logging_steps: float = option(50, "Steps between log lines.")
    logging_nan_inf_filter: bool = option(False, "Hide NaN losses. Makes each step wait for a GPU.")
    hub_private_repo: bool | None = option(True, "Set to false to push to a public repository.")


@dataclass
class PresetRunSettings(RunSettings):
    num_train_epochs: float | None = option(None, "Default: the preset's.")
    learning_rate: float | None = option(None, "Default: the preset's.")
    head_learning_rate: float | None = field(default=None, init=False)
    warmup_steps: float = option(0.02, "Steps, or a share of all steps if below 1.")
    per_device_train_batch_size: int = option(32, "Documents a step, for each process.")
    # Scores jump about until the rate has decayed, so a stop would come too soon.
    early_stopping_patience: int = option(0, "Validations without a gain to stop at; 0 for never.")
    logging_steps: float = option(200, "Steps between log lines.")


@dataclass
class TaggerRunSettings(PresetRunSettings):
    num_train_epochs: float | None = option(None, "Default: the preset's, or as in train.")
    learning_rate: float | None = option(None, "Default: the preset's, or as in train.")
    head_learning_rate: float | None = option(None, "For an encoder's head. Default: ten times.")
    warmup_steps: float = option(0.05, "Steps, or a share of all steps if below 1.")
    metric_for_best_model: str | None = option("f1_micro", f"One of {', '.join(AVERAGES)}, loss.")


@dataclass
class PretrainingRunSettings(PresetRunSettings):
    metric_for_best_model: str | None = option("loss", "Only loss.")
