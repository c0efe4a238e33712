"""The nearest class mean. For two classes, the direction is the difference of the means."""

from collections.abc import Sequence

import numpy as np

from hdlss.methods.contract import Linear, Training
from hdlss.methods.shared.centroids import (
    ClassMoments,
    build_balanced_centroid_rule,
    build_centroid_rule,
)

PARAMETER = None
INNER_PRODUCTS = True


def fit(training: Training, values: Sequence[None], *, balance: bool = False) -> list[Linear]:
    """Fit the rule; with `balance`, correct its offsets for the noise in each class mean."""
    moments = ClassMoments.from_training(training)
    ones = np.ones(training.X.shape[1])
    if balance:
        model = build_balanced_centroid_rule(
            moments, moments.shifts, ones, np.ones_like(moments.shifts)
        )
    else:
        model = build_centroid_rule(moments, moments.shifts, ones, np.zeros(training.n_classes))
    return [model] * len(values)
