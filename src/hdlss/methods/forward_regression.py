"""A few genes, added one at a time, and ridge regression or ridge Cox regression on them.

The genes enter as in `forward_selection`, with the null model's residuals (for survival, the
martingale residuals) in place of the class indicators.
"""

from collections.abc import Sequence

import numpy as np

from hdlss.methods import ridge
from hdlss.methods.contract import LinearPredictor, Training
from hdlss.methods.forward_selection import select_from_ranking
from hdlss.methods.shared.functions import check_count
from hdlss.methods.shared.outcome import Outcome, embed_predictors, select_associated_genes

TASKS = ("regression", "survival")
PARAMETER = "size"
INNER_PRODUCTS = False
GRID = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100)

_PENALTY = 3.0  # in the unit of `ridge`; selection has inflated the genes' apparent effects


def unit(training: Training) -> float:
    """Return 1: the grid is in genes."""
    return 1.0


def fit(training: Training, values: Sequence[float]) -> list[LinearPredictor]:
    """Select genes once, and fit a predictor for each gene count in `values`."""
    sizes, gene_count = [check_count("size", value) for value in values], training.X.shape[1]
    outcome = Outcome.from_training(training)
    ranked, weights = select_associated_genes(training, gene_count), outcome.risk.weights
    targets = (outcome.residuals / weights)[:, None]
    order = select_from_ranking(training.X, ranked, targets, weights, max(sizes))
    columns, predictors = np.asarray(training.X[:, order], float), []
    for size in sizes:
        subset = training.replace_features(columns[:, :size])
        fitted = ridge.fit(subset, [_PENALTY * ridge.unit(subset)], tol=1e-12)
        predictors += embed_predictors(fitted, order[:size], gene_count)
    return predictors
