"""Confidence intervals by inversion of a score test."""

from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from hdlss.utils.arrays import Floats, Ints, Mask

ALPHA = 0.05


class Interval(NamedTuple):
    """A point estimate with its confidence limits."""

    value: float
    low: float
    high: float


UNKNOWN = Interval(np.nan, np.nan, np.nan)


def compute_score_interval(
    value: float, compute_variance: Callable[[Floats], Floats], alpha: float = ALPHA
) -> Interval:
    """Find the true values in [0, 1] that the estimate `value` does not reject at level `alpha`.

    `compute_variance` gives the variance of the estimate for each true value.
    """
    value, z = round(float(value), 12), NormalDist().inv_cdf(1 - alpha / 2)
    candidates = np.append(np.linspace(0, 1, 10_001), value)
    accepted = candidates[(candidates - value) ** 2 <= z**2 * compute_variance(candidates)]
    return Interval(value, float(accepted.min()), float(accepted.max()))


def compute_proportion_interval(
    value: float, sample_count: float, alpha: float = ALPHA
) -> Interval:
    """Compute Wilson's interval for the proportion `value` of `sample_count` samples.

    >>> round(compute_proportion_interval(0, 136).high, 3)
    0.027
    """
    return compute_score_interval(value, lambda p: p * (1 - p) / sample_count, alpha)


def compute_effective_size(units: Ints, weights: Floats | Mask) -> float:
    """Compute Kish's effective sample size, treating the rows of a unit as fully correlated."""
    totals = np.bincount(units, weights)
    return float(totals.sum() ** 2 / (totals**2).sum())


def compute_overlap_inflation(fold_count: int, repeat_count: int) -> float:
    """Compute the variance of a cross-validated error relative to one on as many new samples.

    This is the correction of Nadeau and Bengio (2003) for overlapping training sets.
    """
    return 1 / repeat_count + fold_count / (fold_count - 1) if fold_count > 1 else 1.0
