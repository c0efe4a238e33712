"""Errors and correlations of out-of-fold predictions of a response, with 95% intervals.

Each metric is a function of weighted means. Its interval comes from the jackknife over the
independent units, on a scale where the estimate is close to normal.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hdlss.metrics.comparison import Estimate
from hdlss.metrics.intervals import UNKNOWN, Interval
from hdlss.utils.arrays import Floats, Ints

_TINY = 1e-30  # keeps the logarithm of a perfect fit's error finite


@dataclass(frozen=True)
class RegressionPerformance:
    """The metrics of a predicted response."""

    r2: Interval
    rmse: Interval
    mae: Interval
    correlation: Interval  # Pearson's
    rank_correlation: Interval  # Spearman's
    calibration_slope: Interval  # of the response on the prediction

    @property
    def intervals(self) -> dict[str, Interval]:
        return dict(vars(self))


def compute_regression_performance(
    predicted: Floats, y: Floats, units: Ints, inflation: float = 1.0, strata: Ints | None = None
) -> RegressionPerformance:
    """Compute the metrics of `predicted`, which has a value per prediction.

    The rows of one of `units` are dependent, and `inflation` multiplies the variances. With
    `strata`, `predicted` and `y` are first centred in each, so the error of its level is removed.
    """
    if strata is not None:
        predicted, y = centre_by_group(predicted, strata), centre_by_group(y, strata)
    units, errors = np.unique(units, return_inverse=True)[1], predicted - y
    scale = float(np.abs(y - y.mean()).max() or np.abs(errors).max() or 1)
    errors, moments = errors / scale, _list_moments(predicted / scale, y / scale)

    def estimate(columns: list[Floats], statistic: Callable, inverse: Callable) -> Interval:
        return _compute_jackknife_interval(columns, units, inflation, statistic, inverse)

    def compute_log_unexplained(mse: Floats, mean: Floats, square: Floats) -> Floats:
        return np.log(mse + _TINY) - np.log(square - mean**2)

    ranks = _list_moments(_compute_midranks(predicted), _compute_midranks(y))
    return RegressionPerformance(
        estimate(
            [errors**2, moments[1], moments[3]], compute_log_unexplained, lambda x: -np.expm1(x)
        ),
        estimate([errors**2 + _TINY], np.log, lambda x: scale * np.exp(x / 2)),
        estimate([np.abs(errors) + _TINY], np.log, lambda x: scale * np.exp(x)),
        estimate(moments, _compute_fisher_z, np.tanh),
        estimate(ranks, _compute_fisher_z, np.tanh),
        estimate(moments, lambda x, y, xx, _, xy: (xy - x * y) / (xx - x**2), np.asarray),
    )


def centre_by_group(values: Floats, groups: Ints, weights: Floats | None = None) -> Floats:
    """Subtract from each row of `values` the weighted mean of its one of `groups`."""
    centred = values.astype(float)
    for rows in (groups == group for group in np.unique(groups)):
        centred[rows] -= np.average(values[rows], 0, None if weights is None else weights[rows])
    return centred


def _compute_jackknife_interval(
    columns: list[Floats], units: Ints, inflation: float, statistic: Callable, inverse: Callable
) -> Interval:
    """Estimate `statistic` of the means of `columns`, and map its interval through `inverse`."""
    sums = np.array([np.bincount(units, column) for column in columns])
    sizes = np.bincount(units)
    totals, unit_count = sums.sum(axis=1, keepdims=True), len(sizes)
    with np.errstate(all="ignore"):
        [value] = statistic(*totals / len(units))
        if not np.isfinite(value):
            return UNKNOWN
        replicates = statistic(*(totals - sums) / (len(units) - sizes))
        se = np.sqrt((unit_count - 1) * replicates.var() * inflation)
        limits = Estimate(value, se if se >= 0 else np.inf, unit_count - 1).compute_interval()
        return Interval(float(inverse(value)), *np.sort(inverse(np.array(limits))).tolist())


def _list_moments(x: Floats, y: Floats) -> list[Floats]:
    """List the columns whose means give the variances and the covariance of `x` and `y`."""
    x, y = (values - values.mean() if np.ptp(values) else 0 * values for values in (x, y))
    return [x, y, x * x, y * y, x * y]


def _compute_fisher_z(x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
    """Compute the inverse hyperbolic tangent of a correlation from the means of its moments."""
    correlation = (xy - x * y) / np.sqrt((xx - x**2) * (yy - y**2))
    return np.arctanh(correlation.clip(-1 + 1e-12, 1 - 1e-12))


def _compute_midranks(values: Floats) -> Floats:
    """Rank `values`, giving ties their mean rank."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[index]
