"""The weights of genes on the common scale for a continuous or survival outcome."""

import numpy as np

from hdlss.methods.contract import Training
from hdlss.utils.arrays import Floats
from hdlss.utils.blocks import replace_nan_with_zero

PENALTIES = (2.0, 0.5)  # in each method's unit; a ranking depends little on them
VARIANCE_FLOOR = 0.1  # this fraction of the median variance is added to each gene's


def compute_scales(variances: Floats) -> Floats:
    """Compute moderated standard deviations from the genes' `variances`."""
    return np.sqrt(variances + VARIANCE_FLOOR * np.median(variances) + 1e-12)


def fit_ranking_weights(
    common: Floats, means: Floats, variances: Floats, outcome: np.ndarray
) -> Floats:
    """Average ridge fits of `outcome` on `common`, standardised by `means` and `variances`.

    Dense rules tolerate missing genes and another platform's noise better than sparse ones.
    """
    from hdlss.methods import ridge, weighted_ridge  # with SciPy, which a prediction does not need

    standardised = (common - means).astype(np.float32, copy=False)
    standardised /= compute_scales(variances).astype(np.float32)
    training = Training.from_arrays(replace_nan_with_zero(standardised), outcome)
    predictors = []
    for method in ridge, weighted_ridge:
        unit = method.unit(training)
        predictors += method.fit(training, [unit * penalty for penalty in PENALTIES], tol=1e-8)
    return np.mean([predictor.coef[0] for predictor in predictors], axis=0)
