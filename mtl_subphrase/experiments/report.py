"""Write the tables and figures that compare runs."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from mtl_subphrase.atomic import write_json, write_text
from mtl_subphrase.errors import UserError
from mtl_subphrase.evaluation.comparison import compare, with_companions
from mtl_subphrase.evaluation.pages import write_page
from mtl_subphrase.experiments import scores
from mtl_subphrase.names import TITLE_OF_METRIC, slug, usual_metric

_LEGEND = "Over several seeds: the mean ± half its 99% interval (seeds). A bare figure is one seed."


def report_runs(
    runs: Iterable[str | os.PathLike[str]],
    output_dir: str | os.PathLike[str] | None = None,
    *,
    metrics: Sequence[str] | None = None,
    baseline: str | None = None,
    parts: bool = False,
    latex: bool = False,
) -> str:
    """Return the tables as Markdown or LaTeX, and write both, with figures, into `output_dir`."""
    if metrics is not None and (not metrics or set(metrics) - set(TITLE_OF_METRIC)):
        raise UserError(f"--metric takes some of {', '.join(TITLE_OF_METRIC)}.")
    gathered = scores.gather([runs] if isinstance(runs, str | os.PathLike) else runs)
    all_tag = all(run.get("task") == "tagging" for run in gathered)
    metrics = metrics or [usual_metric(for_taggers=all_tag)]
    rows = with_companions(gathered, parts=parts)
    sections = [part for metric in metrics for part in compare(rows, metric, baseline)]
    as_markdown = "\n\n".join([*(part.table.markdown() for part in sections), _LEGEND]) + "\n"
    as_latex = "\n\n".join([f"% {_LEGEND}", *(part.table.latex() for part in sections)]) + "\n"
    if output_dir is not None:
        folder = Path(output_dir)
        write_text(folder / "tables.md", as_markdown)
        write_text(folder / "tables.tex", as_latex)
        content = {"format_version": scores.FORMAT_VERSION, "runs": gathered}
        write_json(folder / scores.FILE_NAME, content)
        page = folder / "comparison.html"
        write_page(page, "comparison.html.jinja", sections=sections, legend=_LEGEND)
        taken: Counter[str] = Counter()
        for part in sections:
            if part.chart:
                taken[name := slug(part.name)] += 1
                suffix = f"-{taken[name]}" if taken[name] > 1 else ""
                write_page(folder / f"{name}{suffix}.svg", "chart.svg.jinja", chart=part.chart)
    return as_latex if latex else as_markdown
