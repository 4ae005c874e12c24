"""Fit linear classifiers to sparse features: the baseline's, and the lexical branch."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from mtl_subphrase.errors import UserError
from mtl_subphrase.layers import bags
from mtl_subphrase.layers.lexical import LexicalBranch

MOST_WEIGHTS = 50_000_000  # features times classes


def fit_svm(features: Any, targets: np.ndarray, cost: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights (features, classes) and biases of a class-balanced SVM.

    `targets` are class ids, of which every one occurs, or rows of 0 and 1.
    """

    def fit(labels: np.ndarray) -> np.ndarray:
        if labels.min() == labels.max():  # a label that every row has
            return np.append(np.zeros(features.shape[1]), 2.0 * labels[0] - 1)[None]
        svm = LinearSVC(C=cost, class_weight="balanced", dual=True, tol=1e-2, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(features, labels)
        return np.column_stack([svm.coef_, svm.intercept_])

    rows = fit(targets) if targets.ndim == 1 else np.vstack(list(map(fit, targets.T)))
    if targets.ndim == 1 and len(rows) == 1:  # two classes share one boundary
        rows = np.vstack([-rows, rows])
    return np.ascontiguousarray(rows[:, :-1].T, np.float32), rows[:, -1].astype(np.float32)


def fit_branch(
    documents: Sequence[np.ndarray],
    targets: np.ndarray,
    phrases: Iterable[tuple[int, ...]],
    special_ids: Sequence[int],
) -> LexicalBranch:
    """Fit a branch to the documents' tokens and those phrases."""
    keys = bags.keys_of(np.setdiff1d(np.concatenate(documents), special_ids), phrases)
    if not len(keys):
        raise UserError("The encoder's tokenizer knows no token of these texts.")
    counts = bags.count(keys, documents)
    branch = LexicalBranch(len(keys), 0)
    frequencies = np.bincount(counts.indices, minlength=len(keys))
    branch.keys = torch.from_numpy(keys)
    branch.idf = torch.from_numpy(1 + np.log((1 + len(documents)) / (1 + frequencies))).float()
    branch.weight, branch.bias = map(torch.from_numpy, fit_svm(branch.features(counts), targets))
    return branch
