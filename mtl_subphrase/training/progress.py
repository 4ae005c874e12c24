"""Progress on standard error."""

import logging
import math
from typing import Any

from tqdm.auto import tqdm
from transformers import TrainerCallback, TrainerState

from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)


class Progress(TrainerCallback):
    """A bar whose time left is right after a resume too, and a line for each log entry."""

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        self.bar = tqdm(
            desc="Training",
            total=state.max_steps,
            initial=state.global_step,
            unit="step",
            smoothing=0,
            dynamic_ncols=True,
            disable=args.disable_tqdm or args.process_index != 0,
        )

    def on_step_end(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        self.bar.update()

    def on_log(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        logs = kwargs["logs"]
        if not math.isfinite(logs.get("loss", 0) + logs.get("eval_loss", 0)):
            raise UserError(
                f"The loss is not finite at step {state.global_step}. Lower --learning_rate."
            )
        if "train_runtime" not in logs:
            with tqdm.external_write_mode():
                values = ", ".join(f"{name} {value:.4g}" for name, value in logs.items())
                logger.info("step %d: %s", state.global_step, values)

    def on_train_end(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        self.bar.close()
