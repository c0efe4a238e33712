"""Error rates, recalls and AUC of out-of-fold predictions, with 95% intervals.

An interval counts independent units, not predictions: neither repeats nor further samples of one
patient make it narrower.
"""

from dataclasses import dataclass

import numpy as np

from hdlss.metrics.intervals import (
    UNKNOWN,
    Interval,
    compute_effective_size,
    compute_proportion_interval,
    compute_score_interval,
)
from hdlss.utils.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Performance:
    """The metrics of a classifier."""

    error: Interval
    balanced_error: Interval  # the mean of the classes' error rates
    auc: Interval  # one class against the rest, averaged
    recalls: list[Interval]

    @property
    def intervals(self) -> dict[str, Interval]:
        return {"error": self.error, "balanced_error": self.balanced_error, "auc": self.auc}


def compute_performance(
    logits: Floats,
    y: Ints,
    units: Ints,
    split: Ints | None = None,
    inflation: float = 1.0,
    calls: Ints | None = None,
    strata: Ints | None = None,
) -> Performance:
    """Compute the metrics of `logits`, which has a row per prediction.

    `inflation` multiplies the variances. The models of different splits score on different scales,
    so AUC compares rows within a `split` only. `calls` defaults to the most probable classes. With
    `strata`, a class's recall is the mean of its recalls in each stratum.
    """

    def compute_size(weights: Floats | Mask) -> float:
        return compute_effective_size(units, weights) / inflation

    def estimate_rate(hits: Mask, weights: Floats | Mask) -> Interval:
        if not weights.any():
            return UNKNOWN
        rate = float(hits @ (weights / weights.sum()))
        return compute_proportion_interval(rate, compute_size(weights))

    calls = logits.argmax(axis=1) if calls is None else calls
    is_wrong, classes = calls != y, range(logits.shape[1])
    split = np.zeros_like(y) if split is None else split
    cell = y if strata is None else strata * len(classes) + y
    weights = 1 / np.bincount(cell)[cell]
    aucs = {
        k: np.mean([compute_auc(scores, positive) for scores, positive in problems])
        for k in classes
        if (problems := split_one_vs_rest(logits, y, split, k))
    }

    def compute_mean_variance(auc: Floats) -> Floats:
        sizes = ((compute_size(y == k), compute_size(y != k)) for k in aucs)
        return np.mean([compute_auc_variance(auc, *pair) for pair in sizes], axis=0)

    mean_auc = np.mean(list(aucs.values())) if aucs else np.nan
    return Performance(
        estimate_rate(is_wrong, np.ones(len(y))),
        estimate_rate(is_wrong, weights / np.bincount(y, weights)[y]),
        compute_score_interval(mean_auc, compute_mean_variance) if aucs else UNKNOWN,
        [estimate_rate(~is_wrong, weights * (y == k)) for k in classes],
    )


def compute_log_odds(logits: Floats, k: int) -> Floats:
    """Compute the log odds of class `k` against the rest."""
    return logits[:, k] - np.logaddexp.reduce(np.delete(logits, k, axis=1), axis=1)


def split_one_vs_rest(logits: Floats, y: Ints, split: Ints, k: int) -> list[tuple[Floats, Mask]]:
    """List the log odds and members of class `k` in each split that also holds another class."""
    log_odds, masks = compute_log_odds(logits, k), (split == index for index in np.unique(split))
    return [(log_odds[rows], y[rows] == k) for rows in masks if 0 < (y[rows] == k).mean() < 1]


def compute_auc(scores: Floats, positive: Mask | Floats) -> Floats:
    """Compute the AUC of `scores` for `positive`, along the last axis. A tie counts half.

    `positive` may hold fractional memberships between 0 and 1.
    """
    order, index = scores.argsort(), np.arange(scores.shape[-1])
    ordered, starts_run = np.take_along_axis(scores, order, -1), np.ones(scores.shape, bool)
    starts_run[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    first = np.maximum.accumulate(np.where(starts_run, index, 0), axis=-1)  # of each run of ties
    ends = np.where(np.roll(starts_run, -1, axis=-1), index, len(index))[..., ::-1]
    last = np.minimum.accumulate(ends, axis=-1)[..., ::-1]
    midranks = np.empty(scores.shape)
    np.put_along_axis(midranks, order, (first + last) / 2, -1)
    m, n = positive.sum(axis=-1), (1 - positive).sum(axis=-1)
    return ((midranks * positive).sum(axis=-1) - m * (m - 1) / 2) / np.maximum(m * n, 1)


def compute_auc_variance(auc: Floats, m: float, n: float) -> Floats:
    """Compute the variance of an estimate of `auc` from `m` positives and `n` negatives.

    This is Hanley and McNeil's formula, made symmetric in `m` and `n` as by Newcombe (2006).
    """
    covariance = max((m + n) / 2 - 1, 0) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    return auc * (1 - auc) * (1 + covariance) / (m * n)
