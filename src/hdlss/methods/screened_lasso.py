"""The lasso on the genes that correlate most with the outcome (sure independence screening).

Screening bounds the cost of a path, and keeps out genes that would only fit the noise.
"""

from collections.abc import Sequence

from hdlss.methods import elastic_net
from hdlss.methods.contract import LinearPredictor, Training
from hdlss.methods.shared.outcome import embed_predictors, select_associated_genes
from hdlss.solvers.lasso import MAX_GAP
from hdlss.utils.arrays import Ints

TASKS = ("regression", "survival")
PARAMETER = "lam"
INNER_PRODUCTS = False
GRID = (0.7, 0.4, 0.2, 0.1)

SCREENED_GENE_COUNT = 300


def unit(training: Training, *, tol: float = MAX_GAP) -> float:
    """Compute the smallest lam that selects no gene."""
    return elastic_net.unit(training.compute_cached(_screen_genes)[1], l1_ratio=1)


def fit(
    training: Training, values: Sequence[float], *, tol: float = MAX_GAP
) -> list[LinearPredictor]:
    """Fit a predictor for each lam in `values`, to a relative duality gap of `tol`."""
    genes, screened = training.compute_cached(_screen_genes)
    predictors = elastic_net.fit(screened, values, l1_ratio=1, tol=tol)
    return embed_predictors(predictors, genes, training.X.shape[1])


def _screen_genes(training: Training) -> tuple[Ints, Training]:
    """Return the screened genes, and `training` restricted to them."""
    genes = select_associated_genes(training, SCREENED_GENE_COUNT)
    return genes, training.replace_features(training.X[:, genes].astype(float))
