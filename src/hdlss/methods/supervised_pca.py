"""Supervised principal components (Bair, Hastie, Paul and Tibshirani 2006).

The genes that correlate most with the outcome are selected, and the outcome is regressed on their
leading principal components: by least squares or by Cox regression, with a slight ridge penalty.
"""

from collections.abc import Sequence

import numpy as np

from hdlss.methods import ridge
from hdlss.methods.contract import LinearPredictor, Training
from hdlss.methods.shared.functions import check_count
from hdlss.methods.shared.outcome import embed_predictors, select_associated_genes
from hdlss.solvers.spectrum import Spectrum, centre_columns

TASKS = ("regression", "survival")
PARAMETER = "size"
INNER_PRODUCTS = False
GRID = (1, 3, 10, 30, 100, 300, 1000)

# On components of unit variance. It bounds the coefficient under a monotone Cox likelihood.
_LAM = 1e-5


def unit(training: Training, *, n_components: int = 1) -> float:
    """Return 1: the grid is in genes."""
    return 1.0


def fit(
    training: Training, values: Sequence[float], *, n_components: int = 1
) -> list[LinearPredictor]:
    """Fit a predictor on `n_components` components for each gene count in `values`."""
    sizes = [check_count("size", value) for value in values]
    n_components = check_count("n_components", n_components)
    genes = select_associated_genes(training, max(sizes))
    mean, centred = centre_columns(training.X[:, genes].astype(float), training.weights)
    root = np.sqrt(training.weights / training.weights.sum())[:, None]
    predictors = []
    for size in sizes:
        spectrum = Spectrum.from_matrix(centred[:, :size] * root)
        leading = np.argsort(-spectrum.s)[:n_components]
        loadings = spectrum.expand(np.diag(1 / spectrum.s)[leading])
        if not len(loadings):  # the genes are constant
            loadings = np.zeros((1, loadings.shape[1]))
        (model,) = ridge.fit(training.replace_features(centred[:, :size] @ loadings.T), [_LAM])
        coef = model.coef @ loadings
        predictor = LinearPredictor(coef, model.intercept - coef @ mean[:size])
        predictors += embed_predictors([predictor], genes[:size], training.X.shape[1])
    return predictors
