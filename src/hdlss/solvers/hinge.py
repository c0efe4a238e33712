"""The linear support vector machine: minimise ‖w‖²/2 + Σ c_i max(0, 1 - y_i (w·x_i + b)).

Once it is known which samples lie beyond, on and inside the margin, the optimum is one linear
solve. Pivoting finds those sets in a few steps when genes outnumber samples, or from the sets of
a nearby problem. Where it cycles, an interior-point method takes about 20 steps at any cost.
On tall data it sees only the samples near the margin, and the means of the others.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from hdlss.errors import ConvergenceWarning
from hdlss.utils.arrays import Floats, Mask

MAX_GAP = 1e-8
_ROUNDING_TOLERANCE = 1e-10
_SUBSAMPLE_STRIDE = 8  # for tall data, the warm start is fitted on every 8th sample


@dataclass(frozen=True)
class Hyperplane:
    coef: Floats
    intercept: float
    duals: Floats  # a, between 0 and c, with w = Σ a_i y_i x_i
    objective: float
    bound: float  # lower bound on the objective, from the dual

    @property
    def gap(self) -> float:
        return 1 - self.bound / self.objective


class HingeProblem:
    """The problem on roughly centred `points`. `gram`, their inner products, is optional."""

    def __init__(self, points: Floats, signs: Floats, gram: Floats | None = None) -> None:
        self.points, self.signs, self.gram = points, signs, gram
        self.mean_squared_norm = float(np.einsum("ij,ij->", points, points)) / len(points) or 1.0
        # Relative to the radius; a smaller margin counts as overlap. A Gram matrix is less precise.
        self._min_margin = 1e-8 if gram is None else 1e-6

    def solve_path(self, weights: Floats, costs: Sequence[float]) -> list[Hyperplane | None]:
        """Solve at c = cost * `weights` for each of `costs`; None for no hard margin."""
        fits: dict[float, Hyperplane | None] = {}
        free, capped = np.ones(len(weights), bool), np.zeros(len(weights), bool)
        fit = None
        for cost in sorted(set(costs), reverse=True):
            upper_bounds = cost * weights
            if np.isinf(cost):
                upper_bounds = np.full(len(weights), self._min_margin**-2 / self.mean_squared_norm)
            if (
                fit is None or (fit.duals >= upper_bounds).any()
            ):  # otherwise the optimum is unchanged
                fit = self._solve_by_pivoting(
                    upper_bounds, free, capped
                ) or self._solve_interior_point(upper_bounds, np.isinf(cost))
            if fit is None or (np.isinf(cost) and self._compute_margins(fit).min() < 1 - 1e-6):
                fits[cost] = fit = None
                continue
            if not fit.gap <= MAX_GAP:
                warnings.warn(
                    f"the SVM at cost {cost:g} stopped at a relative duality gap of {fit.gap:.1e}, "
                    f"above {MAX_GAP:.0e}; standardise the features or lower the cost",
                    ConvergenceWarning,
                    stacklevel=2,
                )
            fits[cost] = fit
            capped = fit.duals >= upper_bounds
            free = (fit.duals > 0) & ~capped
        return [fits[cost] for cost in costs]

    def _compute_margins(self, fit: Hyperplane) -> Floats:
        """Compute y_i (w·x_i + b) for the hyperplane `fit`."""
        return self.signs * (self.points @ fit.coef + fit.intercept)

    def _solve_by_pivoting(
        self, upper_bounds: Floats, free: Mask, capped: Mask
    ) -> Hyperplane | None:
        """Run block pivoting from the sets `free` and `capped`; return None if it stalls."""
        min_violations, stall_count = len(upper_bounds) + 1, 0
        while stall_count < 3 and free.sum() <= self.points.shape[1] + 1:
            solved = self._solve_active_set(upper_bounds, free, capped)
            if solved is None:
                return None
            coef, intercept, duals = solved
            scores = self.points @ coef
            slack = self.signs * (scores + intercept) - 1
            tolerance = _ROUNDING_TOLERANCE * min(1.0, np.ptp(scores)) + 1e-15
            to_zero, to_cap = duals < 0, duals > upper_bounds
            to_free = ~free & (np.where(capped, slack, -slack) > tolerance)
            violation_count = int(np.count_nonzero(to_zero | to_cap | to_free))
            if not violation_count:
                fit = self._certify(upper_bounds, coef, duals)
                return fit if fit.gap <= MAX_GAP else None
            min_violations, stall_count = (
                min(min_violations, violation_count),
                0 if violation_count < min_violations else stall_count + 1,
            )
            free, capped = (free & ~to_zero & ~to_cap) | to_free, (capped | to_cap) & ~to_free
        return None

    def _solve_active_set(
        self, upper_bounds: Floats, free: Mask, capped: Mask
    ) -> tuple[Floats, float, Floats] | None:
        """Solve for w, b and the duals with the `free` samples on the margin; None if singular."""
        duals = upper_bounds * capped
        signed_duals = duals * self.signs
        coef, excess = signed_duals @ self.points, signed_duals.sum()
        if not free.any():
            if abs(excess) > _ROUNDING_TOLERANCE * duals.sum():
                return None
            return coef, find_best_intercept(self.points @ coef, self.signs, upper_bounds), duals
        free_indices = free.nonzero()[0]
        if self.gram is None:
            rows = self.points[free_indices]
            matrix: Floats = rows @ rows.T
        else:
            matrix = self.gram.take(free_indices, axis=0).take(free_indices, axis=1)
        # The signed duals have a known sum, so a constant in the matrix only shifts the intercept.
        matrix += self.mean_squared_norm
        residual = (self.signs - self.points @ coef)[free_indices]
        targets = np.column_stack([residual, np.ones(len(free_indices))])
        _, solved, failed = lapack.dposv(matrix.T, targets, lower=True, overwrite_a=True)
        if failed:
            return None
        shift = (solved[:, 0].sum() + excess) / solved[:, 1].sum()
        free_duals: Floats = np.zeros(len(upper_bounds))
        free_duals[free_indices] = solved[:, 0] - shift * solved[:, 1]
        duals += free_duals * self.signs
        return coef + free_duals @ self.points, shift - self.mean_squared_norm * excess, duals

    def _solve_pooled(self, upper_bounds: Floats) -> Hyperplane | None:
        """Solve with the samples far from the margin pooled, by class and by side of the margin.

        The hinge is linear on each side, so a pool that stays on its side is equivalent to its
        mean.
        """
        points, signs = self.points, self.signs
        subsample = np.append(np.argsort(signs)[::_SUBSAMPLE_STRIDE], signs.argmax())
        fit = HingeProblem(points[subsample], signs[subsample])._solve_interior_point(
            _SUBSAMPLE_STRIDE * upper_bounds[subsample], hard=False
        )
        assert fit is not None
        slack = self._compute_margins(fit) - 1
        near = np.abs(slack) <= np.quantile(np.abs(slack), 1 / _SUBSAMPLE_STRIDE)
        pool = 2 * (signs > 0) + (slack > 0)
        while near.mean() < 0.4:
            pools = np.array([~near & (pool == k) for k in np.unique(pool[~near])])
            totals = pools @ upper_bounds
            means = (pools * upper_bounds) @ points / totals[:, None]
            reduced = HingeProblem(
                np.vstack([means, points[near]]),
                np.append(signs[pools.argmax(axis=1)], signs[near]),
            )
            fit = reduced._solve_interior_point(np.append(totals, upper_bounds[near]), hard=False)
            assert fit is not None
            crossed = ~near & ((self._compute_margins(fit) - 1) * slack <= 0)
            if not crossed.any():
                duals = upper_bounds * (fit.duals[: len(pools)] / totals @ pools)
                duals[near] = fit.duals[len(pools) :]
                fit = self._certify(upper_bounds, fit.coef, duals)
                return fit if fit.gap <= MAX_GAP else None
            near |= crossed | (np.abs(slack) <= np.quantile(np.abs(slack), 1.3 * near.mean()))
        return None

    def _solve_interior_point(self, upper_bounds: Floats, hard: bool) -> Hyperplane | None:
        """Solve by the interior-point method; return None if a `hard` margin is infeasible."""
        n, d = self.points.shape
        if not hard and n > max(10_000, 500 * d) and (pooled := self._solve_pooled(upper_bounds)):
            return pooled
        fits = []
        first = (
            np.full_like(upper_bounds, 1e3 / self.mean_squared_norm) if hard else upper_bounds / 2
        )
        for coef, duals, free, capped, progress in self._iter_central_path(upper_bounds, first):
            if hard and duals.sum() > upper_bounds[0]:  # a hard margin m has Σ a = 4 / m²
                return None
            if progress < 1e-4:
                if exact := self._solve_by_pivoting(upper_bounds, free, capped):
                    return exact
                fits.append(self._certify(upper_bounds, coef, duals))
        # The samples on the margin are linearly dependent, so return the best iterate.
        fits = fits or [self._certify(upper_bounds, coef, duals)]
        min_objective = min(fit.objective for fit in fits)
        best = [fit for fit in fits if fit.objective <= min_objective * (1 + 1e-14)][-1]
        return replace(best, bound=max(fit.bound for fit in fits))

    def _iter_central_path(
        self, upper_bounds: Floats, first: Floats
    ) -> Iterator[tuple[Floats, Floats, Mask, Mask, float]]:
        """Yield Mehrotra's iterates: w, a, the estimated sets, and the relative complementarity."""
        n, d = self.points.shape
        design = np.column_stack([self.points, np.ones(n)]) * self.signs[:, None]
        penalised = np.append(np.ones(d), 0.0)
        theta = np.zeros(d + 1)
        duals = np.array([first, upper_bounds - first])  # a and c - a
        slacks = 2 * first / duals  # how far beyond the margin, and how far inside it
        for iteration in range(300):
            is_aggressive = iteration < 40  # long steps can cycle; short ones stay central
            scaling = 1 / (slacks / duals).sum(axis=0)
            factor = _factor_normal_equations(design * np.sqrt(scaling)[:, None], penalised)
            residual = 1 - design @ theta
            centring_target = np.zeros_like(duals)
            for is_corrector in (False, True):
                d_theta = np.zeros(d + 1)
                d_a = scaling * (
                    residual + centring_target[0] / duals[0] - centring_target[1] / duals[1]
                )
                for _ in range(2 if is_corrector else 1):  # iterative refinement
                    imbalance = (duals[0] + d_a) @ design - penalised * (theta + d_theta)
                    correction = lapack.dpotrs(factor, imbalance)[0]
                    d_theta, d_a = d_theta + correction, d_a - scaling * (design @ correction)
                d_duals = np.array([d_a, -d_a])
                d_slacks = (centring_target - slacks * d_duals) / duals - slacks
                max_step = 1 / max(-(d_duals / duals).min(), -(d_slacks / slacks).min(), 0.995)
                if not is_corrector:
                    complementarity = (
                        (duals + max_step * d_duals) * (slacks + max_step * d_slacks)
                    ).mean()
                    correction_weight = 1 if is_aggressive else max_step
                    centring_target = (
                        complementarity**3 / (duals * slacks).mean() ** 2
                        - correction_weight * d_duals * d_slacks
                    )
            step = (0.995 if is_aggressive else 0.7) * max_step
            theta = theta + step * d_theta
            # Of each complementary pair, the one that shrinks faster converges to zero.
            vanishing = d_duals / duals < d_slacks / slacks
            duals, slacks = duals + step * d_duals, slacks + step * d_slacks
            complementarity, size, total = (
                (duals * slacks).sum(),
                theta[:d] @ theta[:d],
                duals[0].sum(),
            )
            progress = complementarity / (size + 1e-6 * total)
            yield (
                theta[:d],
                duals[0],
                ~vanishing.any(axis=0),
                vanishing[1] & ~vanishing[0],
                progress,
            )
            # Where w is within the rounding of Σ a_i y_i x_i, as for a small class inside a large
            # one, the precision cannot improve.
            floor = 1e-14 if size < (1e-16 * total) ** 2 * self.mean_squared_norm else 1e-17
            # Rounding can stall the steps at a huge cost, and they would then overflow.
            if complementarity < 1e-13 * size + floor * total or step < 1e-10:
                return

    def _certify(self, upper_bounds: Floats, coef: Floats, duals: Floats) -> Hyperplane:
        """Build the hyperplane of `coef` with its primal objective and the bound from `duals`."""
        scores = self.points @ coef
        intercept = find_best_intercept(scores, self.signs, upper_bounds)
        margins = self.signs * (scores + intercept)
        # A large cost magnifies the rounding of margins that should be 1. Scaling w up corrects it.
        scales = np.array([1, 1 + 1e-12, 1 + 1e-9])
        losses = np.maximum(0, 1 - np.outer(scales, margins)) @ upper_bounds
        upper = (scales**2 * (coef @ coef) / 2 + losses).min()
        totals = np.array([duals[self.signs < 0].sum(), duals[self.signs > 0].sum()])
        feasible = duals * (totals.min() / (totals + 1e-300))[(self.signs > 0).astype(int)]
        lower = feasible.sum() - np.square((feasible * self.signs) @ self.points).sum() / 2
        return Hyperplane(coef, intercept, duals, float(upper), float(lower))


def _factor_normal_equations(rows: Floats, diagonal: Floats) -> Floats:
    """Compute the triangular R with RᵀR = rowsᵀ rows + diag, by QR if Cholesky is inaccurate."""
    normal = rows.T @ rows + np.diag(diagonal)
    factor, failed = lapack.dpotrf(normal)
    if failed or (factor.diagonal() ** 2 < 1e-9 * normal.diagonal()).any():
        factor = np.linalg.qr(np.vstack([rows, np.diag(diagonal)]), mode="r")
    return factor


def find_best_intercept(scores: Floats, signs: Floats, upper_bounds: Floats) -> float:
    """Find the intercept that minimises the hinge loss of `scores`; the midpoint if not unique."""
    breakpoints = signs - scores
    order = np.argsort(breakpoints)
    slopes = np.cumsum(upper_bounds[order]) - upper_bounds[signs > 0].sum()
    tolerance = 1e-12 * upper_bounds.sum()
    ends = np.minimum(np.searchsorted(slopes, [-tolerance, tolerance]), len(order) - 1)
    return float(breakpoints[order[ends]].mean())
