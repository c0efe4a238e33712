"""Newton's method for risk(h + b) + λ‖h‖², and the duality gap that certifies a solution.

A step is found by conjugate gradients, preconditioned with the last Cholesky factor if there is
one, or else, among very many samples, with that of a subsample. A new factor is made once the
iterations have cost as much as it would. Small problems so factor at every step, well-conditioned
ones never, and a path reuses a factor over many λ.
"""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from hdlss.solvers.basis import Basis, FeatureBasis
from hdlss.solvers.hessian import AnyCurvature, Curvature, Factor, FeatureFactor, build_curvature
from hdlss.solvers.risk import Expansion, Intercept, Risk
from hdlss.utils.arrays import Floats

_MAX_STEPS = 200
_MAX_SPHERE_STEPS = 30
_FREE_ITERATIONS = 4  # of conjugate gradients in a step: a newer factor would not save these
_MAX_FACTOR_SIZE = 10_000  # rows of a multiclass factor, which takes 800 MB


class Solution(NamedTuple):
    """h and b, with h's values at the samples. `gap` is relative, and infinite until certified."""

    theta: Floats
    values: Floats
    intercept: Intercept
    norm: float
    lam: float
    gap: float = inf
    steps: int = 0  # cumulative Newton steps

    def rescale(self, factor: float, lam: float) -> Solution:
        """Multiply h and b by `factor`, and assign the penalty `lam`."""
        parts = self.theta * factor, self.values * factor, self.intercept * factor
        return Solution(*parts, self.norm * factor, lam, steps=self.steps)


def build_solution(basis: Basis, theta: Floats, intercept: Intercept, lam: float) -> Solution:
    """Build an uncertified solution from `theta` and `intercept`."""
    values = basis.evaluate(theta)
    return Solution(
        theta, values, intercept, sqrt(abs(basis.compute_inner_product(theta, theta, values))), lam
    )


def certify_solution(
    basis: Basis, risk: Risk, point: Solution, radius: float | None = None
) -> Solution:
    """Return `point` with its duality gap: penalised, or subject to ‖h‖ <= `radius` if given."""
    theta, values, intercept, norm, lam = build_solution(basis, point.theta, 0.0, point.lam)[:5]
    intercept = risk.centre_intercept(values, point.intercept)
    f = values + intercept
    expansion = risk.compute_expansion(f)
    max_shift = 1 + np.abs(f).max()
    # Dual feasibility requires a zero gradient in the intercept; any remainder lowers the bound.
    dual, gradients = risk.evaluate_dual(f, _damp_curvature(expansion, max_shift)[2])
    dual -= max_shift * np.abs(gradients.sum(axis=0)).sum() + lam * basis.estimate_rounding_error(
        theta
    )
    primal = expansion.value + (lam * norm**2 if radius is None else 0)
    gap = compute_relative_gap(
        primal, dual, basis.compute_squared_norm(basis.combine_samples(gradients)), lam, radius
    )
    return Solution(theta, values, intercept, norm, lam, gap, point.steps)


def compute_relative_gap(
    primal: float, dual: float, gradient_norm2: float, lam: float, radius: float | None
) -> float:
    """Compute the gap from `primal`, the `dual` risk and its squared gradient norm."""
    dual -= gradient_norm2 / (4 * lam) if radius is None else radius * sqrt(gradient_norm2)
    return float(abs(primal - dual) / primal)


def _damp_curvature(
    expansion: Expansion, max_shift: float
) -> tuple[AnyCurvature, Intercept, Intercept]:
    """Return the curvature, the intercept's gradient, and its step, damped to `max_shift`."""
    slope = expansion.gradient.sum(axis=0)
    damping = (sqrt(np.dot(slope, slope)) + 1e-9 * expansion.value / max_shift) / max_shift
    curvature = build_curvature(expansion.curvature, damping)
    return curvature, slope, curvature.compute_intercept_step(slope)


