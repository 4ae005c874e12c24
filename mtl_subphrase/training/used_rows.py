"""Train only the rows of the token table that the training documents use.

A row without a gradient never moves under Adam, so the weights come out the same. The optimizer is
spared a fifth of RoBERTa's weights, and two thirds of XLM-R's, at every step.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from mtl_subphrase.models.collator import Document


class _UsedRows(nn.Module):
    """Stands in for a table, and is saved and loaded as the whole of it."""

    def __init__(self, table: nn.Embedding, is_used: Tensor) -> None:
        super().__init__()
        self._table = (table,)  # in a tuple, so that its weight is not among the parameters
        self.ids = is_used.nonzero().squeeze(1)
        # An id that was not announced is an index error, never another token's row.
        self.row_of = torch.where(is_used, is_used.cumsum(0) - 1, -1)
        self.padding_row = (
            None if table.padding_idx is None else int(self.row_of[table.padding_idx])
        )
        self.rows = nn.Parameter(table.weight.detach()[self.ids])

    def whole_table(self) -> nn.Embedding:
        (table,) = self._table
        table.weight.detach().index_copy_(0, self.ids, self.rows.detach())
        return table

    def train(self, mode: bool = True) -> Self:
        if self.training and not mode:
            self.whole_table()
        return super().train(mode)

    def forward(self, input_ids: Tensor) -> Tensor:
        if not self.training:
            return self._table[0](input_ids)
        return nn.functional.embedding(self.row_of[input_ids], self.rows, self.padding_row)

    def _save_to_state_dict(self, *args: Any) -> None:
        self.whole_table()._save_to_state_dict(*args)

    def _load_from_state_dict(self, *args: Any) -> None:
        (table,) = self._table
        table._load_from_state_dict(*args)
        self.rows.detach().copy_(table.weight.detach()[self.ids])


@contextmanager
def only_used_rows(model: PreTrainedModel, documents: Iterable[Document]) -> Iterator[None]:
    """Within this, the model's parameters hold only the rows for these documents."""
    table = model.get_input_embeddings()
    if type(table) is not nn.Embedding or not table.weight.requires_grad:
        yield
        return
    is_used = np.zeros(table.num_embeddings, dtype=bool)
    is_used[model.config.pad_token_id or 0] = True  # what the collator fills with
    if table.padding_idx is not None:
        is_used[table.padding_idx] = True
    for document in documents:
        is_used[document["input_ids"]] = True
    stand_in = _UsedRows(table, torch.from_numpy(is_used).to(table.weight.device))
    model.set_input_embeddings(stand_in.train(model.training))
    try:
        yield
    finally:
        model.set_input_embeddings(stand_in.whole_table())
