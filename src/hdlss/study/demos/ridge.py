"""Ridge regression as features come to outnumber samples (Hastie et al., Figure 18.1)."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.random import Generator

from hdlss.errors import InputError
from hdlss.solvers.ridge import solve_path
from hdlss.study.demos._replicates import check_replicates, compute_mean_errors, validate_dimensions
from hdlss.utils.arrays import Floats
from hdlss.utils.seeds import derive_rng

SAMPLES = 100
CORRELATION = 0.2
SIGNAL_TO_NOISE = 2
SIGNIFICANT_T = 2


def run(
    seed: int,
    *,
    dimensions: Sequence[int] = (20, 100, 1000),
    grid: Sequence[float] = (0.001, 100, 1000),
    replicates: int = 100,
) -> dict[str, pd.DataFrame]:
    """Return the table `replicates`: a row per dimension, replicate and penalty."""
    check_replicates(replicates)
    lams = _parse_penalties(grid)
    fits = pd.concat(
        _run_replicate(derive_rng(seed, "ridge", p, index), p, lams).assign(replicate=index)
        for p in validate_dimensions(dimensions)
        for index in range(replicates)
    )
    return {"replicates": fits, "errors": compute_mean_errors(fits)}


def _parse_penalties(grid: Sequence[float]) -> Floats:
    with suppress(TypeError, ValueError):
        lams = np.unique(np.array(grid, float))  # YAML leaves 1e-3 as text
        if lams.size and np.isfinite(lams).all() and lams[0] >= 0:
            return lams
    raise InputError(f"grid is {grid!r}; give a list of penalties, none below 0")


def _run_replicate(rng: Generator, p: int, lams: Floats) -> pd.DataFrame:
    shared, independent = rng.standard_normal((SAMPLES, 1)), rng.standard_normal((SAMPLES, p))
    X = np.sqrt(CORRELATION) * shared + np.sqrt(1 - CORRELATION) * independent
    coef = rng.standard_normal(p)
    noise = _compute_signal_variance(coef) / SIGNAL_TO_NOISE
    y = X @ coef + np.sqrt(noise) * rng.standard_normal(SAMPLES)
    path = solve_path(X, y, lams)
    return pd.DataFrame(
        {
            "dimension": p,
            "method": "ridge",
            "parameter": lams,
            # The expectation over new samples, so no test set is drawn.
            "error": 1 + (_compute_signal_variance(path.coef - coef) + path.intercept**2) / noise,
            "freedom": path.degrees_of_freedom,
            "significant": _count_significant(X, y),
        }
    )


def _compute_signal_variance(coef: Floats) -> Floats:
    """Compute the variance of x·coef over new samples x."""
    return (1 - CORRELATION) * (coef**2).sum(axis=-1) + CORRELATION * coef.sum(axis=-1) ** 2


def _count_significant(X: Floats, y: Floats) -> int:
    """Count the features with a significant slope in a univariate regression."""
    X, y = X - X.mean(axis=0), y - y.mean()
    r2 = (y @ X) ** 2 / ((X**2).sum(axis=0) * (y @ y))
    return int(((len(y) - 2) * r2 >= SIGNIFICANT_T**2 * (1 - r2)).sum())
