"""Marron, Todd and Ahn's cone program (2007) for two classes, in cvxpy."""

from collections.abc import Sequence
from math import sqrt
from typing import Any

import numpy as np

from hdlss.errors import InputError
from hdlss.solvers.basis import Basis, FeatureBasis
from hdlss.solvers.newton import Solution, build_solution, certify_solution, compute_relative_gap
from hdlss.solvers.risk import BinaryRisk

MAX_GAP = 1e-6  # an interior-point method is less precise than Newton's


def solve_cone_program(
    basis: FeatureBasis,
    risk: Any,
    lam: float,
    radius: float | None,
    tolerance: float,
    max_steps: int = 200,
) -> tuple[Solution, Any]:
    """Solve at `lam`, or within `radius` if given. Also returns cvxpy's solver statistics.

    V_q(u) is the least of c r^-q + ξ over r = u + ξ and ξ >= 0, which is Marron's objective
    divided by C.
    """
    import cvxpy as cp
    from cvxpy.problems.problem import SolverStats

    loss, weights, signs = risk.loss, risk.weights, risk.signs
    (n, d), scale = basis.X.shape, sqrt(weights @ basis.squared_radii) or 1.0
    # Margins are measured in units of a typical one, which is huge under a small penalty.
    scaled_radius = radius * scale if radius else (scale**2 / lam) ** (1 / (loss.q + 2))
    unit = max(1.0, scaled_radius / 30)
    w, b, r, slack = cp.Variable(d), cp.Variable(), cp.Variable(n), cp.Variable(n, nonneg=True)
    margins = r == cp.multiply(signs, (basis.X / scale) @ w + b) + slack
    cost = unit ** (loss.q + 1)
    objective = weights @ (cp.power(r / loss.knee, -loss.q) / (loss.q + 1) + cost * slack)
    if radius is None:
        problem = cp.Problem(
            cp.Minimize(objective + lam * cost * unit / scale**2 * cp.sum_squares(w)), [margins]
        )
    else:
        problem = cp.Problem(cp.Minimize(objective), [margins, cp.norm(w) <= scaled_radius / unit])
    limits = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], max(tolerance, 1e-12))
    options = {"max_iter": max_steps, "accept_unknown": True, **limits}
    # `problem.solve` would warn of inaccuracy, which the duality gap reports, and warning filters
    # are not thread-safe.
    data, chain, inverse_data = problem.get_problem_data(cp.CLARABEL, solver_opts=options)
    result = chain.invert(chain.solve_via_data(problem, data, solver_opts=options), inverse_data)
    if result.status not in cp.settings.SOLUTION_PRESENT:
        raise InputError("the cone solver failed on these data; use solver='newton'")
    problem.unpack(result)

    point = build_solution(basis, w.value * unit / scale, float(b.value) * unit, lam)
    duals = (np.abs(margins.dual_value) / (cost * weights)).clip(0, 1)
    # Shrinking the heavier class's multipliers makes them feasible.
    class_totals = np.bincount(signs > 0, weights * duals)
    duals *= (class_totals.min() / class_totals)[(signs > 0).astype(int)]
    gradient_norm2 = basis.compute_squared_norm(basis.combine_samples(weights * duals * signs))
    if radius is not None:
        is_on_boundary = point.norm > radius * (1 - 1e-4)
        point = point.rescale(
            radius / max(radius, point.norm), is_on_boundary * sqrt(gradient_norm2) / (2 * radius)
        )
    point = certify_solution(basis, risk, point, radius)
    primal = risk.compute_expansion(point.values + point.intercept).value + lam * point.norm**2
    gap = compute_relative_gap(
        primal, weights @ loss.evaluate_dual(duals), gradient_norm2, lam, radius
    )
    statistics = SolverStats.from_dict(result.attr, cp.CLARABEL)
    return point._replace(gap=min(gap, point.gap), steps=statistics.num_iters), statistics


def solve_path(
    basis: Basis, risk: BinaryRisk, lams: Sequence[float], tolerance: float
) -> tuple[Basis, list[Solution]]:
    """Solve at each of `lams`, with the interface of `hdlss.solvers.path.solve_path`."""
    reduced = basis.to_feature_basis()
    return reduced, [solve_cone_program(reduced, risk, lam, None, tolerance)[0] for lam in lams]


def solve_in_ball(
    basis: Basis, risk: BinaryRisk, radius: float, tolerance: float
) -> tuple[Basis, list[Solution]]:
    """Solve within `radius`, with the interface of `hdlss.solvers.path.solve_in_ball`."""
    reduced = basis.to_feature_basis()
    return reduced, [solve_cone_program(reduced, risk, 0.0, radius, tolerance)[0]]
