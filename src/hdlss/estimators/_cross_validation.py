"""Cross-validation of any method over a grid of values."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from hdlss.estimators._folds import Fold
from hdlss.methods.contract import Training
from hdlss.methods.shared.grids import score_models
from hdlss.tasks.shared.candidates import Candidates
from hdlss.utils.arrays import Floats


def cross_validate(
    method: ModuleType,
    training: Training,
    values: Sequence[Any],
    splits: list[Fold],
    **options: Any,
) -> Candidates:
    """Score `values` of `method` on each of `splits`, sharing inner products where possible."""
    X, y, weights = training.X, training.y, training.weights
    kernel = options.get("kernel", "linear")
    if method.INNER_PRODUCTS and kernel in ("linear", "rbf") and X.shape[1] > len(X):
        X = training.space.coordinates

    scores: list[Floats] = [np.empty((len(values), 0, training.n_classes))]
    for train, test in splits:
        features = X[:, train] if kernel == "precomputed" else X
        models = method.fit(
            Training.from_arrays(features[train], y[train], weights[train]), values, **options
        )
        scores.append(score_models(models, features[test]))
    rows = np.array([row for _, test in splits for row in test], dtype=int)
    return Candidates(np.concatenate(scores, axis=1), y[rows], weights[rows])
