"""Pages and figures: each one file, with no script and nothing to fetch."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mtl_subphrase.atomic import write_text
from mtl_subphrase.evaluation import charts

_ENVIRONMENT = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals["frame"] = charts


def write_page(path: Path, template: str, **values: Any) -> None:
    write_text(path, _ENVIRONMENT.get_template(template).render(values))
