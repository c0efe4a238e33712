"""Paired comparison of methods by their errors in the same splits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from hdlss.metrics.intervals import ALPHA
from hdlss.utils.arrays import Floats


@dataclass(frozen=True)
class Estimate:
    """A mean whose error follows Student's t distribution. With `df` 0 its interval is infinite."""

    mean: float
    se: float
    df: int

    @property
    def p(self) -> float:
        """The two-sided p value for a true mean of zero."""
        if self.df < 1 or self.mean == 0:
            return 1.0
        return float(2 * stdtr(self.df, -abs(self.mean) / self.se)) if self.se else 0.0

    def compute_interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        """Compute the confidence limits at level 1 - `alpha`."""
        half_width = float(stdtrit(self.df, 1 - alpha / 2)) * self.se if self.df else np.inf
        return self.mean - half_width, self.mean + half_width


def compute_corrected_t(values: ArrayLike, test_over_train: float) -> Estimate:
    """Estimate the mean of `values`, one per split, by the corrected t test of Nadeau and Bengio
    (2003).

    Splits of one data set share training samples, so the variance of the mean of J values is
    taken as (1/J + n_test/n_train) times theirs. For k-fold cross-validation `test_over_train` is
    1/(k - 1). For independent replicates it is 0, which gives the ordinary t test.

    >>> round(corrected_t([0.1, 0.2, 0.0, 0.1, 0.1], 1 / 4).p, 3)
    0.103
    """
    values = np.asarray(values, float)
    count = len(values)
    variance = values.var(ddof=1) if count > 1 else np.inf
    se = np.sqrt((1 / count + test_over_train) * variance)
    return Estimate(round(float(values.mean()), 15), float(se), count - 1)


def adjust_holm(p_values: ArrayLike) -> Floats:
    """Adjust `p_values` by Holm's step-down procedure, keeping their order.

    >>> holm([0.04, 0.01, 0.03]).tolist()
    [0.06, 0.03, 0.06]
    """
    p = np.asarray(p_values, float)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
