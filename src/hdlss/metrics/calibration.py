"""Calibration slope and intercept, and the net benefit of acting on predicted risks."""

from collections.abc import Callable

import numpy as np

from hdlss.metrics.comparison import Estimate
from hdlss.metrics.intervals import UNKNOWN, Interval
from hdlss.utils.arrays import Floats, Ints

# The mean and the variance of an outcome, given its linear predictor.
type Family = Callable[[Floats], tuple[Floats, Floats]]

MAX_NEWTON_STEPS, MAX_STEP_SIZE, STEP_TOLERANCE = 100, 2.0, 1e-9
THRESHOLDS = np.arange(1, 100) / 100


def evaluate_binomial(log_odds: Floats) -> tuple[Floats, Floats]:
    mean = np.exp(-np.logaddexp(0, -log_odds))
    return mean, mean * (1 - mean)


def evaluate_gaussian(mean: Floats) -> tuple[Floats, Floats]:
    return mean, np.ones_like(mean)


def evaluate_poisson(log_mean: Floats) -> tuple[Floats, Floats]:
    return np.exp(log_mean), np.exp(log_mean)


def estimate_slope(
    family: Family, y: Floats, predictor: Floats, weights: Floats, units: Ints, inflation: float = 1
) -> Interval:
    """Regress `y` on the linear `predictor`, and return its coefficient, which is ideally 1."""
    design = np.column_stack([predictor - predictor.mean(), np.ones(len(y))])
    return _fit_glm(family, y, design, np.zeros(len(y)), weights, units, inflation)


def estimate_intercept(
    family: Family, y: Floats, predictor: Floats, weights: Floats, units: Ints, inflation: float = 1
) -> Interval:
    """Estimate calibration in the large: the intercept with `predictor` as offset, ideally 0."""
    return _fit_glm(family, y, np.ones((len(y), 1)), predictor, weights, units, inflation)


def _fit_glm(
    family: Family,
    y: Floats,
    design: Floats,
    offset: Floats,
    weights: Floats,
    units: Ints,
    inflation: float,
) -> Interval:
    """Fit a GLM, and return its first coefficient with a sandwich interval clustered by `units`.

    The result is UNKNOWN if there is no finite estimate, as when the classes are separated.
    """
    coef = np.zeros(design.shape[1])
    max_change = np.inf if family is evaluate_gaussian else MAX_STEP_SIZE
    for _ in range(MAX_NEWTON_STEPS):
        mean, variance = family(offset + design @ coef)
        information = (design.T * weights * variance) @ design
        scale = np.sqrt(information.diagonal())
        if not scale.all() or np.linalg.cond(information / np.outer(scale, scale)) > 1e12:
            return UNKNOWN
        scores = design * (weights * (y - mean))[:, None]
        step = np.linalg.solve(information, scores.sum(axis=0))
        change = np.sqrt(np.average((design @ step) ** 2, weights=weights * variance))
        coef += step / max(1, change / max_change)
        if change <= STEP_TOLERANCE * max(1, np.abs(y).max()):
            unit_index = np.unique(units, return_inverse=True)[1]
            influence = np.bincount(unit_index, scores @ np.linalg.inv(information)[0])
            se = float(np.sqrt(inflation * influence @ influence))
            estimate = Estimate(float(coef[0]), se, len(influence) - 1)
            return Interval(estimate.mean, *estimate.compute_interval())
    return UNKNOWN


def compute_net_benefit(risks: Floats, estimate_risk: Callable, weights: Floats) -> Floats:
    """Compute the net benefit of treating the rows whose `risks` reach each of THRESHOLDS.

    `estimate_risk` returns the observed risk among the rows of a mask (Vickers and Elkin 2006).
    """
    benefits = np.zeros(len(THRESHOLDS))
    for index, threshold in enumerate(THRESHOLDS):
        if (is_treated := risks >= threshold).any():
            risk, odds = estimate_risk(is_treated), threshold / (1 - threshold)
            benefits[index] = weights[is_treated].sum() / weights.sum() * (risk - (1 - risk) * odds)
    return benefits
