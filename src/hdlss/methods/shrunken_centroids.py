"""Nearest shrunken centroids (Tibshirani, Hastie, Narasimhan and Chu 2002), as in R's pamr."""

from collections.abc import Sequence

import numpy as np

from hdlss.errors import InputError
from hdlss.methods.contract import Linear, Training
from hdlss.methods.shared.centroids import (
    ClassMoments,
    build_balanced_centroid_rule,
    build_centroid_rule,
)
from hdlss.utils.arrays import Floats

PARAMETER = "threshold"
INNER_PRODUCTS = False
GRID = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.0)


def unit(training: Training, *, balance: bool = False) -> float:
    """Compute the smallest threshold that drops every gene."""
    return float(training.compute_cached(_Shrinkage).statistics.max())


def fit(training: Training, values: Sequence[float], *, balance: bool = False) -> list[Linear]:
    """Fit a rule for each threshold in `values`."""
    shrinkage = training.compute_cached(_Shrinkage)
    moments, precision = shrinkage.moments, shrinkage.inverse**2
    shrunken = (shrinkage.shrink_shifts(threshold) for threshold in values)
    if not balance:
        log_priors = np.log(moments.priors)
        return [build_centroid_rule(moments, shifts, precision, log_priors) for shifts in shrunken]
    slope = precision * moments.compute_variance_inflation(moments.sd * shrinkage.inverse)
    return [
        build_balanced_centroid_rule(moments, shifts, precision, slope * (shifts != 0))
        for shifts in shrunken
    ]


def compute_centroids(training: Training, threshold: float) -> Floats:
    """Compute the centroids shrunken by `threshold`, one row per class."""
    shrinkage = training.compute_cached(_Shrinkage)
    return shrinkage.moments.overall + shrinkage.shrink_shifts(threshold)


class _Shrinkage:
    """Each class mean's distance from the overall mean, in damped standard errors."""

    def __init__(self, training: Training) -> None:
        self.moments = moments = ClassMoments.from_training(training)
        # Constant genes are excluded from the median: they would often make it zero.
        scales = moments.scale[moments.varying]
        damped = moments.sd + (np.median(scales) if len(scales) else 0.0)
        self.inverse = moments.invert_scale(damped)
        by_class = np.sqrt(1 / moments.sizes - 1 / moments.sizes.sum())[:, None]
        self.statistics = np.abs(moments.shifts) * self.inverse / by_class
        self._signed_errors = np.copysign(by_class * damped, moments.shifts)

    def shrink_shifts(self, threshold: float) -> Floats:
        """Soft-threshold the class means' deviations from the overall mean at `threshold`."""
        if not threshold >= 0:
            raise InputError(f"threshold is {threshold}; give a number of 0 or more")
        return np.maximum(self.statistics - threshold, 0) * self._signed_errors
