"""Checkpoints that survive a kill at any moment, the choice of the best, and early stopping."""

import logging
import shutil
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import wait_for_everyone
from transformers import TrainerCallback, TrainerControl, TrainerState

from mtl_subphrase.atomic import mark_of, read_json, write_json
from mtl_subphrase.errors import UserError
from mtl_subphrase.training.arguments import RunArguments
from mtl_subphrase.training.hardware import memory_in_use

logger = logging.getLogger(__name__)

# The Trainer's saves are not atomic. A checkpoint counts only once this file is in it.
_RECORD_NAME = "record.json"


@dataclass
class Record:
    """How far a training has come."""

    steps: int = 0
    finished: bool = False
    best_step: int = 0
    best_scores: dict[str, float] = field(default_factory=dict)
    validations_since_best: int = 0
    seconds: float = 0.0
    step_seconds: float = 0.0  # without validating and saving
    tokens: int = 0
    settings: dict[str, float] = field(default_factory=dict)  # as settled for this model and data
    history: list[dict[str, float]] = field(default_factory=list)
    marks: dict[str, str] = field(default_factory=dict)  # of the checkpoint's other files

    def summary(self) -> dict[str, Any]:
        """Return the entry `train` of `results.json`."""
        return {
            "seconds": self.seconds,
            "tokens_per_second": self.tokens / self.step_seconds,
            "steps": self.steps,
            "best_step": self.best_step,
            **self.settings,
            "history": self.history,
        }


def merit(scores: dict[str, float], args: RunArguments) -> tuple[float, float]:
    """Order validation scores: by the chosen metric, then by loss, as small sets often tie."""
    value = scores[str(args.metric_for_best_model).removeprefix("eval_")]
    return value if args.greater_is_better else -value, -scores["loss"]


class Checkpoints(TrainerCallback):
    """Keeps the `Record` of the training in `folder`, and only the checkpoints that it needs."""

    def __init__(self, folder: Path, args: RunArguments) -> None:
        self.folder, self.args = folder, args
        self.record = self._last_sound_record()
        self._time = 0.0

    def _last_sound_record(self) -> Record:
        """Pass over checkpoints that were damaged later, as by a power cut or a broken copy."""
        for step in reversed(self._complete_steps()):
            try:
                record = self._verified(step)
                if record.best_step not in (0, step):
                    self._verified(record.best_step)
                return record
            except (OSError, TypeError, UserError) as error:
                logger.warning("Not resuming from %s: %s", self.path(step), error)
                (self.path(step) / _RECORD_NAME).unlink(missing_ok=True)
        return Record()

    def _verified(self, step: int) -> Record:
        record = Record(**read_json(self.path(step) / _RECORD_NAME))
        for name, mark in record.marks.items():
            if mark_of(file := self.path(step) / name) != mark:
                raise UserError(f"{file} is damaged.")
        return record

    def path(self, step: int) -> Path:
        return self.folder / f"checkpoint-{step}"

    def _complete_steps(self) -> list[int]:
        records = self.folder.glob(f"checkpoint-*/{_RECORD_NAME}")
        return sorted(int(record.parent.name.removeprefix("checkpoint-")) for record in records)

    def _tick(self, *, training: bool) -> None:
        if self.args.device.type == "cuda":
            torch.cuda.synchronize()
        previous, self._time = self._time, time.perf_counter()
        self.record.seconds += self._time - previous
        self.record.step_seconds += (self._time - previous) * training

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        names = ("learning_rate", "head_learning_rate", "num_train_epochs")
        self.record.settings = {name: getattr(args, name) for name in names}
        self._time = time.perf_counter()

    def on_step_end(
        self, args: Any, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        if control.should_training_stop:
            control.should_evaluate = control.should_save = True
        control.should_log |= control.should_evaluate  # a short run gets a loss curve too
        if control.should_log or control.should_evaluate or control.should_save:
            self._tick(training=True)
            self.record.steps, self.record.tokens = state.global_step, state.num_input_tokens_seen

    def on_log(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        if "train_runtime" not in kwargs["logs"]:
            costs = {
                "step_seconds": self.record.step_seconds,
                "tokens": self.record.tokens,
                "memory_bytes": memory_in_use(args.device),
            }
            self.record.history.append({"step": state.global_step, **kwargs["logs"], **costs})

    def on_evaluate(
        self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        self._tick(training=False)
        if state.global_step == 0:  # --eval_on_start
            return
        record = self.record
        scores = {name.removeprefix("eval_"): value for name, value in kwargs["metrics"].items()}
        record.validations_since_best += 1
        if (
            not record.best_scores
            or not self.args.load_best_model_at_end
            or merit(scores, self.args) > merit(record.best_scores, self.args)
        ):
            record.best_step, record.best_scores = state.global_step, scores
            record.validations_since_best = 0
            control.should_save = True
        if 0 < self.args.early_stopping_patience <= record.validations_since_best:
            control.should_training_stop = control.should_save = True
        control.should_save |= args.save_strategy != "no"

    def on_save(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        wait_for_everyone()  # each process saves its own random state
        self._tick(training=False)
        self.record.finished = control.should_training_stop
        if args.process_index == 0:
            folder = self.path(state.global_step)
            files = (file for file in folder.iterdir() if file.is_file())
            self.record.marks = {f.name: mark_of(f) for f in files if f.name != _RECORD_NAME}
            write_json(folder / _RECORD_NAME, asdict(self.record))
            self._prune()

    def _prune(self) -> None:
        latest = self._complete_steps()[-(self.args.save_total_limit or 0) :]
        keep = {self.path(step) for step in (*latest, self.record.best_step)}
        for checkpoint in set(self.folder.glob("checkpoint-*")) - keep:
            if checkpoint.name.removeprefix("checkpoint-").isdigit():
                (checkpoint / _RECORD_NAME).unlink(missing_ok=True)
                shutil.rmtree(checkpoint)
