"""DWD on genes that are each multiplied by their moderated F statistic.

That is DWD with the penalty lam Σ (β_j / F_j)², which spares the genes that differ between the
classes. The F statistics are scaled to a mean square of 1.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hdlss.methods import dwd
from hdlss.methods.contract import Linear, Training
from hdlss.methods.shared.f_statistic import compute_moderated_f
from hdlss.solvers.path import DEFAULT_TOLERANCE
from hdlss.solvers.products import adjust_lazily
from hdlss.utils.arrays import Floats

PARAMETER = "lam"
INNER_PRODUCTS = False
GRID = (1.0, 0.1, 0.01)


def unit(training: Training, **_: Any) -> float:
    """Approximate the lambda of Marron's rule for the weighted genes."""
    return dwd.unit(training.compute_cached(_weight_genes)[1])


def fit(
    training: Training,
    values: Sequence[float],
    *,
    balance: bool = False,
    tol: float = DEFAULT_TOLERANCE,
) -> list[Linear]:
    """Fit a rule for each lambda in `values`."""
    return fit_weighted(*training.compute_cached(_weight_genes), values, balance, tol)


def fit_weighted(
    factors: Floats, weighted: Training, values: Sequence[float], balance: bool, tol: float
) -> list[Linear]:
    """Fit DWD on `weighted`, and convert the rules to the genes before scaling by `factors`."""
    rules = dwd.fit(weighted, values, balance=balance, tol=tol)
    return [Linear(r.coef * factors, r.intercept) for r in rules if isinstance(r, Linear)]


def compute_gene_factors(training: Training) -> Floats:
    """Compute the moderated F statistics of `training`, scaled to a mean square of 1."""
    statistics = compute_moderated_f(training)
    return statistics / (np.sqrt(np.mean(statistics**2)) or 1)


def _weight_genes(training: Training) -> tuple[Floats, Training]:
    """Return the gene factors, and `training` with its genes multiplied by them."""
    factors = compute_gene_factors(training)
    return factors, Training.from_arrays(
        adjust_lazily(training.X, factors), training.y, training.weights
    )
