"""Elastic-net regression and Cox regression, with the objective of R's glmnet.

Minimises risk + lam (l1_ratio ‖β‖₁ + (1 - l1_ratio) / (2 s) ‖β‖²), with the risk of `ridge`. For
survival s is 1. For regression it is the response's SD, which makes the fit scale-equivariant.
"""

from collections.abc import Sequence

import numpy as np

from hdlss.errors import InputError
from hdlss.methods.contract import LinearPredictor, Training
from hdlss.methods.shared.functions import check_positive
from hdlss.methods.shared.outcome import Outcome
from hdlss.methods.shared.sparse import write_coefficients
from hdlss.solvers.lasso import MAX_GAP, compute_max_l1, solve_paths
from hdlss.solvers.orthant import SparseProblem

TASKS = ("regression", "survival")
PARAMETER = "lam"
INNER_PRODUCTS = False
GRID = (0.9, 0.7, 0.5, 0.35, 0.25, 0.17, 0.1, 0.05, 0.02)


def unit(training: Training, *, l1_ratio: float = 0.5, tol: float = MAX_GAP) -> float:
    """Compute the smallest lam that selects no gene; 1 if none is ever selected."""
    outcome = Outcome.from_training(training)
    max_l1 = compute_max_l1(training.space, [outcome.risk])
    return max_l1 * outcome.scale / _check_ratio(l1_ratio) or 1.0


def fit(
    training: Training, values: Sequence[float], *, l1_ratio: float = 0.5, tol: float = MAX_GAP
) -> list[LinearPredictor]:
    """Fit a predictor for each lam in `values`, to a relative duality gap of `tol`."""
    outcome, space, ratio = Outcome.from_training(training), training.space, _check_ratio(l1_ratio)
    l1s = [check_positive("lam", value) * ratio / outcome.scale for value in values]
    if outcome.is_constant:
        return outcome.build_constants(len(l1s))
    problem = SparseProblem(outcome.risk, l2_per_l1=1 / ratio - 1)
    (path,) = solve_paths(space, [problem], l1s, check_positive("tol", tol))
    coef = np.zeros((len(l1s), space.X.shape[1]))
    write_coefficients(space, path, coef, is_lasso=ratio == 1)
    return outcome.build_predictors(coef)


def _check_ratio(l1_ratio: float) -> float:
    """Return `l1_ratio` as a float, or raise InputError unless it is in (0, 1]."""
    if check_positive("l1_ratio", l1_ratio) > 1:
        raise InputError(f"l1_ratio is {l1_ratio!r}; give a number above 0 and at most 1")
    return float(l1_ratio)
