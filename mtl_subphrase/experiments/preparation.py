"""What experiments do before they train: name the run, read its data and load its encoder."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from mtl_subphrase.data.arguments import DataArguments
from mtl_subphrase.data.corpus import split_corpus
from mtl_subphrase.data.origin import Origin
from mtl_subphrase.data.reading import read_labelled
from mtl_subphrase.data.sources import Source
from mtl_subphrase.errors import UserError
from mtl_subphrase.models.own_config import as_own, as_stock
from mtl_subphrase.models.packing import longest_input
from mtl_subphrase.models.restoring_tokenizer import RestoringTokenizer
from mtl_subphrase.names import slug
from mtl_subphrase.noise.arguments import ProtocolArguments
from mtl_subphrase.noise.protocols import Conditions, apply_protocol
from mtl_subphrase.noise.typos import Noise
from mtl_subphrase.pretrained import load_config, load_tokenizer
from mtl_subphrase.training.arguments import RunArguments

logger = logging.getLogger(__name__)


def name_run(
    args: RunArguments,
    dataset: str,
    model: Sequence[str],
    protocol: ProtocolArguments | None = None,
) -> None:
    """Fill in an unset `args.output_dir`."""
    parts = [Path(dataset).stem, *model]
    if protocol and protocol.protocol != "original":
        parts += protocol.protocol, f"p{protocol.level:g}"
    if args.output_dir is None:
        args.output_dir = str(Path("runs", f"{slug('-'.join(parts))}-seed{args.seed}"))


def prepare_data(
    data: DataArguments,
    source: Source | None,
    protocol: ProtocolArguments,
    noise: Noise | None,
    seed: int,
    *,
    tagged: bool = False,
) -> tuple[Conditions, dict[str, Any]]:
    """Read, split and spell-check. Return that, and what the model is to remember of the data."""
    labelled = read_labelled(data.dataset if source is None else source, data, tagged=tagged)
    corpus = split_corpus(labelled, data, seed)
    logger.info("Rows: %s.", ", ".join(f"{n} {split}" for split, n in corpus.num_rows.items()))
    origin = Origin(labelled.layout, labelled.texts_digest(), seed, data.validation_fraction)
    return apply_protocol(corpus, protocol, noise), asdict(origin)


def prepare_encoder(
    name: str, max_length: int, restorable: Sequence[str] | None, **tokenizer_options: Any
) -> tuple[PreTrainedConfig, PreTrainedTokenizerBase]:
    """Load its config and tokenizer. With `restorable` texts, it restores typos in their words."""
    config, tokenizer = as_stock(load_config(name)), load_tokenizer(name, **tokenizer_options)
    shortest = tokenizer.num_special_tokens_to_add() + 1
    longest = longest_input(config, tokenizer.model_max_length)
    if not shortest <= max_length <= longest:
        raise UserError(f"--max_length must be from {shortest} to {longest} for this model.")
    tokenizer.model_max_length = max_length  # where `truncation=True` will cut
    if restorable is not None:
        tokenizer = RestoringTokenizer.learn(tokenizer, restorable)
    return as_own(config) if isinstance(tokenizer, RestoringTokenizer) else config, tokenizer
