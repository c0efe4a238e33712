"""Cox's negative log partial likelihood as a risk, with Efron's (1977) correction for ties.

The samples are sorted by decreasing time, with the events of a tie last. Every risk set is then a
prefix, and Efron's l-th denominator of d tied events interpolates between two cumulative sums. The
value, the gradient and a product with the Hessian each cost O(n).
"""

from functools import cached_property

import numpy as np

from hdlss.solvers.risk import CoupledCurvature, Expansion, UnconstrainedRisk
from hdlss.utils.arrays import Floats, Ints

# The range of log hazards within which 1 / denominator² cannot overflow. A nearly perfect ranking
# exceeds that of double precision.
_MAX_RANGE = {dtype: 0.42 * float(np.log(np.finfo(dtype).max)) for dtype in (float, np.longdouble)}
_MAX_TERMS_PER_EVENT = 100  # bounds the work under very large sample weights


class CoxRisk(UnconstrainedRisk):
    """-log likelihood / Σ `weights`. An integer weight is equivalent to repeated, tied rows.

    The negative gradient is the weighted martingale residuals over Σ `weights`. Fractional weights
    add a constant that keeps the value non-negative.
    """

    def __init__(self, time: Floats, event: np.ndarray, weights: Floats | None = None) -> None:
        weights = np.ones(len(time)) if weights is None else weights
        event, total_weight = np.asarray(event, bool), weights.sum()
        self.weights = weights / total_weight
        self.order: Ints = np.lexsort((event, -np.asarray(time, float)))
        self.ranks = np.argsort(self.order)
        self._sorted_weights = weights[self.order]
        self._event_weights = self.weights * event

        # A group is the events of one time: the sorted rows from `starts` up to `stops`.
        rows = np.flatnonzero(event[self.order])
        _, first, groups, sizes = np.unique(
            -np.asarray(time, float)[self.order[rows]], True, True, True
        )
        self.starts, self.stops = rows[first], rows[first] + sizes
        totals = np.bincount(groups, self._sorted_weights[rows])

        # A term is one of Efron's denominators, from which a fraction of its group is removed.
        steps = np.maximum(1, totals / (_MAX_TERMS_PER_EVENT * sizes))
        counts = np.ceil(totals / steps * (1 - 1e-12)).astype(int)
        self.groups = groups = np.repeat(np.arange(len(counts)), counts)
        self.first_terms = counts.cumsum() - counts
        removed = (np.arange(len(groups)) - self.first_terms[groups]) * steps[groups]
        remaining = totals[groups] - removed
        self.fractions = removed / totals[groups]
        self.term_weights = np.minimum(remaining, steps[groups]) / total_weight
        self._ends = np.array([self.stops[groups], self.starts[groups]])
        self._mixture = np.array([1 - self.fractions, self.fractions])
        self._constant = -self.term_weights.dot(np.log(np.minimum(remaining, 1)))

    def fit_constant(self) -> Floats:
        return np.zeros(len(self.weights))

    def compute_expansion(self, f: Floats) -> Expansion:
        f = f - f.max()
        log_hazards = f[self.order]
        if f.min() < -_MAX_RANGE[float]:
            log_hazards = log_hazards.astype(np.longdouble).clip(-_MAX_RANGE[np.longdouble])
        hazards = self._sorted_weights * np.exp(log_hazards)
        sums = _compute_prefix_sums(hazards)
        upper, lower = sums[self._ends] * self._mixture
        denominators = upper + lower
        value = self.term_weights.dot(np.log(denominators)) - self._event_weights.dot(f)
        increments = np.zeros_like(sums)
        np.add.at(
            increments,
            self._ends.ravel(),
            (self._mixture * (self.term_weights / denominators)).ravel(),
        )
        expected = (hazards * _compute_suffix_sums(increments)).astype(float, copy=False)
        gradient = expected[self.ranks] - self._event_weights
        curvature = _CoxCurvature(self, hazards, sums, denominators, expected)
        return Expansion(float(value) + self._constant, gradient, curvature)


class _CoxCurvature(CoupledCurvature):
    """The sum over the terms of the covariance within each risk set. Its arrays are sorted."""

    def __init__(
        self, risk: CoxRisk, hazards: Floats, sums: Floats, denominators: Floats, expected: Floats
    ) -> None:
        self.risk, self.hazards, self.sums = risk, hazards, sums
        self.denominators, self.expected = denominators, expected

    @cached_property
    def _group_coefficients(self) -> list[Floats]:
        """Each group's sums of (1 - φ)², (1 - φ) φ and φ², for fractions φ, over denominator²."""
        risk = self.risk
        scales, fractions = risk.term_weights / self.denominators**2, risk.fractions
        products = (1 - fractions) ** 2, (1 - fractions) * fractions, fractions**2
        return [np.add.reduceat(scales * product, risk.first_terms) for product in products]

    def multiply(self, change: Floats | float) -> Floats:
        risk = self.risk
        if not isinstance(change, np.ndarray):  # a shift of all decision values
            return np.zeros(len(risk.order))
        change = change.take(risk.order, axis=-1)
        sums = _compute_prefix_sums(change * self.hazards)
        upper, lower = sums.take(risk.stops, axis=-1), sums.take(risk.starts, axis=-1)
        upper_squared, cross, lower_squared = self._group_coefficients
        increments = np.zeros_like(sums)
        increments.T[risk.stops] = (upper_squared * upper + cross * lower).T
        increments.T[risk.starts] += (cross * upper + lower_squared * lower).T
        product = self.expected * change - self.hazards * _compute_suffix_sums(increments)
        return product.astype(float, copy=False).take(risk.ranks, axis=-1)

    def multiply_root(self, rows: Floats) -> Floats:
        """Write each prefix's scatter as a sum of squares by Welford's update.

        Each tie adds one column, for the difference of the means with and without its events.
        """
        risk, sums = self.risk, self.sums
        rows = rows.take(risk.order, axis=1)
        means = (rows * self.hazards).cumsum(axis=1)
        means = (means / sums[1:]).astype(float, copy=False)
        root = rows[:, 1:] - means[:, :-1]
        root *= np.sqrt(self.expected[1:] * (sums[1:-1] / sums[2:]))
        if len(risk.fractions) == len(risk.starts):
            return root
        cross = self._group_coefficients[1]
        ties = np.flatnonzero(cross * risk.starts)
        starts, stops = risk.starts[ties], risk.stops[ties]
        scales = np.sqrt(cross[ties] * sums[starts] * sums[stops]).astype(float)
        return np.hstack([root, (means[:, stops - 1] - means[:, starts - 1]) * scales])


def _compute_prefix_sums(values: Floats) -> Floats:
    """Sum the first 0, 1, ..., n of `values` along the last axis."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1), values.dtype)
    values.cumsum(axis=-1, out=sums[..., 1:])
    return sums


def _compute_suffix_sums(increments: Floats) -> Floats:
    """Sum the `increments` of the prefixes that contain each row: the transposed prefix sum."""
    return increments[..., :0:-1].cumsum(axis=-1)[..., ::-1]
