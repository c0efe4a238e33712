"""DWD on weighted genes, after aligning the training samples' batches.

The batches are aligned by removing the directions in which their means differ. The rule is
invariant to those directions too, so a new sample needs no batch: wherever along them it lies, its
score is the same. No label takes part in the alignment, which therefore cannot create a signal.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hdlss.methods import dwd
from hdlss.methods.contract import Linear, Training
from hdlss.methods.weighted_dwd import compute_gene_factors, fit_weighted
from hdlss.solvers.path import DEFAULT_TOLERANCE
from hdlss.solvers.products import adjust_lazily, combine_rows, compute_inner_products
from hdlss.utils.arrays import Floats
from hdlss.utils.blocks import iter_column_blocks

PARAMETER = "lam"
INNER_PRODUCTS = False
GRID = (1.0, 0.1)


def unit(training: Training, **_: Any) -> float:
    """Approximate the lambda of Marron's rule for the weighted and aligned genes."""
    return dwd.unit(training.compute_cached(_align_batches)[1])


def fit(
    training: Training,
    values: Sequence[float],
    *,
    balance: bool = False,
    tol: float = DEFAULT_TOLERANCE,
) -> list[Linear]:
    """Fit a rule for each lambda in `values`; without batches, all samples form one batch."""
    return fit_weighted(*training.compute_cached(_align_batches), values, balance, tol)


def _align_batches(training: Training) -> tuple[Floats, Training]:
    """Return the gene factors, from within-batch differences, and the aligned training set."""
    X, y, weights = training.X, training.y, training.weights
    batches = np.zeros_like(y) if training.batches is None else training.batches
    members = (batches == np.unique(batches)[:, None]) * weights
    sizes = members.sum(axis=1)
    means = combine_rows(members / sizes[:, None], X)
    batch_means = (members > 0).T, means
    centred = adjust_lazily(X, np.ones(X.shape[1]), batch_means)
    # Batch effects inflate a gene's variance, which must not lower its weight.
    squares = [combine_rows(weights, centred[:, genes] ** 2) for genes in iter_column_blocks(X)]
    variances = np.concatenate(squares) / weights.sum()
    scales = np.sqrt(variances + 0.1 * np.median(variances) + 1e-12)
    factors = (
        compute_gene_factors(
            Training.from_arrays(adjust_lazily(X, 1 / scales, batch_means), y, weights)
        )
        / scales
    )
    shifts = np.sqrt(sizes)[:, None] * (means - sizes @ means / sizes.sum())
    left_vectors, singular_values, directions = np.linalg.svd(shifts * factors, full_matrices=False)
    # Very many batches would leave no direction for the classes.
    rank = min(
        len(sizes) - 1, min(X.shape) // 2, np.sum(singular_values > 1e-6 * singular_values[0])
    )
    projections = compute_inner_products(directions[:rank] * factors, X).T
    unweighted = (
        left_vectors[:, :rank] / singular_values[:rank]
    ).T @ shifts  # the directions over the factors
    return factors, Training.from_arrays(
        adjust_lazily(X, factors, (projections, unweighted)), y, weights
    )
