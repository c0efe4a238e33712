"""Newton's method for risk(b + Xβ) + l1 ‖β‖₁ + (l2/2) ‖β‖², on few genes.

While no coefficient changes sign the objective is smooth. A step admits the genes with the largest
gradients and clamps at zero those that would change sign. It has Levenberg-Marquardt damping, since
the Hessian is singular when genes outnumber the samples with positive curvature.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from hdlss.solvers.risk import CoupledCurvature, SparseRisk
from hdlss.utils.arrays import Floats, Ints

_MAX_STEPS = 500


@dataclass(frozen=True)
class SparseProblem:
    """A risk with its ridge penalty, which is ``l2 + l2_per_l1 * l1`` along the path."""

    risk: SparseRisk
    l2: float = 0.0
    l2_per_l1: float = 0.0

    def compute_l2(self, l1: float) -> float:
        return self.l2 + self.l2_per_l1 * l1

    def compute_penalty(self, l1: float, coef: Floats) -> float:
        return l1 * np.abs(coef).sum() + self.compute_l2(l1) / 2 * coef.dot(coef)


def minimise_orthantwise(
    problem: SparseProblem,
    genes: Floats,
    l1: float,
    coef: Floats,
    intercept: float,
    tolerance: float,
) -> tuple[Floats, float, Floats]:
    """Minimise from `coef` and `intercept`; return β, b and the decision values.

    `genes` has a centred row for each gene. The iteration stops when the optimality conditions
    hold to `tolerance`, relative to `l1`.
    """
    risk, l2 = problem.risk, problem.compute_l2(l1)
    coef = coef.copy()
    decisions = coef @ genes + intercept
    expansion = risk.compute_expansion(decisions)
    variances = np.square(genes).dot(risk.weights)
    objective = expansion.value + problem.compute_penalty(l1, coef)
    damping_factor = 0.03
    for _ in range(_MAX_STEPS):
        residuals = -expansion.gradient
        descent, residual_sum = genes.dot(residuals), residuals.sum()
        residual_norm = np.abs(residuals).sum()
        active = coef.nonzero()[0]
        magnitudes = np.abs(descent)
        magnitudes[active] = 0
        entering = (magnitudes > l1 * (1 + tolerance)).nonzero()[0]
        max_entering = 10 + len(active) // 4
        if len(entering) > max_entering:
            entering = magnitudes.argpartition(-max_entering)[-max_entering:]
        moving = np.concatenate([active, entering])
        start, descent = coef[moving], descent[moving]
        orthant = np.sign(start)
        orthant[len(active) :] = np.sign(descent[len(active) :])
        descent -= l1 * orthant + l2 * start
        error = max(np.abs(descent).max(initial=0.0) / l1, abs(residual_sum) / residual_norm)
        if error <= tolerance:
            break

        rows = genes.take(moving, axis=0)
        damping = residual_norm * max(damping_factor * min(error, 1.0), 1e-12)
        scaled, centre, total = _factor_curvature(rows, expansion.curvature, damping * risk.weights)
        ridge = l2 + damping * variances[moving]
        step = _solve_orthant_step(scaled, ridge, descent - residual_sum * centre, start, orthant)
        shift = residual_sum / total - centre.dot(step)
        predicted_gain, change = descent.dot(step) + residual_sum * shift, step.dot(rows) + shift

        rounding = 1e-14 * objective
        for length in (1.0, 0.4, 0.1, 0.02) if predicted_gain > -rounding else ():
            trial_decisions, trial_coef = decisions + length * change, start + length * step
            trial = risk.compute_expansion(trial_decisions)
            trial_objective = trial.value + problem.compute_penalty(l1, trial_coef)
            if objective - trial_objective >= 0.05 * length * predicted_gain - rounding:
                coef[moving], intercept = trial_coef, intercept + length * shift
                decisions, objective, expansion = trial_decisions, trial_objective, trial
                damping_factor *= 0.3 if length == 1 else 1 / length
                break
        else:
            damping_factor *= 30
    return coef, intercept, decisions


def _factor_curvature(
    rows: Floats, curvature: Floats | CoupledCurvature, damping: Floats
) -> tuple[Floats, Floats, float]:
    """Return S, where S Sᵀ is the Hessian in the genes `rows` with the intercept eliminated.

    Also returns the genes' curvature-weighted means and the intercept's curvature.
    """
    if isinstance(curvature, CoupledCurvature):
        return curvature.multiply_root(rows), np.zeros(len(rows)), np.inf
    curvature = curvature + damping
    total = curvature.sum()
    centre = rows.dot(curvature) / total
    scaled = rows - centre[:, None]
    scaled *= np.sqrt(curvature)
    return scaled, centre, total


def _solve_orthant_step(
    scaled: Floats, ridge: Floats, descent: Floats, start: Floats, orthant: Floats
) -> Floats:
    """Solve (S Sᵀ + diag(ridge)) step = descent, zeroing coefficients that leave `orthant`."""
    free = np.arange(len(start))
    step = -start
    width = len(scaled) / scaled.shape[1]
    # Woodbury's formula loses precision under a small ridge, so it then has to save more.
    is_wide = width > 2 or (width > 1.2 and ridge.min() > 1e-6 * np.vdot(scaled, scaled))
    solve = (_WoodburySolver if is_wide else _CholeskySolver)(scaled, ridge)
    target = descent
    while len(free):
        solved, previous = solve(free, target), start[free]
        crossing = orthant[free] * (previous + solved) < 0
        if not np.count_nonzero(crossing):
            step[free] = solved
            break
        # Drop the entering genes first: they may cause the other sign changes.
        entered = crossing & (previous == 0)
        if np.count_nonzero(entered):
            crossing = entered
        else:
            leaving = free[crossing]
            target = target + scaled.dot(start[leaving].dot(scaled[leaving]))
        free = free[~crossing]
    return step


class _CholeskySolver:
    """Solves the system restricted to the `free` genes."""

    def __init__(self, scaled: Floats, ridge: Floats) -> None:
        self.hessian = scaled.dot(scaled.T)
        self.hessian.ravel()[:: len(ridge) + 1] += ridge

    def __call__(self, free: Ints, descent: Floats) -> Floats:
        submatrix = self.hessian.take(free, axis=0).take(free, axis=1)
        return lapack.dposv(submatrix.T, descent[free], lower=True, overwrite_a=True)[1]


class _WoodburySolver:
    """Solves the same system in the dimension of the samples. `free` may only shrink."""

    def __init__(self, scaled: Floats, ridge: Floats) -> None:
        self.root = np.sqrt(ridge)
        self.rows = scaled / self.root[:, None]
        self.inner = self.rows.T.dot(self.rows)
        self.inner.ravel()[:: len(self.inner) + 1] += 1
        self.is_included = np.ones(len(ridge), bool)

    def __call__(self, free: Ints, descent: Floats) -> Floats:
        self.is_included[free] = False
        removed = self.rows[self.is_included]
        if len(removed):
            self.inner -= removed.T.dot(removed)
            self.rows[self.is_included] = 0
        self.is_included[:] = False
        self.is_included[free] = True
        descent = descent / self.root
        inner_solution = lapack.dposv(self.inner.T, descent.dot(self.rows), lower=True)[1]
        return ((descent - self.rows.dot(inner_solution)) / self.root)[free]
