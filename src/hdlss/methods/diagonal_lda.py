"""Linear discriminant analysis with a diagonal covariance (Dudoit, Fridlyand and Speed 2002)."""

from collections.abc import Sequence

import numpy as np

from hdlss.methods.contract import Linear, Training
from hdlss.methods.shared.centroids import (
    ClassMoments,
    build_balanced_centroid_rule,
    build_centroid_rule,
)

PARAMETER = None
INNER_PRODUCTS = False


def fit(training: Training, values: Sequence[None], *, balance: bool = False) -> list[Linear]:
    """Fit the rule; with `balance`, calibrate its offsets instead of using the class priors."""
    moments = ClassMoments.from_training(training)
    precision = moments.invert_scale(moments.scale) ** 2
    if balance:
        slopes = np.broadcast_to(
            precision * moments.compute_variance_inflation(), moments.shifts.shape
        )
        model = build_balanced_centroid_rule(moments, moments.shifts, precision, slopes)
    else:
        model = build_centroid_rule(moments, moments.shifts, precision, np.log(moments.priors))
    return [model] * len(values)
