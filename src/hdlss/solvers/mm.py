"""Wang and Zou's majorisation-minimisation (2018) for two classes.

Each step minimises a quadratic that majorises the loss. Its curvature never changes, so one
factor serves every step, but where the loss is much flatter the steps are very many. Momentum
cuts their number to about its square root.
"""

from collections.abc import Sequence

from hdlss.solvers.basis import Basis
from hdlss.solvers.hessian import Curvature
from hdlss.solvers.newton import Solution, certify_solution
from hdlss.solvers.path import search_lam_for_radius
from hdlss.solvers.risk import BinaryRisk
from hdlss.utils.arrays import Floats

MAX_GAP = 1e-8
_MIN_TOLERANCE = 1e-13


def minimise_by_majorisation(
    basis: Basis,
    risk: BinaryRisk,
    lam: float,
    tolerance: float,
    start: Solution | None = None,
    max_steps: int = 50_000,
    momentum: bool = True,
) -> Solution:
    """Step from `start`, or from zero, until the relative duality gap is under `tolerance`."""
    bound = Curvature(risk.loss.max_curvature * risk.weights, 0.0)
    factor = basis.factor_hessian(bound, lam)
    f: Floats = 0 * risk.weights
    theta, f = (
        (start.theta, start.values + start.intercept) if start else (basis.combine_samples(f), f)
    )
    lookahead_theta, lookahead_f, momentum_steps = theta, f, 0
    for step in range(1, max_steps + 1):
        gradient = risk.compute_expansion(lookahead_f).gradient
        shift = bound.compute_intercept_step(float(gradient.sum()))
        residual = (
            basis.combine_samples(gradient + bound.multiply(shift)) + 2 * lam * lookahead_theta
        )
        last_theta, theta = theta, lookahead_theta - factor.solve(residual)
        values = basis.evaluate(theta)
        intercept = shift + bound.compute_intercept_response(values - lookahead_f)
        last_f, f = f, values + intercept
        if step % 20 == 0 or step == max_steps:
            point = certify_solution(
                basis, risk, Solution(theta, values, intercept, 0.0, lam, steps=step)
            )
            if point.gap <= max(tolerance, _MIN_TOLERANCE):
                break
        # Nesterov's momentum, restarted whenever it is an ascent direction.
        move_theta, move_f = theta - last_theta, f - last_f
        slope = gradient @ move_f + 2 * lam * basis.compute_inner_product(move_theta, theta, values)
        momentum_steps = momentum_steps + 1 if momentum and slope < 0 else 0
        lookahead_theta, lookahead_f = (
            theta + momentum_steps / (momentum_steps + 3) * move_theta,
            f + momentum_steps / (momentum_steps + 3) * move_f,
        )
    return point


def solve_path(
    basis: Basis, risk: BinaryRisk, lams: Sequence[float], tolerance: float
) -> tuple[Basis, list[Solution]]:
    """Solve at each of `lams`, with the interface of `hdlss.solvers.path.solve_path`."""
    solve = _WarmStartSolver(basis, risk, tolerance)
    solutions = {lam: solve(lam) for lam in sorted(set(lams), reverse=True)}
    return solve.basis, [solutions[lam] for lam in lams]


def solve_in_ball(
    basis: Basis, risk: BinaryRisk, radius: float, tolerance: float
) -> tuple[Basis, list[Solution]]:
    """Solve within `radius`, with the interface of `hdlss.solvers.path.solve_in_ball`."""
    solve = _WarmStartSolver(basis, risk, tolerance)
    return solve.basis, [search_lam_for_radius(solve.basis, risk, radius, solve)]


class _WarmStartSolver:
    """Solves at one λ per call, starting from the previous solution."""

    def __init__(self, basis: Basis, risk: BinaryRisk, tolerance: float) -> None:
        self.basis, self.risk, self.tolerance = basis.to_feature_basis(), risk, tolerance
        self.last: Solution | None = None

    def __call__(self, lam: float) -> Solution:
        self.last = minimise_by_majorisation(self.basis, self.risk, lam, self.tolerance, self.last)
        return self.last
