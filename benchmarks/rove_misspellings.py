"""Whether RoVe puts real misspellings near their right words, before and after pretraining.

    python benchmarks/rove_misspellings.py --output benchmarks/results/rove.json

It reads typos/{en,ru,fr}.parquet (wrong, right, source, unit), airline, rusentitweet and
europeana_fr in $MTL_SUBPHRASE_DATA. Holbrook's list is left out, as the loss was chosen on it.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import pandas as pd
import torch

from mtl_subphrase import pretrain
from mtl_subphrase.layers.rove import Rove
from mtl_subphrase.layers.words import Words
from mtl_subphrase.models import PretrainingModel

DATA = Path(os.environ["MTL_SUBPHRASE_DATA"])
PAIRS, SEED = 2000, 0


def misspellings(language: str) -> pd.DataFrame:
    """Return one misspelling of each of some words."""
    pairs = pd.read_parquet(DATA / "typos" / f"{language}.parquet").query("source != 'holbrook'")
    pairs = pairs.assign(wrong=pairs.wrong.str.lower(), right=pairs.right.str.lower())
    pairs = pairs[
        pairs.wrong.str.isalpha() & pairs.right.str.isalpha() & (pairs.wrong != pairs.right)
    ]
    return pairs.sample(frac=1, random_state=SEED).drop_duplicates("right").head(PAIRS)


@torch.no_grad()
def nearness(rove: Rove, pairs: pd.DataFrame) -> dict[str, float]:
    wrong, right = (rove(Words.of([word] for word in pairs[side])) for side in ("wrong", "right"))
    cosines = wrong @ right.T
    own, is_other = cosines.diag(), ~torch.eye(len(pairs), dtype=torch.bool)
    return {
        "words": len(pairs),
        "cosine_to_right": own.mean().item(),
        "cosine_to_others": cosines[is_other].mean().item(),
        "right_is_nearest": (cosines.argmax(1) == torch.arange(len(pairs))).float().mean().item(),
    }


def compare(language: str, dataset: object) -> dict[str, dict[str, float]]:
    pairs, rows = misspellings(language), {}
    for name, weight in (("published loss", 0), ("default", 1)):
        with tempfile.TemporaryDirectory() as folder:
            settings = {
                "typo_weight": weight,
                "seed": SEED,
                "num_train_epochs": 3,
                "disable_tqdm": True,
            }
            pretrain(dataset, preset="rove", output_dir=folder, **settings)
            model = PretrainingModel.from_pretrained(Path(folder, "model"))
            rows[name] = nearness(model.embedder, pairs)
    torch.manual_seed(SEED)
    return {"untrained": nearness(PretrainingModel(model.config).embedder, pairs), **rows}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()
    french = pd.read_parquet(DATA / "europeana_fr" / "train.parquet").tokens.map(" ".join)
    datasets = {"en": "airline", "ru": "rusentitweet", "fr": french.to_frame("text")}
    results = {language: compare(language, dataset) for language, dataset in datasets.items()}
    options.output.write_text(json.dumps(results, indent=2) + "\n")
    print(json.dumps(results, indent=2))
