"""Gather the scores of many runs, without their texts, and tell which differ only in seed."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mtl_subphrase.atomic import read_json
from mtl_subphrase.errors import UserError, expecting, refuse_newer
from mtl_subphrase.names import TITLE_OF_METRIC, model_name
from mtl_subphrase.training.identity import is_incidental

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
FILE_NAME = "scores.json"

# What tables show as columns or average over. Any other setting makes another model.
_AXES = {"seed", "data_seed", "protocol", "noise"}

type Run = dict[str, Any]


def gather(paths: Iterable[str | os.PathLike[str]]) -> list[Run]:
    """Read runs' folders, folders above them, and `scores.json` files."""
    files = dict.fromkeys(file.resolve() for path in paths for file in _files(Path(path)))
    stored: list[Run] = []
    fresh, digests = [], []
    for file in files:
        with expecting("a run's results", file):
            content = read_json(file)
            refuse_newer(content["format_version"], FORMAT_VERSION, file)
            if "runs" in content:
                stored += map(_checked, content["runs"])
            elif content.get("task") != "pretraining":
                fresh.append((_checked(_run(content, file.parent)), _settings(content)))
                digests.append(str(content["data"].get("texts_digest", "")))
    _tell_datasets_apart([run for run, _ in fresh], digests)
    _tell_models_apart(fresh)
    runs: dict[tuple[Any, ...], Run] = {}
    for run in (*stored, *(run for run, _ in fresh)):
        key = tuple(run[name] for name in ("dataset", "model", "protocol", "level", "seed"))
        if runs.setdefault(key, run) is not run:
            logger.warning("Counting only the first run of %s.", ", ".join(map(str, key)))
    if not runs:
        raise UserError("These runs pretrained vectors. None of them has scores to report.")
    return list(runs.values())


def _files(path: Path) -> Iterator[Path]:
    found = [path] if path.is_file() else sorted(path.rglob("results.json"))
    if not found:
        raise UserError(f"There is no finished run, with a results.json, in {path}.")
    yield from found


def _run(results: dict[str, Any], folder: Path) -> Run:
    arguments, noise = results["arguments"], results.get("noise", {})
    protocol = noise.get("protocol", "original")
    encoder = model_name(arguments)
    extras = [name for name in ("lexical_branch", "robust") if arguments.get(name)]
    return {
        "dataset": Path(arguments["dataset"]).name,
        "model": arguments["run_name"] or " ".join([encoder, *extras]),
        **({"task": results["task"]} if "task" in results else {}),
        "protocol": protocol,
        "level": 0.0 if protocol == "original" else noise["level"],
        "operations": noise.get("operations", []),
        "seed": results["seed"],
        "device": results["hardware"]["device"],
        "validation": _averages(results["validation"]),
        "test": _averages(results["test"]),
        **({"transductive": True} if "transductive" in results else {}),
        **({"linear": _averages(results["linear"]["test"])} if "linear" in results else {}),
        "parts": {name: _averages(own["test"]) for name, own in results.get("parts", {}).items()},
        "studies": {
            file.parent.name: _study(read_json(file))
            for file in sorted(folder.glob("robustness/*/robustness.json"))
        },
    }


def _checked(run: Run) -> Run:
    """Give the fields that tables read their types, so that damage shows here."""
    for study in run["studies"].values():
        study["split"] = str(study["split"])
        study["operations"] = list(map(str, study["operations"]))
        study["points"] = [{**p, "p": float(p["p"]), **_averages(p)} for p in study["points"]]
    return {
        **run,
        **{name: str(run[name]) for name in ("dataset", "model", "protocol")},
        **{name: _averages(run[name]) for name in run.keys() & {"validation", "linear"}},
        "test": _averages(run["test"]),
        "level": float(run["level"]),
        "seed": int(run["seed"]),
        "operations": list(map(str, run["operations"])),
        "transductive": bool(run.get("transductive")),
        "parts": {name: _averages(own) for name, own in run.get("parts", {}).items()},
    }


def _study(study: dict[str, Any]) -> dict[str, Any]:
    pairs = zip(study["levels"], study["models"][0]["points"], strict=True)
    return {
        "split": study["split"],
        "operations": study["noise"]["operations"],
        "points": [{**level, **_averages(point)} for level, point in pairs],
    }


def _averages(scores: dict[str, Any]) -> dict[str, float]:
    return {name: float(scores[name]) for name in TITLE_OF_METRIC}


def _settings(results: dict[str, Any]) -> dict[str, str]:
    arguments = results["arguments"]
    ignored = _AXES - ({"noise"} if arguments.get("protocol") == "original" else set())
    return {
        name: str(value)
        for name, value in arguments.items()
        if name not in ignored and (name.startswith("dataset") or not is_incidental(name))
    }


def _tell_datasets_apart(runs: list[Run], digests: list[str]) -> None:
    """One name can stand for different texts: all data in memory, or a file that was edited."""
    known = [(run, digest) for run, digest in zip(runs, digests, strict=True) if digest]
    versions = Counter(name for name, _ in {(run["dataset"], digest) for run, digest in known})
    for run, digest in known:
        if versions[run["dataset"]] > 1:
            run["dataset"] += f" ({digest[:8]})"


def _tell_models_apart(runs: list[tuple[Run, dict[str, str]]]) -> None:
    """Add to a shared name the settings in which its runs differ, so that none are averaged."""
    groups = defaultdict(list)
    for run, settings in runs:
        groups[run["dataset"], run["model"]].append((run, settings))
    for group in groups.values():
        values = defaultdict(set)
        for _, settings in group:
            for name, value in settings.items():
                values[name].add(value)
        for run, settings in group:
            differing = (f" {k}={v}" for k, v in settings.items() if len(values[k]) > 1)
            run["model"] += "".join(differing)
