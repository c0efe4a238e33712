"""A few genes, added one at a time, and regularised discriminant analysis on them.

Each step adds the gene that most lowers the objective of a ridge regression of the class
indicators on standardised genes, in which the classes count equally. So a gene is skipped if it
is redundant with earlier ones, or marks a class that is already separated.
"""

from collections.abc import Sequence

import numpy as np

from hdlss.methods import rda
from hdlss.methods.contract import Linear, Training
from hdlss.methods.shared.balance import compute_balanced_weights
from hdlss.methods.shared.f_statistic import compute_moderated_f
from hdlss.methods.shared.functions import check_count
from hdlss.solvers.products import combine_rows
from hdlss.solvers.spectrum import centre_columns
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import argsort_stable

PARAMETER = "size"
INNER_PRODUCTS = False
GRID = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100)

MAX_CANDIDATES = 4_000  # the genes with the largest F statistics, which alone may be chosen
RIDGE = 2.0  # in genes' variances; partial effects are noisy with few samples
GAMMA = 0.2  # the fraction of the correlations that the discriminant keeps


def unit(training: Training, *, balance: bool = False) -> float:
    """Return 1: the grid is in genes."""
    return 1.0


def fit(training: Training, values: Sequence[float], *, balance: bool = False) -> list[Linear]:
    """Select genes once, and fit a discriminant for each gene count in `values`."""
    sizes = [check_count("size", value) for value in values]
    order = select_genes(training, max(sizes))
    columns, models = training.X[:, order].astype(float), []
    for size in sizes:
        subset = training.replace_features(columns[:, :size])
        [rule] = rda.fit(subset, [GAMMA], balance=balance)
        assert isinstance(rule, Linear)
        coef = np.zeros((len(rule.coef), training.X.shape[1]))
        coef[:, order[:size]] = rule.coef
        models.append(Linear(coef, rule.intercept))
    return models


def select_genes(training: Training, size: int) -> Ints:
    """Return the first `size` genes, in order of selection."""
    ranked = argsort_stable(-compute_moderated_f(training))
    proportions = compute_balanced_weights(training) / training.weights.sum()
    indicators = np.eye(training.n_classes)[training.y]
    return select_from_ranking(training.X, ranked, indicators, proportions, size)


def select_from_ranking(
    X: Floats, ranked: Ints, targets: Floats, proportions: Floats, size: int
) -> Ints:
    """Select `size` of the leading `ranked` columns of `X` by their ridge gain on `targets`."""
    candidates = ranked[:MAX_CANDIDATES]
    genes = _centre_and_weight(X.take(candidates, axis=1), proportions)
    norms = np.sqrt(np.einsum("ij,ij->j", genes, genes))
    genes /= np.where(norms > 0, norms, 1)
    targets = _centre_and_weight(targets, proportions)
    selected = candidates[_select_greedily(genes, targets, min(size, len(candidates)))]
    return np.concatenate([selected, ranked[MAX_CANDIDATES:size]])


def _centre_and_weight(columns: Floats, proportions: Floats) -> Floats:
    """Centre and scale `columns` so that their inner products are weighted covariances."""
    centred = centre_columns(
        columns.astype(np.result_type(columns, np.float32), copy=False), proportions
    )[1]
    centred *= np.sqrt(proportions).astype(centred.dtype)[:, None]
    return centred


def _select_greedily(genes: Floats, targets: Floats, size: int) -> list[int]:
    """Select `size` columns of `genes` by a Cholesky factorisation pivoted on the ridge gain."""
    covariances = combine_rows(targets.T, genes)  # of each gene with what is not yet explained
    variances = np.full(genes.shape[1], 1 + RIDGE)  # and of what it would add
    factor = np.empty((size, genes.shape[1]), genes.dtype)
    selected: list[int] = []
    for step in range(size):
        gains = np.einsum("kj,kj->j", covariances, covariances) / variances
        gains[selected] = -1
        selected.append(gene := int(gains.argmax()))
        root = np.sqrt(variances[gene])
        factor[step] = (genes[:, gene] @ genes - factor[:step, gene] @ factor[:step]) / root
        covariances -= covariances[:, [gene]] / root * factor[step]
        variances -= factor[step] ** 2
    return selected
