"""DWD in a ball for many labellings of the same samples, solved together.

One quadratic majorises the risk of every labelling, and on the samples' principal axes it is
diagonal. A majorisation step for all of them is therefore two matrix products. Each solution is
certified by its duality gap, and Newton's method solves any that has not converged.
"""

import numpy as np

from hdlss.solvers.basis import FeatureBasis
from hdlss.solvers.losses import DWDLoss
from hdlss.solvers.path import MAX_GAP, solve_in_ball
from hdlss.solvers.risk import BinaryRisk
from hdlss.utils.arrays import Floats, Ints

_MAX_STEPS = 300
_BLOCK_SIZE = 30_000  # so that a block's arrays stay in the cache
_LOSS = DWDLoss()


def solve_directions(points: Floats, signs: Floats, radius: float) -> Floats:
    """Minimise the mean V_1 subject to ‖θ‖ <= `radius`, for each row of `signs`.

    The columns of `points` must be centred and orthogonal.
    """
    blocks = np.array_split(signs, min(len(signs), 1 + signs.size // _BLOCK_SIZE))
    return np.concatenate([_solve_block(points * radius, block) for block in blocks]) * radius


def _solve_block(points: Floats, signs: Floats) -> Floats:
    """Solve in the unit ball for each row of `signs`, by accelerated majorisation."""
    count, n = signs.shape
    bound = _LOSS.max_curvature * (points**2).mean(axis=0)
    solved = np.empty((count, points.shape[1]))
    unsolved: Ints = np.arange(count)
    theta: Floats = signs @ points
    theta /= np.maximum(_compute_row_norms(theta), 1e-300)
    zeros: Floats = np.zeros((count, 1))
    intercept, ridge, momentum_steps = zeros.copy(), zeros.copy(), zeros.copy()
    lookahead, lookahead_intercept = theta, intercept
    for step in range(_MAX_STEPS):
        margins = signs * (lookahead @ points.T + lookahead_intercept)
        duals = (_LOSS.knee / np.maximum(margins, _LOSS.knee)) ** 2
        gradients = signs * duals / n
        target = gradients @ points + bound * lookahead
        ridge, new = _project_onto_ball(target, bound, ridge)
        new_intercept = (
            lookahead_intercept + gradients.sum(axis=1, keepdims=True) / _LOSS.max_curvature
        )

        # Nesterov's momentum, restarted whenever it is an ascent direction.
        move, shift = new - theta, new_intercept - intercept
        slope = ((lookahead - new) * move) @ bound[:, None]
        slope += _LOSS.max_curvature * (lookahead_intercept - new_intercept) * shift
        momentum_steps = np.where(slope < 0, momentum_steps + 1, 0)
        theta, intercept = new, new_intercept
        lookahead, lookahead_intercept = (
            theta + momentum_steps / (momentum_steps + 3) * move,
            intercept + momentum_steps / (momentum_steps + 3) * shift,
        )

        if step % 6 == 5:
            converged = _compute_duality_gaps(points, signs, theta, intercept) <= MAX_GAP
            solved[unsolved[converged]] = theta[converged]
            unsolved = unsolved[~converged]
            state = signs, theta, intercept, lookahead, lookahead_intercept, ridge, momentum_steps
            signs, theta, intercept, lookahead, lookahead_intercept, ridge, momentum_steps = (
                part[~converged] for part in state
            )
            if not len(unsolved):
                break
    for row, labels in zip(unsolved, signs, strict=True):
        risk = BinaryRisk(_LOSS, labels, np.ones(n))
        solved[row] = solve_in_ball(FeatureBasis(points), risk, 1.0)[1][0].theta
    return solved


def _project_onto_ball(target: Floats, bound: Floats, ridge: Floats) -> tuple[Floats, Floats]:
    """Take a Newton step in `ridge` towards ‖target / (bound + ridge)‖ = 1; return it and θ."""
    inverse = 1 / (bound + ridge)
    squares = (target * inverse) ** 2
    total = squares.sum(axis=1, keepdims=True)
    rate = np.einsum("ij,ij->i", squares, inverse)[:, None]
    ridge = np.maximum(ridge + (np.sqrt(total) - 1) * total / np.maximum(rate, 1e-300), 0)
    theta = target / (bound + ridge)
    return ridge, theta / np.maximum(_compute_row_norms(theta), 1)


def _compute_duality_gaps(
    points: Floats, signs: Floats, theta: Floats, intercept: Floats
) -> Floats:
    """Compute relative duality gaps, with the duals taken after a Newton step in `intercept`."""
    value, slope, curvature = _LOSS.compute_derivatives(signs * (theta @ points.T + intercept))
    shift = -(signs * slope).sum(axis=1) / (curvature.sum(axis=1) + 1e-100)
    duals = (-slope - curvature * signs * shift[:, None]).clip(0, 1)
    gradients = signs * duals / len(points)
    intercept_bound = 1 + np.abs(intercept[:, 0]) + _compute_row_norms(points).max()
    dual = _LOSS.evaluate_dual(duals).mean(axis=1) - _compute_row_norms(gradients @ points)[:, 0]
    return 1 - (dual - intercept_bound * np.abs(gradients.sum(axis=1))) / value.mean(axis=1)


def _compute_row_norms(rows: Floats) -> Floats:
    """Compute the Euclidean norms of `rows`, as a column."""
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
