"""What sparse DWD and lasso logistic regression share: all but the loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from hdlss.errors import InputError
from hdlss.methods.contract import Linear, Training
from hdlss.methods.shared.functions import check_positive
from hdlss.methods.shared.two_class import Dichotomy, build_dichotomies, list_one_vs_rest
from hdlss.solvers import lasso
from hdlss.solvers.basis import FeatureBasis
from hdlss.solvers.duplicate_features import equalise_duplicate_coefficients
from hdlss.solvers.losses import Loss
from hdlss.solvers.orthant import SparseProblem
from hdlss.solvers.risk import BinaryRisk
from hdlss.solvers.space import Space
from hdlss.utils.arrays import Floats

DEFAULT_L1_RATIO = 0.1  # relative to the smallest l1 that selects no gene


@dataclass(frozen=True)
class SparseLinear(Linear, kind="sparse_linear"):
    duality_gap: float  # relative; the largest over the classes


def compute_max_l1(training: Training, loss: Loss, balance: bool) -> float:
    """Compute the smallest l1 that selects no gene for any class; 1 if none is ever selected."""
    risks = [BinaryRisk(loss, d.signs, d.weights) for d in _build_dichotomies(training, balance)]
    return lasso.compute_max_l1(training.space, risks) or 1.0


def fit_path(
    training: Training,
    loss: Loss,
    values: Sequence[float | None],
    l2: float,
    balance: bool,
    tol: float,
) -> list[SparseLinear]:
    """Fit one-against-all rules at each l1 in `values`, where None is the default l1."""
    default = DEFAULT_L1_RATIO * compute_max_l1(training, loss, balance) if None in values else None
    l1s: list[float] = []
    for value in values:
        l1 = default if value is None else value
        if not (isinstance(l1, Real) and l1 > 0):
            raise InputError(f"the l1 penalty is {l1!r}; give a positive number")
        l1s.append(float(l1))
    if not (isinstance(l2, Real) and 0 <= l2 < np.inf):
        raise InputError(f"l2 is {l2!r}; give zero or a positive number")

    space, dichotomies = training.space, _build_dichotomies(training, balance)
    coef = np.zeros((len(l1s), len(dichotomies), space.X.shape[1]))
    intercept, gap = np.zeros((2, len(l1s), len(dichotomies)))
    risks = [BinaryRisk(loss, d.signs, d.weights) for d in dichotomies]
    problems = [SparseProblem(risk, float(l2)) for risk in risks]
    for k, path in enumerate(lasso.solve_paths(space, problems, l1s, check_positive("tol", tol))):
        intercept[:, k] = write_coefficients(space, path, coef[:, k], is_lasso=not l2)
        for i, solution in enumerate(path):
            gap[i, k] = solution.gap
            if balance and len(solution.genes):
                intercept[i, k] += _compute_offset(space, dichotomies[k], risks[k], l2, solution)
    return [SparseLinear(coef[i], intercept[i], float(gap[i].max())) for i in range(len(l1s))]


def write_coefficients(
    space: Space, path: Sequence[lasso.SparseSolution], out: Floats, is_lasso: bool
) -> Floats:
    """Write the solutions of `path` to the rows of `out`; return intercepts for uncentred genes.

    If `is_lasso`, the solution is not unique among duplicate genes, which get equal coefficients.
    """
    genes = np.unique(np.concatenate([part for s in path for part in (s.genes, s.tied)]))
    coef = np.zeros((len(path), len(genes)))
    for row, solution in zip(coef, path, strict=True):
        row[genes.searchsorted(solution.genes)] = solution.coef
    if is_lasso:
        equalise_duplicate_coefficients(Space(space.X[:, genes].astype(float, copy=False)), coef)
    out[:, genes] = coef
    return np.array([solution.intercept for solution in path]) - coef @ space.mean[genes]


def _build_dichotomies(training: Training, balance: bool) -> list[Dichotomy]:
    return build_dichotomies(training, list_one_vs_rest(training.n_classes), balance)


def _compute_offset(
    space: Space, dichotomy: Dichotomy, risk: BinaryRisk, l2: float, solution: lasso.SparseSolution
) -> float:
    """Compute the intercept offset that balances `solution`, by approximate leave-one-out."""
    points = space.X[:, solution.genes].astype(float, copy=False)
    if points.shape[1] > len(points):
        points = Space(points).coordinates
    margins = risk.signs * solution.decisions
    # A finite difference gives curvature also to samples on the linear part of the loss.
    below, slopes, above = risk.loss.compute_derivatives(margins + np.c_[[-0.25, 0, 0.25]])[1]
    curvature = risk.weights * np.maximum(2 * (above - below), -slopes / np.maximum(margins, 1))
    residuals = -risk.weights * risk.signs * slopes
    # The step ignores the genes that would enter without a sample, so its length is limited.
    return dichotomy.compute_balancing_offset(
        FeatureBasis(points), solution.decisions, residuals, curvature, l2, max_drop=0.5
    )