class NewtonSolver:
    """Minimises one risk at one λ after another."""

    def __init__(self, basis: Basis, risk: Risk) -> None:
        self.basis, self.risk = basis, risk
        self._factor: Factor | None = None
        self._sketch: FeatureFactor | None = None  # preconditions until there is a factor
        self._steps = 0
        self._iteration_count = 0.0  # conjugate gradient iterations since the last factor

    def minimise(
        self, start: Solution, tolerance: float, *, rough: bool = False, on_sphere: bool = False
    ) -> Solution:
        """Descend from `start`, at its λ, until the relative gap is about `tolerance`.

        If `rough`, stop as soon as a step gains less than that fraction of the penalty: where
        classes overlap, most of the risk stays whatever h is. `on_sphere` keeps ‖h‖ as it is and
        finds the λ that goes with it, or stops at a λ <= 0 if the risk would have h shrink.
        """
        basis, risk = self.basis, self.risk
        theta, values, intercept, norm, lam = start[:5]
        expansion = risk.compute_expansion(values + intercept)
        max_shift = 1 + np.abs(values + intercept).max()
        min_excess = inf
        decrement = 1.0
        for _ in range(_MAX_SPHERE_STEPS if on_sphere else _MAX_STEPS):
            curvature, slope, shift = _damp_curvature(expansion, max_shift)
            gradients = expansion.gradient + curvature.multiply(shift)
            if on_sphere:
                lam = -np.vdot(gradients, values) / (2 * norm**2)
                if lam <= 0:
                    break
            residual = basis.combine_samples(gradients) + 2 * lam * theta
            objective = expansion.value if on_sphere else expansion.value + lam * norm**2
            excess = (
                basis.compute_squared_norm(residual) / (4 * lam) - np.dot(slope, shift)
            ) / objective
            threshold = tolerance * (lam * norm**2 / objective if rough else 1)
            if excess <= threshold or (decrement < 1e-14 and excess > min_excess / 2):
                break  # converged, or stalled at rounding error
            min_excess = min(excess, min_excess)

            # After a small decrement the curvature is almost unchanged.
            if not self._factor and decrement > 0.03 and isinstance(curvature, Curvature):
                self._sketch = basis.sketch_hessian(curvature, lam)
            accuracy = min(0.01, max(excess, 0.1 * threshold / excess))
            normal = (theta, values) if on_sphere else None
            step, change = self._solve_step(-residual, curvature, lam, accuracy, normal)
            shift = shift + curvature.compute_intercept_response(change)
            cross_term, step_norm2 = (
                basis.compute_inner_product(theta, step, change),
                basis.compute_inner_product(step, step, change),
            )
            descent = (
                np.vdot(expansion.gradient, change) + np.dot(slope, shift) + 2 * lam * cross_term
            )
            decrement = -descent / objective

            length = 1.0
            for _ in range(60):
                growth = length * (2 * cross_term + length * step_norm2)
                rescaling = 1 / sqrt(1 + growth / norm**2) if on_sphere else 1.0
                new_values = values + length * change
                if on_sphere:
                    new_values *= rescaling
                trial = risk.compute_expansion(new_values + (intercept + length * shift))
                increase = trial.value - expansion.value + (0.0 if on_sphere else lam * growth)
                if increase <= 1e-4 * length * descent + 1e-14 * objective:
                    break
                length *= min(0.5, max(0.1, length * descent / (2 * (length * descent - increase))))
            else:
                break
            theta = (theta + length * step) * rescaling
            values, intercept, expansion = new_values, intercept + length * shift, trial
            norm = norm if on_sphere else sqrt(abs(norm**2 + growth))
            self._steps += 1
            if rough and decrement < threshold:
                break
        return Solution(theta, values, intercept, norm, lam, steps=self._steps)

    def _solve_step(
        self,
        residual: Floats,
        curvature: AnyCurvature,
        lam: float,
        accuracy: float,
        normal: tuple[Floats, Floats] | None,
    ) -> tuple[Floats, Floats]:
        """Solve Hessian @ step = `residual`, orthogonally to `normal`; return its θ and values."""
        basis = self.basis
        columns = residual.size // len(residual)
        budget = basis.estimate_factor_cost(columns)
        if (self._sketch or budget > _FREE_ITERATIONS) and self._iteration_count < budget:
            precondition = _Preconditioner(basis, self._factor or self._sketch, normal)
            direction, values = precondition(residual)
            step, change = np.zeros(direction.shape), np.zeros(values.shape)
            size = basis.compute_inner_product(residual, direction, values)
            target, remainder = accuracy * size, residual
            for iteration in range(int(budget - self._iteration_count) + _FREE_ITERATIONS):
                gradients = curvature.multiply(
                    values + curvature.compute_intercept_response(values)
                )
                product = basis.combine_samples(gradients) + 2 * lam * direction
                direction_curvature = basis.compute_inner_product(product, direction, values)
                if size == 0:  # only the intercept is left to move
                    return step, change
                if not (size > 0 and direction_curvature > 0):
                    break
                step += size / direction_curvature * direction
                change += size / direction_curvature * values
                remainder = remainder - size / direction_curvature * product
                size, last = precondition.bound_residual_norm(remainder), size
                if size > target:
                    preconditioned, preconditioned_values = precondition(remainder)
                    size = basis.compute_inner_product(
                        remainder, preconditioned, preconditioned_values
                    )
                if size <= target:
                    self._iteration_count += max(0, iteration + 1 - _FREE_ITERATIONS)
                    return step, change
                direction = preconditioned + size / last * direction
                values = preconditioned_values + size / last * values
            if columns > 1 and residual.size > _MAX_FACTOR_SIZE:
                self._iteration_count = 0
                return step, change
        self._factor = None  # free its memory first
        if isinstance(curvature, Curvature):
            self._factor = basis.factor_hessian(curvature, lam)
        else:
            self._factor = basis.factor_coupled_hessian(curvature, lam)
        self._iteration_count = 0
        return _Preconditioner(basis, self._factor, normal)(residual)


class _Preconditioner:
    """Applies a factor's inverse, within the plane orthogonal to `normal`."""

    def __init__(
        self,
        basis: Basis,
        factor: Factor | None,
        normal: tuple[Floats, Floats] | None,
    ) -> None:
        self.basis, self.factor, self.normal = basis, factor, normal
        if normal:
            self.normal_solution = self._solve(normal[0]) if factor else normal
            self.rate = basis.compute_inner_product(normal[0], *self.normal_solution)

    def __call__(self, residual: Floats) -> tuple[Floats, Floats]:
        theta, values = self._solve(residual)
        if not self.normal:
            return theta, values
        off_plane = self.basis.compute_inner_product(self.normal[0], theta, values) / self.rate
        return theta - off_plane * self.normal_solution[
            0
        ], values - off_plane * self.normal_solution[1]

    def bound_residual_norm(self, residual: Floats) -> float:
        """Bound the squared norm of `residual` without a pass over the samples, or return inf."""
        if not isinstance(self.basis, FeatureBasis) or self.basis.X.size < 100_000:
            return inf
        return float(np.vdot(residual, self.factor.solve(residual) if self.factor else residual))

    def _solve(self, residual: Floats) -> tuple[Floats, Floats]:
        theta = self.factor.solve(residual) if self.factor else residual
        return theta, self.basis.evaluate(theta)
