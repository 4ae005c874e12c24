"""Train a grid of runs, one after another, and go on where it stopped."""

import logging
import os
from collections.abc import Callable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from mtl_subphrase.atomic import read_json
from mtl_subphrase.data.arguments import DataArguments, ReadingArguments
from mtl_subphrase.errors import UserError
from mtl_subphrase.experiments import robustness
from mtl_subphrase.experiments.commands import experiment_for
from mtl_subphrase.experiments.grid import Grid, Settings, read_grid
from mtl_subphrase.experiments.options import as_flags, parse
from mtl_subphrase.settings.commands import GROUPS
from mtl_subphrase.settings.robustness import MODEL_OPTIONS, RobustnessArguments
from mtl_subphrase.training.run import on_main
from mtl_subphrase.training.run_folder import STUDIES, RunFolder

logger = logging.getLogger(__name__)

_COMMANDS = [command for command in GROUPS if command != "pretrain"]


def run_sweep(
    config: str | os.PathLike[str],
    output_dir: str | os.PathLike[str] | None = None,
    *,
    dry_run: bool = False,
) -> list[Path]:
    """Bring every run of a YAML grid to its end, and return their folders.

    All settings are checked before the first run. A run that fails does not stop the others.
    """
    grid = read_grid(Path(config), None if output_dir is None else Path(output_dir))
    for study in grid.studies.values():
        _study_options(study, config)
    for settings in grid.runs:
        _, (_, protocol, method, args) = _planned(settings, config)
        protocol.training_noise(0, robust=getattr(method, "robust", False))
        if args.overwrite_output_dir or args.push_to_hub:
            raise UserError("A sweep takes neither overwrite_output_dir nor push_to_hub.")
    folders = [Path(settings["output_dir"]) for settings in grid.runs]
    failures = []
    for number, settings in enumerate([] if dry_run else grid.runs, 1):
        logger.info("Run %d of %d: %s", number, len(grid.runs), settings["output_dir"])
        try:
            _complete(*_planned(settings, config), grid)
        except UserError as error:
            failures.append(f"{settings['output_dir']}: {error}")
            logger.error("This run failed. %s", error)
    if failures:
        raise UserError(
            f"{len(failures)} of {len(folders)} runs failed; the same command tries them again. "
            f"The first was {failures[0]}"
        )
    return folders


def _planned(settings: Settings, source: object) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """Return the function that trains a run, and its arguments."""
    flags = dict(settings)
    if (command := flags.pop("command", None)) not in (None, *_COMMANDS):
        raise UserError(f"A sweep's command is one of {', '.join(_COMMANDS)}.")
    groups, experiment = experiment_for(flags, command)
    return experiment, _parsed(flags, groups, source)


def _parsed(settings: Settings, groups: Any, source: object) -> tuple[Any, ...]:
    own = dict(settings)
    defaults = [f"--config={own.pop('config')}"] if "config" in own else []
    return parse(groups, [*defaults, *as_flags(own, groups, source)])


def _study_options(settings: Settings, source: object, *, for_taggers: bool = False) -> Settings:
    loading = {name: settings[name] for name in MODEL_OPTIONS if name in settings}
    rest = {name: value for name, value in settings.items() if name not in loading}
    (study,) = _parsed(rest, [RobustnessArguments], source)
    study.settle(for_taggers=for_taggers)
    study.make_noise(0, 0)
    return asdict(study) | loading


def _complete(experiment: Callable[..., Any], groups: tuple[Any, ...], grid: Grid) -> None:
    data, *_, args = groups
    is_tagger = experiment(*groups).get("task") == "tagging"
    folder = RunFolder(Path(args.output_dir))

    def finish() -> None:
        if not grid.keep_checkpoints:
            folder.remove_checkpoints()
        for name, study in grid.studies.items():
            _study(folder.path, name, _study_options(study, name, for_taggers=is_tagger), data)
        if not grid.keep_models:
            folder.remove_model()

    on_main(args, finish)


def _study(run: Path, name: str, study: Settings, data: DataArguments) -> None:
    names = [*(field.name for field in fields(ReadingArguments)), "max_eval_samples"]
    options = study | {name: getattr(data, name) for name in names}
    stored = run / STUDIES / name / robustness.FILE_NAME
    if not stored.exists() or _given(read_json(stored)["arguments"]) != _given(options):
        robustness.measure_robustness(run, data.dataset, stored.parent, **options)


def _given(options: Settings) -> Settings:
    """Leave out what is unset, so that a new option does not outdate a stored study."""
    return {name: value for name, value in options.items() if value is not None}
