"""Nonparametric statistics of right-censored times. At a tied time, events precede censoring."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from hdlss.metrics.intervals import ALPHA
from hdlss.utils.arrays import Floats, Ints

SURVIVAL_DTYPE = np.dtype([("event", bool), ("time", float)])


def build_survival_target(time: ArrayLike, event: ArrayLike) -> np.ndarray:
    """Combine `time` and `event` into a structured array with those two fields."""
    y = np.zeros(np.shape(time), SURVIVAL_DTYPE)
    y["time"], y["event"] = time, event
    return y


def evaluate_step(times: Floats, values: Floats, at: ArrayLike, initial: float) -> Floats:
    """Evaluate the right-continuous step function that is `initial` before the first of `times`."""
    return np.append(initial, values)[times.searchsorted(np.asarray(at), side="right")]


@dataclass(frozen=True)
class KaplanMeier:
    """A survival curve at each distinct time, with pointwise log-log 95% limits (Greenwood)."""

    time: Floats
    at_risk: Floats
    events: Floats
    survival: Floats
    low: Floats
    high: Floats

    @property
    def median(self) -> float:
        """The time at which survival is 0.5, or the middle of such a range. NaN if not reached."""
        reached, passed = (self.time[self.survival < 0.5 + margin] for margin in (1e-9, -1e-9))
        if not len(reached):
            return np.nan
        return float(reached[0] + (passed[0] if len(passed) else self.time[-1])) / 2

    def evaluate(self, times: ArrayLike) -> Floats:
        """Return the survival probability at each of `times`."""
        return evaluate_step(self.time, self.survival, times, 1.0)


def fit_kaplan_meier(y: np.ndarray) -> KaplanMeier:
    """Estimate the survival curve of `y`."""
    times, at_risk, events = _tabulate_risk_sets(y)
    survival = np.cumprod(1 - events / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = np.cumsum(events / (at_risk * (at_risk - events)))
        factor = np.exp(NormalDist().inv_cdf(1 - ALPHA / 2) * np.sqrt(variance) / -np.log(survival))
        low, high = survival**factor, survival ** (1 / factor)
    return KaplanMeier(times, at_risk, events, survival, low, high)


def estimate_median_follow_up(y: np.ndarray) -> float:
    """Estimate the median follow-up time of `y` by the reverse Kaplan-Meier method."""
    return fit_kaplan_meier(build_survival_target(y["time"], ~y["event"])).median


def compute_censoring_survival(y: np.ndarray) -> tuple[Floats, Floats]:
    """Estimate the probability of remaining uncensored beyond each distinct time of `y`."""
    times, at_risk, events = _tabulate_risk_sets(y)
    remaining = np.append(at_risk[1:], 0)
    return times, np.cumprod(remaining / np.maximum(at_risk - events, 1))


def compute_censoring_weights(y: np.ndarray) -> Floats:
    """Compute each sample's inverse probability of being uncensored just before its time."""
    times, uncensored = compute_censoring_survival(y)
    return 1 / np.append(1, uncensored)[times.searchsorted(y["time"])]


def fit_baseline_hazard(
    log_hazards: Floats, y: np.ndarray, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Estimate Breslow's cumulative hazard at a log hazard of 0, at each distinct time of `y`."""
    times, at_risk, events = _tabulate_risk_sets(y, weights, np.exp(log_hazards))
    return times, np.cumsum(events / at_risk)


def compute_log_rank(y: np.ndarray, groups: Ints) -> tuple[float, float]:
    """Compute the log-rank statistic and its p value for equal survival in all `groups`."""
    from scipy.special import chdtrc

    _, at_risk, events = _tabulate_risk_sets(y)
    tables = [_tabulate_risk_sets(y, 1.0 * (groups == group)) for group in np.unique(groups)]
    fractions = np.array([table[1] for table in tables]) / at_risk
    excess = np.array([table[2].sum() for table in tables]) - fractions @ events
    scales = events * (at_risk - events) / np.maximum(at_risk - 1, 1)
    covariance = np.diag(fractions @ scales) - (fractions * scales) @ fractions.T
    if not (df := np.linalg.matrix_rank(covariance, rtol=1e-10)):
        return 0.0, 1.0
    statistic = float(excess @ np.linalg.pinv(covariance, rtol=1e-10) @ excess)
    return statistic, float(chdtrc(df, statistic))


def compute_brier_score(survival: Floats, y: np.ndarray, time: float) -> float:
    """Compute the Brier score of the probabilities `survival` beyond `time` (Graf et al. 1999).

    Samples are weighted by their inverse probability of being uncensored.
    """
    has_failed, has_survived = y["event"] & (y["time"] <= time), y["time"] > time
    failures = (survival**2 * compute_censoring_weights(y))[has_failed].sum()
    uncensored = evaluate_step(*compute_censoring_survival(y), time, 1.0)
    return float(failures + ((1 - survival[has_survived]) ** 2 / uncensored).sum()) / len(y)


def _tabulate_risk_sets(
    y: np.ndarray, weights: Floats | None = None, hazards: Floats | float = 1.0
) -> tuple[Floats, Floats, Floats]:
    """Return each distinct time, the weighted `hazards` at risk then, and the weighted events."""
    times, index = np.unique(y["time"], return_inverse=True)
    weights = np.ones(len(y)) if weights is None else weights
    at_risk = np.bincount(index, weights * hazards)[::-1].cumsum()[::-1]
    return times, at_risk, np.bincount(index, weights * y["event"]).astype(float)
