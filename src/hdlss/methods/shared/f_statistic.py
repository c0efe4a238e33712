"""How much each gene differs between the classes."""

import numpy as np

from hdlss.methods.contract import Training
from hdlss.methods.shared.centroids import ClassMoments
from hdlss.utils.arrays import Floats

MODERATION = 0.1  # this fraction of the median variance is added to each gene's


def compute_moderated_f(training: Training) -> Floats:
    """Compute each gene's one-way ANOVA F statistic, with a moderated variance."""
    moments = ClassMoments.from_training(training)
    between = moments.sizes @ moments.shifts**2 / (training.n_classes - 1)
    if not moments.varying.any():
        return np.zeros_like(between)
    typical = np.median(moments.scale[moments.varying] ** 2)
    return between / (moments.sd**2 + MODERATION * typical)
