"""Ridge regression and ridge Cox regression: min risk + (lam / 2) ‖β‖².

The risk is half the mean squared error, or the negative log partial likelihood (Efron's ties)
divided by the number of samples.
"""

from collections.abc import Sequence

import numpy as np

from hdlss.methods.contract import LinearPredictor, Training
from hdlss.methods.shared.functions import check_positive
from hdlss.methods.shared.outcome import Outcome
from hdlss.methods.shared.ridge import warn_if_unconverged
from hdlss.solvers.basis import build_linear_basis, compute_total_variance
from hdlss.solvers.path import DEFAULT_TOLERANCE, MAX_GAP, solve_path

TASKS = ("regression", "survival")
PARAMETER = "lam"
INNER_PRODUCTS = True
GRID = (30.0, 8.0, 2.0, 0.5, 0.12, 0.03)


def unit(training: Training, *, tol: float = DEFAULT_TOLERANCE) -> float:
    """Compute the genes' total variance over the sample count.

    That penalty is the Gaussian prior under which the linear predictor has a variance of 1: in log
    hazards, or relative to the noise.
    """
    basis = build_linear_basis(training.space)
    return compute_total_variance(basis, training.weights) / float(training.weights.sum())


def fit(
    training: Training, values: Sequence[float], *, tol: float = DEFAULT_TOLERANCE
) -> list[LinearPredictor]:
    """Fit a predictor for each lam in `values`, to a relative duality gap of `tol`."""
    lams, tol = [check_positive("lam", value) / 2 for value in values], check_positive("tol", tol)
    outcome, space = Outcome.from_training(training), training.space
    if outcome.is_constant:
        return outcome.build_constants(len(lams))
    basis, solutions = solve_path(build_linear_basis(space), outcome.risk, lams, tol)
    warn_if_unconverged(solutions, max(tol, MAX_GAP), "newton")
    coef = basis.export(np.column_stack([solution.theta for solution in solutions])).T
    return outcome.build_predictors(coef)
