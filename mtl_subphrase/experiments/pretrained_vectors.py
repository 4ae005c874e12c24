"""A preset's word vectors: the user's, or else small ones from its training split."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mtl_subphrase.errors import UserError
from mtl_subphrase.experiments.pretraining import pretrain_on
from mtl_subphrase.models.vectors.embedder import Pretrained
from mtl_subphrase.models.vectors.sources import find_vectors, read_vectors
from mtl_subphrase.settings.methods import PretrainingArguments
from mtl_subphrase.settings.presets import Preset
from mtl_subphrase.training.arguments import PretrainingRunArguments, RunArguments
from mtl_subphrase.training.run_folder import PRETRAINING

logger = logging.getLogger(__name__)

_INHERITED = ("seed", "use_cpu", "bf16", "fp16", "num_threads", "disable_tqdm", "ddp_backend")


def choose_vectors(
    file: Path | None, name: str, preset: Preset, texts: Sequence[str], args: RunArguments
) -> Pretrained | None:
    if not preset.vectors:
        return None
    if file:
        return _given_vectors(file, name, preset.vectors)
    return _small_vectors(preset.vectors, texts, args)


def _given_vectors(file: Path, preset: str, wanted: str) -> Pretrained:
    logger.info("Reading the vectors in %s.", file)
    vectors = read_vectors(file)
    if (vectors.kind, wanted) == ("word2vec", "fasttext"):
        logger.warning(
            "These vectors have no character n-grams, so an unknown or misspelt word gets zeros. "
            "fastText's .bin files have them."
        )
    elif vectors.kind != wanted:
        raise UserError(f"{preset} takes {wanted} vectors, and {file} holds {vectors.kind}.")
    return vectors


def _small_vectors(kind: str, texts: Sequence[str], args: RunArguments) -> Pretrained:
    """Pretrain inside the run's folder, where a resumed run finds the same vectors."""
    logger.warning(
        "No --vectors were given, so small %s vectors are pretrained on the training split. "
        "Published ones, or `pretrain` on more text, should score higher.",
        kind,
    )
    folder = str(Path(str(args.output_dir), PRETRAINING))
    own = PretrainingRunArguments(
        output_dir=folder, **{name: getattr(args, name) for name in _INHERITED}
    )
    results = pretrain_on(
        texts, PretrainingArguments(preset=kind, size="small"), own, for_one_run=True
    )
    summary = {name: results[name] for name in ("size", "texts", "words", "epochs", "seconds")}
    return replace(read_vectors(find_vectors(folder)), pretrained_on_training_split=summary)
