"""Calibration of class scores to probabilities."""

from collections.abc import Callable
from math import log

import numpy as np

from hdlss.utils.arrays import Floats, Ints

# In units of 1 / max |score|. At this temperature the probabilities are nearly uniform.
_MIN_TEMPERATURE = 1e-3

# Maps t and the shifts of all classes but the last to the cross-entropy, its gradient and Hessian.
_Objective = Callable[[Floats], tuple[float, Floats, Floats]]


def softmax(scores: Floats) -> Floats:
    """Return probabilities proportional to exp(`scores`) along the last axis."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def fit_temperature(held_out_scores: Floats, y: Ints, weights: Floats) -> float:
    """Find the t > 0 that minimises the cross-entropy of ``softmax(t * held_out_scores)``.

    `held_out_scores` has a column per class. As in Platt scaling, a sample from a class of size m
    gives it the target (m + 1) / (m + 2), not 1, so t stays finite on separable scores. A positive
    multiplier never changes which class is the most probable.
    """
    return fit_softmax_calibration(held_out_scores, y, weights, with_offsets=False)[0]


def fit_softmax_calibration(
    held_out_scores: Floats, y: Ints, weights: Floats, with_offsets: bool = True
) -> tuple[float, Floats]:
    """Fit t and the offsets of ``softmax(t * (scores + offsets))``, as in `fit_temperature`.

    The offsets are zero if `with_offsets` is false or `held_out_scores` are uninformative.
    """
    n_classes = held_out_scores.shape[1]
    scores = np.ascontiguousarray(held_out_scores.T)  # sums over classes are quicker this way
    scores = scores - scores.sum(axis=0) / n_classes
    spread, offsets = float(np.abs(scores).max(initial=0.0)), np.zeros(n_classes)
    if spread == 0:
        return 1.0, offsets
    scores /= spread
    smoothing = 1 / (np.bincount(y, weights) + 2)
    by_class = smoothing / (n_classes - 1) + np.diag(1 - smoothing * (n_classes / (n_classes - 1)))
    targets = weights * by_class.take(y, axis=1)
    target_score, squares = np.vdot(targets, scores), np.vdot(scores * weights, scores)
    if target_score * n_classes <= _MIN_TEMPERATURE * squares:
        return _MIN_TEMPERATURE / spread, offsets

    # Initialise at the optimum for Gaussian scores, capped by the confidence of the targets.
    total_weight, rival_count = weights.sum(), n_classes - 1
    margin = target_score * n_classes / (rival_count * total_weight)
    variance = max((squares - target_score * margin) / (rival_count * total_weight), 1e-12)
    t = min(margin / variance, log((total_weight / n_classes + 1) * rival_count) / margin)

    from scipy.linalg import lapack  # here, as a prediction needs only `softmax`

    # Newton's method in t and in the shifts t * offsets, of which the last stays 0.
    evaluate_objective = (
        _build_binary_objective if n_classes == 2 else _build_multiclass_objective
    )(scores, targets, weights)
    free_count = n_classes if with_offsets else 1
    point, step, min_loss = np.zeros(n_classes), np.zeros(free_count), np.inf
    point[0], ridge = t, 1e-12 * total_weight * np.eye(free_count)
    for _ in range(100):
        loss, gradient, hessian = evaluate_objective(point)
        if loss > min_loss * (1 + 1e-12):
            step /= 2
            point[:free_count] += step
            continue
        min_loss, step = (
            loss,
            lapack.dposv(hessian[:free_count, :free_count] + ridge, gradient[:free_count])[1],
        )
        point[:free_count] -= step
        if step.dot(step) < 1e-8 * point[0] ** 2:  # quadratic convergence: 8 digits are exact
            break
    t = float(point[0])
    if t <= _MIN_TEMPERATURE:
        return _MIN_TEMPERATURE / spread, offsets
    offsets[:-1] = point[1:] * (spread / t)
    return t / spread, offsets - offsets.sum() / n_classes


def _build_multiclass_objective(scores: Floats, targets: Floats, weights: Floats) -> _Objective:
    """Build the cross-entropy; `scores` and the weighted `targets` have one row per class."""
    target_moments = np.append(np.vdot(targets, scores), targets[:-1].sum(axis=1))

    def evaluate_objective(point: Floats) -> tuple[float, Floats, Floats]:
        logits = point[0] * scores
        logits[:-1] += point[1:, None]
        top = logits.max(axis=0)
        odds = np.exp(logits - top)
        total = odds.sum(axis=0)
        probabilities = odds / total
        moments = probabilities * scores
        # Each sample's expected derivatives of the logit, and the sums of their second moments.
        expected = np.vstack([moments.sum(axis=0), probabilities[:-1]])
        moments_sum = expected @ weights
        hessian = np.diag(moments_sum)
        hessian[0, 0] = np.vdot(moments * weights, scores)
        hessian[0, 1:] = hessian[1:, 0] = moments[:-1] @ weights
        hessian -= (expected * weights) @ expected.T
        return (
            weights.dot(top + np.log(total)) - point.dot(target_moments),
            moments_sum - target_moments,
            hessian,
        )

    return evaluate_objective


def _build_binary_objective(scores: Floats, targets: Floats, weights: Floats) -> _Objective:
    """Build the two-class cross-entropy as a logistic regression, which is three times as fast."""
    design = np.ones_like(scores)
    design[0] = scores[0] - scores[1]
    target_moments = design.dot(targets[0])

    def evaluate_objective(point: Floats) -> tuple[float, Floats, Floats]:
        logits = point.dot(design)
        log_total = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        probability = np.exp(logits - log_total)
        mass = weights * probability
        hessian = (design * (mass * (1 - probability))).dot(design.T)
        return (
            weights.dot(log_total) - point.dot(target_moments),
            design.dot(mass) - target_moments,
            hessian,
        )

    return evaluate_objective
