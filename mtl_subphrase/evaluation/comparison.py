"""The papers' tables and figures, from the scores of many runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from mtl_subphrase.errors import UserError
from mtl_subphrase.evaluation.charts import Chart, Series, noise_chart
from mtl_subphrase.evaluation.intervals import over_seeds
from mtl_subphrase.evaluation.markup import TextTable
from mtl_subphrase.names import LINEAR, TITLE_OF_METRIC

type Run = dict[str, Any]
type Cells = dict[str, dict[Any, list[float]]]  # model -> column -> a score for each seed


@dataclass(frozen=True)
class Section:
    name: str
    table: TextTable
    chart: Chart | None = None


def with_companions(runs: Sequence[Run], *, parts: bool) -> list[Run]:
    """Add the linear baselines and perhaps the models' parts as runs, and mark the transductive."""
    listed = []
    baselines: dict[tuple[Any, ...], list[Run]] = {}
    for run in runs:
        mark = " (transductive)" * run.get("transductive", False)
        listed.append({**run, "model": run["model"] + mark})
        for name, scores in run.get("parts", {}).items() if parts else ():
            listed.append(
                {**run, "model": f"{run['model']}, {name}{mark}", "test": scores, "studies": {}}
            )
        if "linear" in run:
            # Runs on the same texts share one. Other rows or other typos give another.
            key = tuple(run[name] for name in ("dataset", "protocol", "level", "seed"))
            own = baselines.setdefault(key, [])
            if all(run["linear"] != other["test"] for other in own):
                name = f"{LINEAR}, as for {run['model']}" if own else LINEAR
                own.append({**run, "model": name, "test": run["linear"], "studies": {}})
    return [*listed, *(run for own in baselines.values() for run in own)]


def compare(runs: Sequence[Run], metric: str, baseline: str | None = None) -> Iterator[Section]:
    """Yield scores on original data, then under each protocol, then under each study's noise."""
    title = TITLE_OF_METRIC[metric]
    if baseline is not None and baseline not in (models := {run["model"] for run in runs}):
        raise UserError(f"--baseline is one of the models {sorted(models)}.")
    original: Cells = _cells()
    by_seed: dict[str, dict[tuple[str, int], float]] = defaultdict(dict)
    protocols: dict[tuple[str, ...], Cells] = defaultdict(_cells)
    studies: dict[tuple[str, ...], Cells] = defaultdict(_cells)
    for run in runs:
        model, dataset, protocol = run["model"], run["dataset"], run["protocol"]
        if protocol == "original":
            original[model][dataset].append(run["test"][metric])
            by_seed[model][dataset, run["seed"]] = run["test"][metric]
        else:
            cells = protocols[dataset, protocol, ", ".join(run["operations"])]
            cells[model][run["level"]].append(run["test"][metric])
            model += f", {protocol} p={run['level']:g}"
        for name, study in run["studies"].items():
            cells = studies[dataset, name, study["split"], ", ".join(study["operations"])]
            for point in study["points"]:
                cells[model][point["p"]].append(point[metric])

    if original:
        datasets = sorted({name for row in original.values() for name in row})
        rows = [[m, *(_cell(row.get(d)) for d in datasets)] for m, row in original.items()]
        table = TextTable(f"{title} on original test data", ["Model", *datasets], rows)
        yield Section(f"{metric}-original", table)
        if baseline in by_seed and len(by_seed) > 1:
            caption = f"{title} minus that of {baseline}, paired by seed"
            table = TextTable(caption, table.header, _gains(by_seed, baseline, datasets))
            yield Section(f"{metric}-gains", table)
    for (dataset, protocol, operations), cells in protocols.items():
        caption = f"{title} on {dataset} under {protocol} ({operations})"
        yield _by_level(f"{metric}-{dataset}-{protocol}", caption, title, cells, None)
    for (dataset, name, split, operations), cells in studies.items():
        caption = f"{title} on {dataset} with typos in the {split} texts ({operations})"
        yield _by_level(f"{metric}-{dataset}-{name}", caption, title, cells, baseline)


def _gains(
    by_seed: dict[str, dict[tuple[str, int], float]], baseline: str, datasets: list[str]
) -> list[list[str]]:
    """Runs of one seed share their split and their order of batches."""
    gains, base = _cells(), by_seed[baseline]
    for model, scores in by_seed.items():
        for key in scores.keys() & base.keys() if model != baseline else ():
            gains[model][key[0]].append(scores[key] - base[key])
    return [[m, *(_cell(row.get(d), "+") for d in datasets)] for m, row in gains.items()]


def _cells() -> Cells:
    return defaultdict(lambda: defaultdict(list))


def _cell(scores: list[float] | None, sign: str = "") -> str:
    if not scores:
        return "-"
    mean, margin = over_seeds(scores)
    return f"{mean:{sign}.3f}" + ("" if margin is None else f" ± {margin:.3f} ({len(scores)})")


def _by_level(name: str, caption: str, y_title: str, cells: Cells, baseline: str | None) -> Section:
    levels = sorted({p for row in cells.values() for p in row})
    header = ["Model", *(f"p={p:g}" for p in levels)]
    rows = [[model, *(_cell(row.get(p)) for p in levels)] for model, row in cells.items()]
    means = {m: {p: over_seeds(row[p]) for p in sorted(row)} for m, row in cells.items()}
    if baseline in means:
        header += [f"Won back at {p:g}" for p in levels[1:]]
        plain = {p: mean for p, (mean, _) in means[baseline].items()}
        for row, own in zip(rows, means.values(), strict=True):
            for p in levels[1:]:
                lost = plain[0] - plain[p] if p in plain and p in own else 0
                is_shown = lost > 0 and own is not means[baseline]
                row.append(f"{(own[p][0] - plain[p]) / lost:.0%}" if is_shown else "-")
    series = [
        Series(
            model,
            [(p, mean) for p, (mean, _) in own.items()],
            intervals=[(p, m - half, m + half) for p, (m, half) in own.items() if half is not None],
        )
        for model, own in means.items()
    ]
    return Section(name, TextTable(caption, header, rows), noise_chart(caption, y_title, series))
