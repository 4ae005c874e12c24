"""Cut a batch into passes that fit in memory."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from accelerate.utils.memory import clear_device_cache, should_reduce_batch_size

from mtl_subphrase.errors import UserError
from mtl_subphrase.models.collator import Collator, Document, window_lengths

logger = logging.getLogger(__name__)


class Splitter:
    """Keeps each pass within a number of tokens, and lowers it when memory runs out."""

    def __init__(self, collator: Collator, max_tokens: int | None = None) -> None:
        self.collator = collator
        on_cpu = collator.model.device.type == "cpu"
        self.max_tokens = max_tokens or (collator.cpu_tokens if on_cpu else sys.maxsize)

    def run[Result](
        self,
        work: Callable[[list[Sequence[Document]]], Result],
        batches: Sequence[Sequence[Document]],
    ) -> Result:
        """Call `work` on the batches' parts, in order, and afresh whenever memory runs out."""
        while True:
            parts = [part for batch in batches for part in self._fit(batch)]
            try:
                return work(parts)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            # Outside the handler, whose traceback would keep the failed pass's tensors alive.
            clear_device_cache(garbage_collection=True)
            divisible = [self.collator.size(part) for part in parts if len(part) > 1]
            if not divisible:
                raise UserError(
                    "Out of memory on a single document. Lower --max_length or --max_windows, "
                    "choose a smaller model, or add --activation_checkpointing."
                )
            self.max_tokens = max(divisible) // 2
            logger.warning("Out of memory: going on with %d tokens a pass.", self.max_tokens)

    @contextmanager
    def saving_memory(self, part: Sequence[Document]) -> Iterator[None]:
        """Recompute activations for one document whose windows outgrow a pass."""
        model = self.collator.model
        if (
            len(part) > 1
            or len(window_lengths(*part)) == 1
            or self.collator.size(part) <= min(self.max_tokens, self.collator.cpu_tokens)
            or not model.supports_gradient_checkpointing
            or model.is_activation_checkpointing
        ):
            yield
            return
        model.activation_checkpointing_enable()
        try:
            yield
        finally:
            model.activation_checkpointing_disable()
            model.disable_input_require_grads()

    def _fit(self, documents: Sequence[Document]) -> list[Sequence[Document]]:
        if len(documents) == 1 or self.collator.size(documents) <= self.max_tokens:
            return [documents]
        middle = len(documents) // 2
        return self._fit(documents[:middle]) + self._fit(documents[middle:])


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or should_reduce_batch_size(error)
