"""Ridge regression on genes that are each multiplied by their correlation with the outcome.

That is the penalty (lam / 2) Σ (β_j / r_j)², which shrinks the associated genes least. For survival
r_j is the correlation with the martingale residuals. The r_j are scaled to a mean square of 1.
"""

from collections.abc import Sequence

import numpy as np

from hdlss.methods import ridge
from hdlss.methods.contract import LinearPredictor, Training
from hdlss.methods.shared.outcome import compute_associations
from hdlss.solvers.path import DEFAULT_TOLERANCE
from hdlss.solvers.products import adjust_lazily
from hdlss.utils.arrays import Floats

TASKS = ("regression", "survival")
PARAMETER = "lam"
INNER_PRODUCTS = False
GRID = (30.0, 8.0, 2.0, 0.5, 0.12, 0.03)


def unit(training: Training, *, tol: float = DEFAULT_TOLERANCE) -> float:
    """Compute the unit of `ridge` for the weighted genes."""
    return ridge.unit(training.compute_cached(_weight_genes)[1])


def fit(
    training: Training, values: Sequence[float], *, tol: float = DEFAULT_TOLERANCE
) -> list[LinearPredictor]:
    """Fit a predictor for each lam in `values`, to a relative duality gap of `tol`."""
    factors, weighted = training.compute_cached(_weight_genes)
    predictors = ridge.fit(weighted, values, tol=tol)
    return [LinearPredictor(p.coef * factors, p.intercept) for p in predictors]


def _weight_genes(training: Training) -> tuple[Floats, Training]:
    """Return the gene factors, and `training` with its genes multiplied by them."""
    associations = training.compute_cached(compute_associations)
    factors = associations / (np.sqrt(np.mean(associations**2)) or 1)
    return factors, training.replace_features(adjust_lazily(training.X, factors))
