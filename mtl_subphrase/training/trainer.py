"""The Trainer that every model shares."""

import copy
import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers import IntervalStrategy, PreTrainedModel, PrinterCallback, ProgressCallback
from transformers.trainer_utils import SaveStrategy, TrainOutput

from mtl_subphrase.errors import UserError
from mtl_subphrase.inference.predictions import Predictions, TorchRunner, predict
from mtl_subphrase.models.collator import Document, collator_for
from mtl_subphrase.models.composed import WordsModel
from mtl_subphrase.models.packing import is_packed
from mtl_subphrase.models.splitter import Splitter, is_out_of_memory
from mtl_subphrase.training.arguments import RunArguments
from mtl_subphrase.training.batches import Batches, FreshDocuments, TrainingDocuments, deal
from mtl_subphrase.training.clipping import clip_in_next_step
from mtl_subphrase.training.progress import Progress
from mtl_subphrase.training.used_rows import only_used_rows

_STILL_WITHOUT_GRADIENT = ("adamw_torch_fused", "adamw_torch", "sgd")


class Trainer(transformers.Trainer):
    """Takes each step's batch whole, and shares it out among processes and passes by tokens.

    Every pass divides its summed loss by the whole batch's counts, so the gradient is the same
    however the batch is cut.
    """

    args: RunArguments
    loss_is_scaled_for_ga = True

    def __init__(
        self,
        model: PreTrainedModel,
        args: RunArguments,
        *,
        train_dataset: TrainingDocuments,
        eval_dataset: Sequence[Document],
        score: Callable[[Predictions], dict[str, float]],
        **kwargs: Any,
    ) -> None:
        self.batches = Batches(
            train_dataset,
            args.documents_per_step,
            args.seed_for_data,
            shuffle=args.train_sampling_strategy != "sequential",
            drop_last=args.dataloader_drop_last,
        )
        self.min_passes = args.gradient_accumulation_steps
        self.score = score
        self.collator = collator_for(model)
        super().__init__(
            model,
            _for_stock_loop(args, model, len(self.batches)),
            data_collator=self.collator,
            train_dataset=train_dataset,
            eval_dataset=eval_dataset,
            **kwargs,
        )
        self.splitter = Splitter(self.collator, args.max_tokens_per_pass)
        self.remove_callback(PrinterCallback if args.disable_tqdm else ProgressCallback)
        self.add_callback(Progress)

    def train(self, *args: Any, **kwargs: Any) -> TrainOutput:
        documents = self.batches.dataset
        moves_unused = self.args.weight_decay or self.args.optim not in _STILL_WITHOUT_GRADIENT
        has_table = not isinstance(self.model, WordsModel)
        # Fresh typos can bring any token.
        if moves_unused or isinstance(documents, FreshDocuments) or not has_table:
            return super().train(*args, **kwargs)
        with only_used_rows(self.collator.model, documents):
            return super().train(*args, **kwargs)

    def get_train_dataloader(self) -> Any:
        return self.batches

    def get_resumed_dataloader(self, dataloader: Any, num_batches: int) -> Any:
        return replace(dataloader, first_step=num_batches)

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        if self.optimizer is not None:
            return self.optimizer
        optimizer = super().create_optimizer(model)
        pretrained = set(self.collator.model.base_model.parameters())
        for group in list(optimizer.param_groups):
            heads = [p for p in group["params"] if p not in pretrained]
            group["params"] = [p for p in group["params"] if p in pretrained]
            optimizer.add_param_group(
                {**group, "params": heads, "lr": self.args.head_learning_rate}
            )
        return optimizer

    def training_step(self, model: nn.Module, inputs: dict[str, Any], *_: Any) -> Tensor:
        documents = inputs["documents"]
        lengths = [len(document["input_ids"]) for document in documents]
        self.state.num_input_tokens_seen += sum(lengths)
        share = [documents[i] for i in deal(lengths, self.args.world_size)[self.args.process_index]]
        # Gradients are averaged over processes. One without a document must still take part.
        weight = self.args.world_size if share else 0
        share = share or documents[:1]
        extras = {"totals": self.collator.count_targets(documents), "weight": weight}
        size = math.ceil(len(share) / self.min_passes)
        batches = [share[start : start + size] for start in range(0, len(share), size)]
        return self.splitter.run(lambda parts: self._accumulate(model, parts, extras), batches)

    def _accumulate(
        self, model: nn.Module, parts: list[Sequence[Document]], extras: dict[str, Any]
    ) -> Tensor:
        losses = []
        try:
            for part in parts:
                is_last = part is parts[-1]
                self._forward_is_done = False
                with (
                    nullcontext() if is_last else self.accelerator.no_sync(model),
                    self.splitter.saving_memory(part),
                ):
                    losses.append(super().training_step(model, self.collator(part) | extras))
        except RuntimeError as error:
            model.zero_grad()  # the step starts again
            exchanging = self.args.world_size > 1 and is_last and self._forward_is_done
            if exchanging and is_out_of_memory(error):
                raise UserError(
                    "Out of memory while processes were exchanging gradients. Resume with "
                    f"--max_tokens_per_pass {self.collator.size(part) // 2}."
                ) from error
            raise
        return torch.stack(losses).sum()

    def compute_loss(self, model: nn.Module, inputs: dict[str, Any], **_: Any) -> Tensor:  # type: ignore[override]
        weight = inputs.pop("weight")
        loss = model(**inputs).loss * weight
        self._forward_is_done = True
        return loss

    def _clip_grad_norm(self, model: nn.Module) -> Tensor:
        optimizer = getattr(
            self.optimizer, "optimizer", self.optimizer
        )  # inside Accelerate's wrapper
        on_cpu = self.args.device.type == "cpu" and not self.args.fp16
        if on_cpu and isinstance(optimizer, torch.optim.AdamW) and optimizer.defaults["fused"]:
            return clip_in_next_step(optimizer, self.args.max_grad_norm)
        return super()._clip_grad_norm(model)

    def evaluate(self, **_: Any) -> dict[str, float]:  # type: ignore[override]
        predictions = predict(
            self.eval_dataset,  # type: ignore[arg-type]
            TorchRunner(self.splitter),
            batch_size=self.args.per_device_eval_batch_size,
            tagging=False,
            processes=self.args.distributed_state,
            progress=not self.args.disable_tqdm,
        )
        metrics = {f"eval_{name}": value for name, value in self.score(predictions).items()}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(
            self.args, self.state, self.control, metrics
        )
        return metrics


