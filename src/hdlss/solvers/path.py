"""Solutions at many λ, or at a given norm, by following the path down from a large λ."""

from collections.abc import Callable, Sequence
from functools import cache
from math import exp, log, sqrt

from hdlss.solvers.basis import Basis, FeatureBasis
from hdlss.solvers.hessian import IllConditioned
from hdlss.solvers.newton import NewtonSolver, Solution, build_solution, certify_solution
from hdlss.solvers.risk import Risk

MAX_GAP = 1e-8
# The target gap. The coefficients' relative error is about its square root.
DEFAULT_TOLERANCE = 1e-16
_MIN_TOLERANCE = 1e-22
_ROUNDING_GAP = 1e-12  # a certified gap under this is rounding error
_ROUGH_TOLERANCE = 0.05
_MAX_LAM_RATIO = 30  # between consecutive values of λ


def solve_path(
    basis: Basis, risk: Risk, lams: Sequence[float], tolerance: float = DEFAULT_TOLERANCE
) -> tuple[Basis, list[Solution]]:
    """Minimise risk + λ‖h‖² for each λ. Returns the basis that the solutions are held in."""

    def solve_all(path: _PathSolver) -> list[Solution]:
        solutions = {lam: path.solve(lam) for lam in sorted(set(lams), reverse=True)}
        return [solutions[lam] for lam in lams]

    return _solve_with_basis_fallback(basis, risk, tolerance, solve_all)


def solve_in_ball(
    basis: Basis, risk: Risk, radius: float, tolerance: float = DEFAULT_TOLERANCE
) -> tuple[Basis, list[Solution]]:
    """Minimise the risk subject to ‖h‖ <= `radius`. λ is 0 if that leaves h inside the ball."""
    return _solve_with_basis_fallback(
        basis, risk, tolerance, lambda path: [path.solve_in_ball(radius)]
    )


def search_lam_for_radius(
    basis: Basis, risk: Risk, radius: float, solve: Callable[[float], Solution]
) -> Solution:
    """Find the λ at which the solution `solve(λ)` has norm `radius`; ‖h‖ decreases in λ."""
    solve_cached = cache(lambda log_lam: solve(exp(log_lam)))

    def compute_log_excess(log_lam: float) -> float:
        excess = log(max(solve_cached(log_lam).norm / radius, 1e-300)) + 1e-11
        return excess if abs(excess) > 1e-11 else 0.0

    # λ‖h‖² cannot exceed the risk of a constant, so the first λ leaves h inside.
    high = log(2 * risk.compute_expansion(risk.fit_constant()).value / radius**2)
    while compute_log_excess(low := high - log(_MAX_LAM_RATIO)) < 0:
        point = solve_cached(low)
        penalty_limit = MAX_GAP / 100 * risk.compute_expansion(point.values + point.intercept).value
        if point.lam * radius**2 < penalty_limit:  # the constraint is inactive
            return certify_solution(basis, risk, point, radius)._replace(lam=0.0)
        high = low

    from scipy.optimize import brentq

    point = solve_cached(brentq(compute_log_excess, low, high, xtol=1e-12, disp=False))
    return certify_solution(
        basis, risk, point.rescale(min(1, radius / point.norm), point.lam), radius
    )


def _solve_with_basis_fallback(
    basis: Basis, risk: Risk, tolerance: float, solve: Callable[[_PathSolver], list[Solution]]
) -> tuple[Basis, list[Solution]]:
    """Run `solve` in `basis`, and again in a feature basis if that is ill-conditioned."""
    try:
        return basis, solve(_PathSolver(basis, risk, tolerance))
    except IllConditioned:
        basis = basis.to_feature_basis()
        return basis, solve(_PathSolver(basis, risk, tolerance))


