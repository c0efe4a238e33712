"""The range in which a metric is expected on a new cohort."""

import numpy as np
from scipy.special import stdtrit

from hdlss.metrics.intervals import ALPHA, Interval


def compute_prediction_interval(
    value: float, estimates: list[Interval], bounds: tuple[float, float]
) -> Interval | None:
    """Compute the 95% prediction interval around `value` from the `estimates` of each cohort.

    The variance of the estimates covers both heterogeneity and sampling. It is taken to be at
    least their mean sampling variance, since a few cohorts can agree by chance. Returns None for
    fewer than two known estimates.
    """
    known = np.array([estimate for estimate in estimates if np.isfinite(estimate).all()])
    if (count := len(known)) < 2:
        return None
    standard_errors = (known[:, 2] - known[:, 1]) / (2 * stdtrit(np.inf, 1 - ALPHA / 2))
    variance = max(known[:, 0].var(ddof=1), np.mean(standard_errors**2))
    margin = stdtrit(count - 1, 1 - ALPHA / 2) * np.sqrt(variance * (1 + 1 / count))
    return Interval(value, *np.clip([value - margin, value + margin], *bounds).tolist())
