"""BertGCN (Lin et al., 2021), on any encoder."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig

from mtl_subphrase.errors import refuse_newer
from mtl_subphrase.layers.gcn import Gcn
from mtl_subphrase.layers.pack import Pack
from mtl_subphrase.models.graph import Graph
from mtl_subphrase.models.multitask import MultitaskModel, MultitaskOutput
from mtl_subphrase.models.whole_texts import cut_padded

FORMAT_VERSION = 1


class _Scaling(nn.Module):
    """A mixture has no last linear layer to take the adjustments made after training."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Buffer(torch.ones(classes)), nn.Buffer(torch.zeros(classes))


class GcnModel(MultitaskModel):
    """Mixes the probabilities of the stock head and of a GCN that starts from its vectors.

    It is transductive: the texts that it is tested on are in the graph that it is trained on.
    A new text is joined to its words, and reads what they learned there.
    """

    def __init__(self, config: PreTrainedConfig) -> None:
        refuse_newer(config.gcn["format_version"], FORMAT_VERSION, "This model")
        super().__init__(config)
        sizes = {name: config.gcn[name] for name in ("width", "words", "documents")}
        classes = len(config.id2label or ())
        self.gcn, self.scaling = Gcn(config.hidden_size, classes, **sizes), _Scaling(classes)
        self.post_init()

    @property
    def last_layer(self) -> Any:
        return self.scaling

    def start(self, texts: Sequence[np.ndarray], graph: Graph) -> None:
        """Get ready to train on the graph of these texts, whose places are their nodes."""
        self.gcn.start(texts, graph.words, graph.idf, graph.pmi)
        self.scaling = _Scaling(len(self.scaling.bias))

    def forget_documents(self) -> None:
        self.gcn.memory, self.config.gcn["documents"] = self.gcn.memory[:0].clone(), 0

    def forward(  # type: ignore[override]
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        pack: Pack | None = None,
        totals: Mapping[str, float] | None = None,
        texts: Sequence[np.ndarray] | None = None,
        nodes: np.ndarray | None = None,
        tagging: bool = False,
        vectors_only: bool = False,
    ) -> MultitaskOutput:
        """Run a padded batch of whole texts, or first windows with their `texts` or `nodes`.

        With `vectors_only`, the encoder's vectors are returned in place of logits.
        """
        if texts is None and nodes is None:
            texts, input_ids, attention_mask = cut_padded(input_ids, attention_mask, self.config)
        logits, states = self._encode(input_ids, attention_mask, None, pack)
        vectors = states[:, 0] if pack is None else pack.first(states[0])
        if vectors_only:
            return MultitaskOutput(logits=vectors)
        of_graph = self.gcn(vectors, texts) if nodes is None else self.gcn.of_nodes(vectors, nodes)
        share = torch.tensor(self.config.gcn["weight"])
        mixed = torch.logaddexp(
            of_graph.log_softmax(-1) + share.log(),
            logits.float().log_softmax(-1) + (-share).log1p(),
        )
        logits = mixed * self.scaling.weight + self.scaling.bias
        loss = None if labels is None else self._class_loss(logits, labels, totals)
        return MultitaskOutput(loss=loss, logits=logits)