class _PathSolver:
    """Solves at decreasing λ, with warm starts extrapolated from the previous solutions."""

    def __init__(self, basis: Basis, risk: Risk, tolerance: float) -> None:
        self.basis, self.risk = basis, risk
        self.tolerance, self.max_gap = tolerance / 2, max(tolerance, MAX_GAP)
        self.newton = NewtonSolver(basis, risk)
        self.history: list[Solution] = []
        constant = risk.fit_constant()
        gradients = risk.compute_expansion(constant).gradient
        # At a large λ, h is this direction over 2λ.
        self.steepest = build_solution(basis, -basis.combine_samples(gradients), constant[0], 0.5)
        self.total_variance = risk.weights.dot(basis.squared_radii)
        self.first_lam = max(self.steepest.norm**2 / 50, 1e-9 * self.total_variance, 1e-200)

    def solve(self, lam: float) -> Solution:
        """Solve at `lam`, which must be below all previous values, and certify the solution."""
        start = self._compute_warm_start(lam)
        if self.history and self.history[-1].gap <= self.max_gap and self._get_homogeneity_degree():
            return start._replace(gap=self.history[-1].gap)  # scaling keeps the relative gap
        point = certify_solution(self.basis, self.risk, self.newton.minimise(start, self.tolerance))
        if not point.gap <= self.max_gap:
            point = certify_solution(
                self.basis, self.risk, self.newton.minimise(point, _MIN_TOLERANCE)
            )
        self.history.append(self._require_convergence(point))
        return point

    def solve_in_ball(self, radius: float) -> Solution:
        """Minimise the risk subject to ‖h‖ <= `radius`."""
        # For a small radius, such as Marron's, descent on the sphere almost always converges.
        steepest = self.steepest
        if radius**2 * self.total_variance < 400 and steepest.norm**2 > 1e-12 * self.total_variance:
            start = steepest.rescale(radius / steepest.norm, steepest.lam)
            start = start._replace(intercept=steepest.intercept / (1 + radius * steepest.norm))
            point = self.newton.minimise(start, self.tolerance, on_sphere=True)
            if point.lam > 0:
                point = certify_solution(self.basis, self.risk, point, radius)
                if point.gap <= max(self.tolerance, _ROUNDING_GAP):
                    return point
        return self._require_convergence(
            search_lam_for_radius(self.basis, self.risk, radius, self._solve_near)
        )

    def _solve_near(self, lam: float) -> Solution:
        """Solve to machine precision at `lam`, which may lie between previous values."""
        if not self.history or lam < min(point.lam for point in self.history):
            start = self._compute_warm_start(lam)
        else:
            start = min(self.history, key=lambda point: abs(log(point.lam / lam)))._replace(lam=lam)
        self.history.append(self.newton.minimise(start, _MIN_TOLERANCE))
        return self.history[-1]

    def _compute_warm_start(self, lam: float) -> Solution:
        """Return a start for `lam`, after rough solutions at intermediate values if it is far."""
        while not self._get_homogeneity_degree():
            stop = self.history[-1].lam / _MAX_LAM_RATIO if self.history else self.first_lam
            if stop < 1.5 * lam:
                break
            self.history.append(
                self.newton.minimise(self._extrapolate_solution(stop), _ROUGH_TOLERANCE, rough=True)
            )
        return self._extrapolate_solution(lam)

    def _require_convergence(self, solution: Solution) -> Solution:
        """Return `solution`, or raise IllConditioned if a feature basis could close its gap."""
        if not solution.gap <= self.max_gap and not isinstance(self.basis, FeatureBasis):
            raise IllConditioned
        return solution

    def _get_homogeneity_degree(self) -> float | None:
        """Return the risk's degree of homogeneity at the last solution, if it has one."""
        if not self.history:
            return None
        return self.risk.get_homogeneity_degree(
            self.history[-1].values + self.history[-1].intercept
        )

    def _extrapolate_solution(self, lam: float) -> Solution:
        """Extrapolate the previous solutions to `lam`."""
        if not self.history:
            # Exact for DWD with q = 1 if each class lies at one point.
            rate = self.steepest.norm**2 / (2 * lam)
            damping = min(1.0, (2 * rate) ** (-2 / 3)) if rate else 1.0
            start = self.steepest.rescale(damping / (2 * lam), lam)
            return start._replace(intercept=self.steepest.intercept / (1 + rate * damping))
        last = self.history[-1]
        if q := self._get_homogeneity_degree():
            return last.rescale((last.lam / lam) ** (1 / (q + 2)), lam)
        if len(self.history) == 1 or not last.norm > self.history[-2].norm * (1 + 1e-6) > 0:
            return last._replace(lam=lam)
        # Extend log ‖h‖ as a line in log λ, and h and b as lines in ‖h‖.
        previous = self.history[-2]
        exponent = log(last.lam / lam) / log(previous.lam / last.lam)
        step_ratio = (
            last.norm * ((last.norm / previous.norm) ** exponent - 1) / (last.norm - previous.norm)
        )
        theta, values, intercept = (
            new + step_ratio * (new - old) for new, old in zip(last[:3], previous[:3], strict=True)
        )
        norm = sqrt(abs(self.basis.compute_inner_product(theta, theta, values)))
        return Solution(theta, values, intercept, norm, lam)
