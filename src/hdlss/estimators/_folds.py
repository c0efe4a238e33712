"""Folds for the cross-validation inside an estimator.

The default folds use no random numbers. They follow each sample's distance from the centre of
the data, so they ignore the order of samples and genes, class names, rotations and shifts.
Only where that distance fails to tell most samples apart does their order play a part.
"""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import BaseCrossValidator, check_cv

from hdlss.errors import InputError
from hdlss.methods.contract import Training
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.validation.folds import distribute_units

type Fold = tuple[Ints, Ints]  # training rows, held-out rows
type CrossValidation = int | BaseCrossValidator | Iterable[tuple[Any, Any]] | None


def build_default_splits(
    training: Training, n_folds: Any, groups: Ints | None = None, *, precomputed: bool = False
) -> list[Fold]:
    """Build `n_folds` stratified splits that keep identical samples and `groups` together.

    A class's last samples are never held out. `n_folds=None` means five, as in scikit-learn.
    """
    n_folds = 5 if n_folds is None else n_folds
    if not isinstance(n_folds, Integral) or n_folds < 2:
        raise InputError(
            f"cv is {n_folds!r}; give at least 2 folds, a splitter or a list of splits"
        )
    y = training.y
    unit = _merge_units(_rank_samples(training, precomputed), groups)
    contents = np.zeros((unit.max() + 1, training.n_classes))
    contents[unit, y] = 1

    fold_of = distribute_units(contents, np.arange(len(contents)), int(n_folds))
    counts = np.eye(n_folds)[fold_of].T @ contents

    splits: list[Fold] = []
    for fold, count in enumerate(counts):
        is_last_of_class = contents[:, count == counts.sum(axis=0)].any(axis=1)
        is_held_out = ((fold_of == fold) & ~is_last_of_class)[unit]
        if is_held_out.any():
            splits.append((np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)))
    return splits


def build_custom_splits(
    cv: Any, X: Any, y: Any, groups: Any, has_weight: Mask, codes: Ints
) -> list[Fold]:
    """Convert the splits of `cv` to indices among the rows in `has_weight`.

    `codes` are the class indices of those rows; each training set must contain every class.
    """
    position = np.cumsum(has_weight) - 1
    splits = []
    for split in check_cv(cv).split(X, y, groups):
        train, test = (position[rows][has_weight[rows]] for rows in map(_convert_indices, split))
        if len(np.unique(codes[train])) <= codes.max():
            raise InputError(
                "a split of cv trains without one of the classes; use stratified folds"
            )
        if len(test):
            splits.append((train, test))
    if not splits:
        raise InputError(
            "cv gave no splits; give a number of folds, a splitter or a list of splits"
        )
    return splits


def _convert_indices(rows: Any) -> np.ndarray:
    """Convert `rows`, any sequence of indices or a mask, to an array that indexes one axis."""
    return np.asarray(rows) if len(rows) else np.empty(0, int)


def _rank_samples(training: Training, precomputed: bool) -> Ints:
    """Rank the samples by distance from the centre. Identical samples share a rank."""
    X, weights = training.X, training.weights
    ranks = _rank_distances(_compute_squared_distances(X, weights, precomputed))
    if 2 * (ranks.max() + 1) >= len(X):
        return ranks
    # Whitened data, or genes binarised at their medians, lie on a sphere: shift the centre.
    shifted_ranks = _rank_distances(
        _compute_squared_distances(X, weights * (2 + np.cos(np.arange(len(X)))), precomputed)
    )
    return shifted_ranks if shifted_ranks.max() + 1 > 2 * (ranks.max() + 1) else ranks


def _rank_distances(distances: Floats) -> Ints:
    """Compute dense ranks of `distances`, treating rounding differences as ties."""
    order = np.argsort(distances)
    is_larger = np.diff(distances[order], prepend=distances[order[0]]) > 1e-10 * np.abs(
        distances[order]
    )
    return np.cumsum(is_larger.astype(int))[np.argsort(order)]


def _compute_squared_distances(X: Floats, weights: Floats, precomputed: bool) -> Floats:
    """Compute each row's squared distance from the mean weighted by `weights`."""
    shares = weights / weights.sum()
    centre = shares @ X
    if precomputed:
        return np.diag(X) - 2 * centre + centre @ shares
    blocks = (block - centre for block in np.array_split(X, 1 + X.size // 100_000))
    return np.concatenate([np.einsum("ij,ij->i", block, block) for block in blocks])


def _merge_units(unit: Ints, groups: Ints | None) -> Ints:
    """Merge samples that share a rank in `unit` or a group, and number them by lowest rank."""
    if groups is None:
        return unit
    n = len(unit)
    links = coo_array((np.ones(n), (unit, n + groups)), shape=(2 * n + groups.max(),) * 2)
    component = connected_components(links, directed=False)[1][unit]
    innermost = np.full(component.max() + 1, n)
    np.minimum.at(innermost, component, unit)
    return np.unique(innermost[component], return_inverse=True)[1]
