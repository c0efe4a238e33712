"""Data piling: two Gaussian classes projected on the Bayes, MDP, SVM and DWD directions.

SVM and DWD have the settings of Marron, Todd and Ahn. The Bayes direction is the first coordinate.
"""

from collections.abc import Iterator
from math import erfc
from typing import Any

import numpy as np
import pandas as pd

from hdlss.errors import InputError
from hdlss.methods import dwd, mdp, svm
from hdlss.methods.contract import Training
from hdlss.study.demos._replicates import check_replicates, compute_mean_errors
from hdlss.study.simulations import SHIFT, simulate
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.seeds import derive_rng

PER_CLASS = 20
PLOTTED_DIMENSIONS = (2, 82)  # in the review's Figures 1 and 2
COST = 1000
PILING_TOLERANCE = 1e-6  # of the distance between the projected class means


def run(seed: int, *, largest: int = 1000, replicates: int = 100) -> dict[str, pd.DataFrame]:
    """Return the tables `explorer`, for one data set at every dimension, and `replicates`.

    The replicates include dimension n - 1, the first at which MDP piles every sample.
    """
    check_replicates(replicates)
    if not isinstance(largest, int) or largest < max(PLOTTED_DIMENSIONS):
        raise InputError(
            f"largest is {largest!r}; give a dimension of {max(PLOTTED_DIMENSIONS)} or more"
        )
    X, y = simulate("gaussian", derive_rng(seed, "piling"), PER_CLASS, largest)
    explorer = pd.DataFrame(
        row for d in range(2, largest + 1) for row in _iter_directions(X[:, :d].copy(), y)
    )
    fits = pd.DataFrame(
        {**row, "replicate": index}
        for d in sorted({*PLOTTED_DIMENSIONS, len(y) - 1, largest})
        for index in range(replicates)
        for row in _iter_directions(
            *simulate("gaussian", derive_rng(seed, "piling", d, index), PER_CLASS, d)
        )
    ).drop(columns="projections")
    return {"explorer": explorer, "replicates": fits, "errors": compute_mean_errors(fits)}


def _iter_directions(X: Floats, y: Ints) -> Iterator[dict[str, Any]]:
    training = Training.from_arrays(X, y)
    yield _measure_direction(X, y, np.eye(1, X.shape[1])[0], 0.0) | {
        "method": "bayes",
        "parameter": np.nan,
    }
    for name, method, value in [("mdp", mdp, None), ("svm", svm, COST), ("dwd", dwd, None)]:
        (model,) = method.fit(training, [value])
        measures = _measure_direction(X, y, model.coef[0], model.intercept[0])
        yield measures | {"method": name, "parameter": value or np.nan}


def _measure_direction(X: Floats, y: Ints, coef: Floats, intercept: float) -> dict[str, Any]:
    """Measure a linear rule's angle to the Bayes direction, its piling and its exact error."""
    length = np.linalg.norm(coef)
    direction, threshold = coef / length, -intercept / length
    projections = X @ direction
    centre = SHIFT * direction[0]  # of class +1, projected
    return {
        "dimension": X.shape[1],
        "angle": np.degrees(np.arccos(np.clip(direction[0], -1, 1))),
        "piled": compute_piled_fraction(projections, y),
        "error": (erfc((centre - threshold) / 2**0.5) + erfc((centre + threshold) / 2**0.5)) / 4,
        "cut": threshold,
        "projections": projections,
    }


def compute_piled_fraction(projections: Floats, y: Ints) -> float:
    """Compute the fraction of samples whose projection coincides with another's."""
    gap = abs(projections[y == 1].mean() - projections[y == 0].mean())
    close = np.abs(projections[:, None] - projections) <= PILING_TOLERANCE * gap
    return float((close.sum(axis=1) > 1).mean())