def _for_stock_loop(
    args: RunArguments, model: PreTrainedModel, steps_per_epoch: int
) -> RunArguments:
    """Copy `args`, settling the open defaults and switching off what is done outside that loop."""
    args = copy.copy(args)
    if args.num_train_epochs is None:
        # Small datasets need more passes to get a few hundred updates.
        args.num_train_epochs = min(20, max(5, math.ceil(300 / steps_per_epoch)))
    if args.learning_rate is None:
        args.learning_rate = min(2e-4, 3e-5 * (768 / model.config.hidden_size) ** 2)
    if args.head_learning_rate is None:
        args.head_learning_rate = 10 * args.learning_rate
    uses_all = is_packed(model.config) or isinstance(model, WordsModel)
    if args.ddp_find_unused_parameters is None and uses_all:
        args.ddp_find_unused_parameters = False
    # Counted in steps, a validation precedes its step's one checkpoint, so a resume never skips it.
    if args.eval_strategy == IntervalStrategy.EPOCH:
        args.eval_strategy, args.eval_steps = IntervalStrategy.STEPS, steps_per_epoch
    if args.save_strategy == SaveStrategy.EPOCH:
        args.save_strategy, args.save_steps = SaveStrategy.STEPS, steps_per_epoch
    elif args.save_strategy == SaveStrategy.BEST:
        args.save_strategy = SaveStrategy.NO
    args.gradient_accumulation_steps = 1  # a step's passes run inside `training_step`
    args.ddp_broadcast_buffers = False  # processes differ in their number of passes
    args.auto_find_batch_size = False
    args.include_num_input_tokens_seen = "no"
    args.load_best_model_at_end, args.save_total_limit = False, None  # see `Checkpoints`
    args.push_to_hub, args.hub_token = False, None  # these arguments are pickled into checkpoints
    return args
