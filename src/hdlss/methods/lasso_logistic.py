"""Lasso and elastic-net logistic regression: the mean loss + lam ‖β‖₁ + (l2/2) ‖β‖².

More than two classes are fitted one against all.
"""

from collections.abc import Sequence

from hdlss.methods.contract import Training
from hdlss.methods.shared import sparse
from hdlss.solvers.lasso import MAX_GAP
from hdlss.solvers.losses import LogisticLoss

PARAMETER = "lam"
INNER_PRODUCTS = False
GRID = (0.8, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01)


def unit(
    training: Training, *, l2: float = 0.0, balance: bool = False, tol: float = MAX_GAP
) -> float:
    """Compute the smallest lam that selects no gene."""
    return sparse.compute_max_l1(training, LogisticLoss(), balance)


def fit(
    training: Training,
    values: Sequence[float | None],
    *,
    l2: float = 0.0,
    balance: bool = False,
    tol: float = MAX_GAP,
) -> list[sparse.SparseLinear]:
    """Fit a rule for each lam in `values`, to a relative duality gap of `tol`."""
    return sparse.fit_path(training, LogisticLoss(), values, l2, balance, tol)
