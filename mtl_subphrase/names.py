"""Names for things, for paths and titles."""

import re
from pathlib import Path
from typing import Any

TITLE_OF_METRIC = {
    "f1_macro": "Macro-F1",
    "f1_micro": "Micro-F1",
    "f1_weighted": "Weighted F1",
    "accuracy": "Accuracy",
}
AVERAGES = tuple(TITLE_OF_METRIC)
LINEAR = "TF-IDF and SVM"
TRANSDUCTIVE = (
    "This model is transductive: the validation and test texts of its dataset, without their "
    "labels, were in the graph that it was trained on. New texts only read from that graph, so "
    "they may score lower."
)


def usual_metric(*, for_taggers: bool) -> str:
    return "f1_micro" if for_taggers else "f1_macro"


def slug(name: object) -> str:
    """Return a name that is safe for one file or folder."""
    return re.sub(r"[^\w.-]+", "_", str(name)).strip("._")[-100:] or "_"


def model_name(arguments: dict[str, Any]) -> str:
    """Return a run's preset, or its encoder without the path."""
    name = arguments.get("preset") or Path(arguments["model_name_or_path"]).name
    return name + " GCN" * ("gcn_weight" in arguments)
