"""Which experiment trains a classifier with given settings."""

from collections.abc import Callable, Collection
from typing import Any

from mtl_subphrase.experiments import multitask, noisy


def experiment_for(names: Collection[str]) -> tuple[tuple[Any, ...], Callable[..., dict[str, Any]]]:
    """Return its argument groups and its function: `train-noisy` for a `preset`, else `train`."""
    if "preset" in names:
        return noisy.ARGUMENT_GROUPS, noisy.train_noisy
    return multitask.ARGUMENT_GROUPS, multitask.train_multitask
