"""Design matrices and projections for the tests of association."""

import numpy as np

from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import iter_column_blocks

NORMAL_IQR = 1.349  # in standard deviations


def encode_one_hot(levels: Ints) -> Floats:
    """Encode `levels` as a matrix with an indicator column for each distinct value."""
    return (levels[:, None] == np.unique(levels)).astype(float)


def compute_fractional_ranks(values: Floats) -> Floats:
    """Compute the midranks of `values`, scaled to lie between 0 and 1."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2 / len(values)


def compute_orthonormal_basis(columns: Floats) -> Floats:
    """Compute an orthonormal basis of the span of `columns`, which may be rank deficient."""
    basis, singular_values, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, singular_values > 1e-8 * singular_values.max(initial=1)]


def center_within(values: Floats, levels: Ints) -> Floats:
    """Subtract from each row of `values` the mean of the rows that share its level."""
    centered = np.empty_like(values)
    for rows in (levels == level for level in np.unique(levels)):
        for columns in iter_column_blocks(values):
            block = values[rows, columns]
            centered[rows, columns] = block - block.mean(axis=0)
    return centered


def compute_partial_residuals(values: Floats, levels: Ints, predictors: Floats) -> Floats:
    """Compute the residuals of `values` on an intercept for each level and on `predictors`."""
    residuals = center_within(values, levels)
    basis = compute_orthonormal_basis(center_within(predictors, levels)).astype(residuals.dtype)
    if basis.size:
        residuals -= basis @ (basis.T @ residuals)
    return residuals
