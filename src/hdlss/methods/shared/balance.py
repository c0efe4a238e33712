"""Class balancing: equal total weights, and thresholds calibrated on held-out scores.

In high dimensions weights alone are not enough. A training sample's score is inflated by its own
noise, most of all in a small class, so training scores give a biased threshold.
"""

from itertools import pairwise

import numpy as np

from hdlss.methods.contract import Training
from hdlss.solvers.calibration import fit_softmax_calibration
from hdlss.utils.arrays import Floats, Ints


def compute_balanced_weights(training: Training) -> Floats:
    """Rescale the weights of `training` to equal class totals, keeping their sum."""
    sizes = training.class_sizes
    return training.weights * (sizes.mean() / sizes)[training.y]


def compute_left_out_weights(training: Training) -> Floats:
    """Compute the weight that is removed when each row is left out; a weight counts as repeated
    rows.

    With many features, equal rows are duplicates of one sample and are left out together. With few
    they may be different samples, so one unit of weight is left out.
    """
    min_distinct = 2 * training.X.shape[1]  # distinct samples, for the features to count as few
    if (
        training.weights.min() >= 1
        and len(set(training.X[: 2 * min_distinct, 0].tolist())) >= min_distinct
    ):
        return np.ones(len(training.y))  # which avoids sorting all the rows
    labels = training.compute_cached(label_duplicate_rows)
    duplicate_weights = np.bincount(labels, training.weights).astype(float)[labels]
    return (
        np.minimum(duplicate_weights, 1) if min_distinct <= labels.max() + 1 else duplicate_weights
    )


def label_duplicate_rows(training: Training) -> Ints:
    """Assign each row of `training` an integer that equal rows of one class share."""
    X, key = training.X, np.zeros(len(training.y))
    # A few features usually distinguish all rows. The rest come in blocks, in double precision.
    for start, stop in pairwise([0, *range(32, X.shape[1], 4096), X.shape[1]]):
        key += X[:, start:stop] @ np.cos(np.arange(start, stop))
        order = np.lexsort((key, training.y))
        is_duplicate = np.abs(np.diff(key[order])) <= 1e-13 * np.abs(key).max()
        is_duplicate &= np.diff(training.y[order]) == 0
        if not is_duplicate.any():
            return np.arange(len(key))
    labels = np.empty(len(key), dtype=int)
    labels[order] = np.cumsum(np.append(False, ~is_duplicate))
    return labels


def compute_class_means(values: Floats, training: Training) -> Floats:
    """Compute the weighted mean of the rows of `values` for each class of `training`."""
    members = np.eye(training.n_classes)[training.y] * training.weights[:, None]
    return members.T @ values / training.class_sizes[:, None]


def calibrate_offsets(held_out: Floats, training: Training) -> tuple[float, Floats]:
    """Fit a temperature and class offsets by logistic regression on the scores `held_out`.

    On Gaussian scores the threshold is about midway between the class means. Unlike the means, it
    is robust to samples far on their own side.
    """
    midpoints = compute_midpoint_offsets(compute_class_means(held_out, training))
    temperature, corrections = fit_softmax_calibration(
        held_out + midpoints, training.y, compute_balanced_weights(training)
    )
    return temperature, midpoints + corrections


def compute_midpoint_offsets(mean_scores: Floats) -> Floats:
    """Compute class offsets that put each pair's threshold midway between its mean scores.

    `mean_scores` has a row for each class. Exact for two classes, and the least-squares compromise
    for more.
    """
    margins = np.diag(mean_scores)[:, None] - mean_scores
    return (margins.T - margins).mean(axis=1) / 2
