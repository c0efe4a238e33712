"""Concordance and hazard ratios of out-of-fold risk scores, with 95% intervals."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from hdlss.metrics.cox import CoxLikelihood
from hdlss.metrics.intervals import (
    ALPHA,
    UNKNOWN,
    Interval,
    compute_effective_size,
    compute_proportion_interval,
)
from hdlss.metrics.survival import compute_censoring_weights
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import iter_slices

PAIR_BLOCK_SIZE = 1_000_000


@dataclass(frozen=True)
class SurvivalPerformance:
    """The metrics of a risk score."""

    c_index: Interval  # Harrell's
    c_index_uno: Interval  # weighted so that it does not depend on the censoring
    hazard_ratio: Interval  # per standard deviation of the score
    calibration_slope: Interval

    @property
    def intervals(self) -> dict[str, Interval]:
        return dict(vars(self))


def compute_survival_performance(
    risk: Floats,
    y: np.ndarray,
    units: Ints,
    split: Ints | None = None,
    inflation: float = 1.0,
    strata: Ints | None = None,
) -> SurvivalPerformance:
    """Compute the metrics of the log hazards `risk`, which has a value per prediction.

    Concordance is the mean over each `split` that has a comparable pair. The rows of one of
    `units` count as one sample in the variances, which `inflation` multiplies. Each of `strata`
    has its own baseline hazard.
    """
    split = np.zeros(len(y), int) if split is None else split
    harrell, uno = (
        _estimate_concordance(risk, y, units, split, inflation, u) for u in (False, True)
    )
    if np.isnan(harrell.value) or not np.ptp(risk):
        return SurvivalPerformance(harrell, uno, UNKNOWN, UNKNOWN)
    effect, _ = estimate_log_hazard_ratio(risk[:, None] / risk.std(), y, units, inflation, strata)
    slope = Interval(*(limit / float(risk.std()) for limit in effect))
    return SurvivalPerformance(harrell, uno, exponentiate_interval(effect), slope)


def compute_concordance(
    risk: Floats, y: np.ndarray, event_weights: Floats | None = None
) -> tuple[float, Floats]:
    """Compute the fraction of comparable pairs in which the earlier event has the higher `risk`.

    Tied scores count half, and tied events are not compared. A pair has the one of
    `event_weights` of its earlier sample. Also returns each sample's influence, whose squares sum
    to the infinitesimal jackknife variance. Without a comparable pair the concordance is NaN.
    """
    time, event = y["time"], y["event"]
    event_weights = np.ones(len(y)) if event_weights is None else event_weights
    events, totals = np.flatnonzero(event), np.zeros((2, len(y)))
    for block in iter_slices(len(events), max(PAIR_BLOCK_SIZE // max(len(y), 1), 1)):
        rows = events[block]
        is_later = (time > time[rows, None]) | ((time == time[rows, None]) & ~event)
        comparable = is_later * event_weights[rows, None]
        concordant = comparable * (1 + np.sign(risk[rows, None] - risk)) / 2
        for total, pairs in zip(totals, (concordant, comparable), strict=True):
            total += pairs.sum(axis=0)
            total[rows] += pairs.sum(axis=1)
    if not (pair_weight := totals[1].sum() / 2):
        return np.nan, np.zeros(len(y))
    concordance = float(totals[0].sum() / 2 / pair_weight)
    return concordance, (totals[0] - concordance * totals[1]) / pair_weight


def estimate_log_hazard_ratio(
    X: Floats, y: np.ndarray, units: Ints, inflation: float = 1.0, strata: Ints | None = None
) -> tuple[Interval, float]:
    """Estimate the Cox coefficient of the first column of `X`, with Wald's interval and p value.

    The rows are weighted to total the effective number of `units`.
    """
    weights = np.full(len(y), compute_effective_size(units, np.ones(len(y))) / len(y))
    fit = CoxLikelihood(y, weights, strata).fit(X)
    value, se = float(fit.coef[0]), float(np.sqrt(max(fit.covariance[0, 0], 0) * inflation))
    if not se > 0:
        return UNKNOWN, np.nan
    half_width = NormalDist().inv_cdf(1 - ALPHA / 2) * se
    p = math.erfc(abs(value) / se / math.sqrt(2))
    return Interval(value, value - half_width, value + half_width), p


def exponentiate_interval(log_ratio: Interval) -> Interval:
    """Convert the interval of a log hazard ratio to that of the ratio."""
    with np.errstate(over="ignore"):
        return Interval(*np.exp(log_ratio).tolist())


def _estimate_concordance(
    risk: Floats, y: np.ndarray, units: Ints, split: Ints, inflation: float, is_uno: bool
) -> Interval:
    """Average the concordance over the splits, with Wilson's interval at an effective size."""
    values, influences = [], np.zeros(len(y))
    for rows in (np.flatnonzero(split == index) for index in np.unique(split)):
        weights = compute_censoring_weights(y[rows]) ** 2 if is_uno else None
        value, influences[rows] = compute_concordance(risk[rows], y[rows], weights)
        # Deleting a sample removes 2 / m of the pairs, which matters in the small folds of a split.
        m = len(rows)
        influences[rows] *= math.sqrt(m * (m - 1)) / max(m - 2, 1)
        values += [] if np.isnan(value) else [value]
    if not values:
        return UNKNOWN
    mean, variance = (
        float(np.mean(values)),
        (np.bincount(units, influences / len(values)) ** 2).sum(),
    )
    # The jackknife variance vanishes at a concordance of 0 or 1, and is unreliable with few
    # events. So it is shrunk towards that of a proportion of the events.
    event_count = compute_effective_size(units, y["event"])
    size = (mean * (1 - mean) + 1 / event_count) / (variance + 1 / event_count**2)
    return compute_proportion_interval(mean, size / inflation)
