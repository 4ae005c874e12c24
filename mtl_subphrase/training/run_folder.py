"""A run's output folder: who may write there, and whether to start, resume or leave it."""

import logging
import re
import shutil
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mtl_subphrase.atomic import STAGING_PREFIX, read_json, write_json
from mtl_subphrase.errors import UserError

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
STUDIES = "robustness"  # of this run's model, so they go when it goes
PRETRAINING = "vectors-from-training-split"  # a run of its own, when the user gave none
_WORK = rf"{PRETRAINING}|checkpoint-\d+|n-\d+"
_OUR_NAMES = re.compile(rf"{STUDIES}|model|results\.json|report\.html|{_WORK}")
_CURE = "Choose another --output_dir, or add --overwrite_output_dir to replace it."


class RunFolder:
    """`run.json` says which run lives here, and `results.json` that it has finished."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.model = path / "model"
        self.results = path / "results.json"
        self.report = path / "report.html"
        self._run = path / "run.json"
        self._lock = FileLock(path / ".lock")

    def claim(self, identity: dict[str, Any], *, overwrite: bool, inputs: list[str]) -> bool:
        """Lock the folder for the run with this identity. Return whether it has finished.

        `inputs` are paths that the run reads, which must not be cleared away.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise UserError(
                f"Another run is writing to {self.path}. Choose another --output_dir."
            ) from None
        stored = self._stored_identity()
        outputs = [path for path in self.path.iterdir() if _OUR_NAMES.fullmatch(path.name)]
        if stored == identity and self.results.exists() and not overwrite:
            logger.info(
                "This run has finished in %s. --overwrite_output_dir repeats it.", self.path
            )
            return True
        if stored == identity and not self.results.exists():
            _remove([self.model])  # left by a run that died just before its results
        else:
            if outputs and not overwrite:
                raise UserError(f"{self.path} holds {_difference(stored, identity)}. {_CURE}")
            for name in inputs:
                if any(Path(name).resolve().is_relative_to(path.resolve()) for path in outputs):
                    raise UserError(
                        f"This run would overwrite its input {name}. Choose another --output_dir."
                    )
            # First, so that what a kill leaves of the old run is never taken for progress.
            self._run.unlink(missing_ok=True)
            _remove(outputs)
            write_json(self._run, {"format_version": FORMAT_VERSION, "identity": identity})
        _remove(list(self.path.glob(f"{STAGING_PREFIX}*")))
        return False

    def remove_checkpoints(self) -> None:
        """Free the disk of a finished run, which needs only its model."""
        _remove([p for p in self.path.iterdir() if re.fullmatch(_WORK, p.name)])

    def remove_model(self) -> None:
        _remove([self.model])

    def release(self) -> None:
        self._lock.release()

    def _stored_identity(self) -> dict[str, Any] | None:
        if not self._run.exists():
            return None
        try:
            stored = read_json(self._run)
            if stored["format_version"] == FORMAT_VERSION:
                return stored["identity"]
        except ValueError, KeyError, TypeError:
            pass
        raise UserError(
            f"{self._run} is not a run that this version knows. Choose another --output_dir."
        )


def _difference(stored: dict[str, Any] | None, identity: dict[str, Any]) -> str:
    if stored is None:
        return "a model, results, a report or checkpoints of unknown origin"
    changes = [
        f"{name} was {stored.get(name, 'the default')} "
        f"and is now {identity.get(name, 'the default')}"
        for name in sorted(stored.keys() | identity.keys())
        if stored.get(name) != identity.get(name)
    ]
    return f"a different run ({'; '.join(changes)})"


def _remove(paths: list[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
