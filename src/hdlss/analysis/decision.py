"""The decision threshold for a requested sensitivity or specificity, and what it achieves."""

from dataclasses import dataclass, replace

import numpy as np

from hdlss.analysis.options import Options
from hdlss.analysis.out_of_fold import OutOfFoldPredictions, TuningScores
from hdlss.analysis.summary import assess_scores
from hdlss.errors import InputError
from hdlss.metrics.classification import compute_log_odds
from hdlss.metrics.intervals import ALPHA, Interval
from hdlss.model.decision import (
    Decision,
    compute_predictive_values,
    infer_positive_class,
    resolve_positive_class,
)
from hdlss.utils.arrays import Ints
from hdlss.validation.pipeline import BEST


@dataclass(frozen=True)
class DecisionResult:
    """The saved model's decision rule, with its nested sensitivity and specificity."""

    decision: Decision
    asked: bool  # whether any option requested it
    calls: Ints  # of each out-of-fold row, at the threshold that its inner folds set
    sensitivity: Interval
    specificity: Interval

    @property
    def measures(self) -> dict[str, Interval]:
        """The metrics by name. The limits of PPV and NPV combine those of the other two."""
        measures = {"sensitivity": self.sensitivity, "specificity": self.specificity}
        if (prevalence := self.decision.prevalence) is None:
            return measures
        pairs = zip(self.sensitivity, self.specificity, strict=True)
        values = (compute_predictive_values(*pair, prevalence) for pair in pairs)
        ppv, npv = zip(*values, strict=True)
        return measures | {"ppv": Interval(*ppv), "npv": Interval(*npv)}


def select_threshold(
    out_of_fold: OutOfFoldPredictions, classes: list[str], options: Options
) -> DecisionResult | None:
    """Set and assess the threshold that `options` request; None without a positive class."""
    if (positive := get_requested_positive_class(classes, options)) is None:
        return None
    calls, logits = np.empty(len(out_of_fold.y), int), out_of_fold.get_scores(BEST)
    for split, tuning in enumerate(out_of_fold.tuning):
        test = out_of_fold.split == split
        decision = Decision(positive, compute_threshold(tuning, positive, options))
        calls[test] = decision.assign_classes(logits[test])
    threshold = compute_threshold(out_of_fold.final_tuning, positive, options)
    specificity, sensitivity = _assess_calls(calls, positive, out_of_fold)
    if threshold is not None:
        # The folds' thresholds scatter around the saved one, whose own rates must be covered too.
        final_calls = Decision(positive, threshold).assign_classes(logits)
        final_specificity, final_sensitivity = _assess_calls(final_calls, positive, out_of_fold)
        sensitivity = _widen_interval(sensitivity, *final_sensitivity[1:])
        specificity = _widen_interval(specificity, *final_specificity[1:])
        limits = _compute_requested_rate_limits(out_of_fold.final_tuning, positive, options)
        if threshold and options.sensitivity:
            sensitivity = _widen_interval(sensitivity, *limits)
        elif threshold:
            specificity = _widen_interval(specificity, *limits)
    achieved = (rate.value if rate.value >= 0 else None for rate in (sensitivity, specificity))
    decision = Decision(positive, threshold, options.prevalence, *achieved)
    return DecisionResult(decision, is_decision_requested(options), calls, sensitivity, specificity)


def _assess_calls(calls: Ints, positive: int, out_of_fold: OutOfFoldPredictions) -> list[Interval]:
    """Compute the specificity and sensitivity for `positive` of `calls` of `out_of_fold`."""
    binary = replace(out_of_fold, y=(out_of_fold.y == positive).astype(int))
    votes = np.eye(2)[(calls == positive).astype(int)]
    return assess_scores(votes, binary, out_of_fold.is_scored).recalls


def _compute_requested_rate_limits(
    tuning: TuningScores, positive: int, options: Options
) -> tuple[float, float]:
    """Compute 95% limits of the true rate at a quantile of `tuning`, which has a beta distribution.

    The held-out rate is near the requested one by construction, so it cannot show this variation.
    """
    from scipy.special import betaincinv

    rows = (tuning.targets.y == positive) == bool(options.sensitivity)
    m = len(np.unique(tuning.targets.unit[rows]))
    rank = np.clip((1 - (options.sensitivity or options.specificity or 0)) * (m + 1), 1, m)
    low, high = betaincinv(m + 1 - rank, rank, [ALPHA / 2, 1 - ALPHA / 2])
    return low, high


def _widen_interval(interval: Interval, low: float, high: float) -> Interval:
    """Extend `interval` to include `low` and `high`."""
    return Interval(interval.value, min(interval.low, low), max(interval.high, high))


def compute_threshold(tuning: TuningScores, positive: int, options: Options) -> float | None:
    """Compute the log odds at which new samples have the rate that `options` request.

    A new sample falls below the k-th lowest of m with probability k / (m + 1). If even odds give a
    higher rate and no error in the other class, the threshold is 0.
    """
    if not (rate := options.sensitivity or options.specificity):
        return None
    rows = (tuning.targets.y == positive) == bool(options.sensitivity)
    m = len(np.unique(tuning.targets.sample[rows]))
    fraction_below, sign = (1 - rate, 1) if options.sensitivity else (rate, -1)
    level = np.clip((fraction_below * (m + 1) - 0.5) / m, 0, 1)
    log_odds = compute_log_odds(tuning.scores, positive)
    threshold = float(np.quantile(log_odds[rows], level, method="hazen"))
    return 0.0 if sign * threshold > 0 and (sign * log_odds[~rows] < 0).all() else threshold


def get_requested_positive_class(classes: list[str], options: Options) -> int | None:
    """Return the index of the positive class; None if `options` need none and no name tells."""
    if options.sensitivity and options.specificity:
        raise InputError("one threshold cannot set both sensitivity and specificity; give one")
    if is_decision_requested(options):
        return resolve_positive_class(classes, options.positive)
    return infer_positive_class(classes)


def is_decision_requested(options: Options) -> bool:
    """Return whether any of `options` concerns the positive class."""
    values = options.positive, options.sensitivity, options.specificity, options.prevalence
    return any(value is not None for value in values)
