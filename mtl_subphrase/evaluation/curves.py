"""The table and the page of one robustness study."""

from pathlib import Path
from typing import Any

from mtl_subphrase.evaluation.charts import Series, noise_chart
from mtl_subphrase.evaluation.markup import TextTable
from mtl_subphrase.evaluation.pages import write_page
from mtl_subphrase.names import TITLE_OF_METRIC


def curve_table(study: dict[str, Any]) -> TextTable:
    metric = study["metric"]

    def cell(point: dict[str, Any]) -> str:
        return "{:.3f} ({:.3f} to {:.3f})".format(point[metric], *point["intervals"][metric])

    return TextTable(
        f"{TITLE_OF_METRIC[metric]}, with 99% intervals",
        [metric, *(f"p={level['p']:g}" for level in study["levels"])],
        [
            *([model["name"], *map(cell, model["points"])] for model in study["models"]),
            ["edits a character", *(f"{level['edit_rate']:.3f}" for level in study["levels"])],
        ],
    )


def write_curves(path: Path, study: dict[str, Any]) -> None:
    metric, table = study["metric"], curve_table(study)
    series = [
        Series(
            model["name"],
            [(point["p"], point[metric]) for point in model["points"]],
            intervals=[(point["p"], *point["intervals"][metric]) for point in model["points"]],
        )
        for model in study["models"]
    ]
    chart = noise_chart(table.title, TITLE_OF_METRIC[metric], series)
    write_page(path, "curves.html.jinja", study=study, chart=chart, table=table)
