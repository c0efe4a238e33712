"""The dual of sparse DWD with l2 > 0, as a warm start when many genes enter at once.

Maximise Σ c_i √a_i - (l2/2) ‖β‖² over 0 < a <= 1 with Σ c_i y_i a_i = 0, where β is
Σ c_i y_i a_i x_i, soft-thresholded at l1 and divided by l2. A Newton step solves a system of the
size of the samples, and any number of genes may enter or leave in it.
"""

import numpy as np
from scipy.linalg import lapack

from hdlss.solvers.products import combine_rows
from hdlss.solvers.risk import BinaryRisk
from hdlss.solvers.space import Space
from hdlss.utils.arrays import Floats, Ints

_MAX_STEPS = 25
_MAX_PIVOTS = 6


def solve_dual(
    risk: BinaryRisk, space: Space, l1: float, l2: float, a: Floats
) -> tuple[Floats, float, Floats]:
    """Return approximate β, b and each gene's absolute gradient, from the feasible duals `a`.

    The loss must be V_1, and b is for centred genes.
    """
    signs, weights = risk.signs, risk.weights
    signed_weights = signs * weights

    def evaluate_objective(a: Floats, gradients: Floats) -> float:
        excess = np.maximum(np.abs(gradients) - l1, 0)
        return weights.dot(np.sqrt(a)) - excess.dot(excess) / (2 * l2)

    gradients = combine_rows(signed_weights * a, space.X)
    violating = gradients[np.abs(gradients) > l1]
    scale = max(0.7 ** np.arange(12), key=lambda k: evaluate_objective(k * a, k * violating))
    a, gradients = scale * a, scale * gradients
    objective_value, intercept, active = evaluate_objective(a, gradients), 0.0, _ActiveSet(space)
    for _ in range(_MAX_STEPS):
        margins = 0.5 / np.sqrt(a)
        active.update((gradients > l1).astype(np.int8) - (gradients < -l1))
        # The gradient and the negative Hessian with respect to the residuals c y a.
        gradient = signs * margins - (active.gram.dot(signed_weights * a) - l1 * active.total) / l2
        hessian = active.gram / l2
        hessian.ravel()[:: len(a) + 1] += margins / (2 * a * weights)
        limits = -0.8 * a * weights, (1 - a) * weights
        step, intercept = _solve_box_constrained_step(hessian, gradient, signs, *limits, intercept)
        change, gain = combine_rows(step - step.mean(), space.X), step.dot(gradient)
        for length in 0.4 ** np.arange(8):
            trial = np.minimum(a + length * step / signed_weights, 1), gradients + length * change
            if (trial_value := evaluate_objective(*trial)) >= objective_value * (1 - 1e-14):
                break
        else:
            break
        (a, gradients), objective_value = trial, trial_value
        if gain < 1e-10 * objective_value:  # quadratic convergence: at machine precision
            break
    return (gradients - gradients.clip(-l1, l1)) / l2, intercept, np.abs(gradients)


class _ActiveSet:
    """The Gram matrix of the active genes, and their sum weighted by the coefficients' signs."""

    def __init__(self, space: Space) -> None:
        n, p = space.X.shape
        self.space = space
        self.signs: Ints = np.zeros(p, np.int8)
        self.gram, self.total = np.zeros((n, n)), np.zeros(n)

    def update(self, signs: Ints) -> None:
        """Update `gram` and `total` for the new coefficient `signs`."""
        changed = (signs != self.signs).nonzero()[0]
        for signs_state, direction in (self.signs, -1), (signs, 1):
            genes = changed[signs_state[changed] != 0]
            if len(genes):
                rows = self.space.take_centred_genes(genes)
                self.gram += direction * rows.T.dot(rows)
                self.total += direction * signs_state[genes].dot(rows)
        self.signs = signs


def _solve_box_constrained_step(
    hessian: Floats, gradient: Floats, signs: Floats, low: Floats, high: Floats, intercept: float
) -> tuple[Floats, float]:
    """Solve for the step with zero sum and `low` <= `signs` * step <= `high`.

    Returns it and the multiplier of the sum. If the active-set iteration does not converge, the
    step is truncated to the box.
    """
    active_bound = np.where((high < 1e-12 * -low) & (signs * (gradient - intercept) > 0), 1, 0)
    for _ in range(_MAX_PIVOTS):
        free: Ints = (active_bound == 0).nonzero()[0]
        if not len(free):
            break
        step = signs * np.where(active_bound > 0, high, np.where(active_bound < 0, low, 0))
        targets = np.ones((len(free), 2), order="F")
        targets[:, 0] = (gradient - hessian.dot(step))[free]
        submatrix = hessian.take(free, axis=0).take(free, axis=1) if active_bound.any() else hessian
        unconstrained, response = lapack.dposv(submatrix.T, targets, lower=1)[1].T
        intercept = (unconstrained.sum() + step.sum()) / response.sum()
        step[free] = unconstrained - intercept * response
        moves, multipliers = signs * step, signs * (gradient - intercept - hessian.dot(step))
        next_bound = np.where(
            active_bound * multipliers > 0, active_bound, (moves > high) * 1 - (moves < low)
        )
        if (next_bound == active_bound).all():
            return step, intercept
        active_bound = next_bound
    else:
        outside = (moves > high) | (moves < low)
        return step * (moves.clip(low, high)[outside] / moves[outside]).min(initial=1), intercept
    return np.zeros(len(signs)), intercept
