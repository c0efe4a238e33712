"""Per-gene class means and variances, and the leading principal components."""

from dataclasses import dataclass

import numpy as np

from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import iter_slices, replace_nan_with_zero

BLOCK_SIZE = 131_072  # values at a time, which keeps them in the cache
PRIOR_SAMPLES = 5  # a gene's variance is shrunk to the median gene's, as if by so many samples


@dataclass(frozen=True)
class PooledMoments:
    means: Floats  # a row per class
    variances: Floats  # within the classes; positive

    def compute_residuals(self, values: Floats, y: Ints, columns: Ints) -> Floats:
        """Subtract the means of the classes `y` from these `columns`; 0 for NaN."""
        residuals = values.take(columns, axis=1)
        residuals -= self.means.take(columns, axis=1)[y]
        return replace_nan_with_zero(residuals.astype(np.float32, copy=False))


def compute_fold_moments(values: Floats, y: Ints, folds: Ints) -> list[PooledMoments]:
    """Compute the moments of the rows outside each of `folds`, then those of all rows.

    This takes one pass over `values`, which may contain NaN. `y` holds the class indices.
    """
    n_classes, n_folds = y.max() + 1, folds.max() + 1
    parts = folds != np.arange(n_folds + 1)[:, None]
    cells = (parts[:, None] & (y == np.arange(n_classes)[:, None])).reshape(-1, len(y))
    parts, cells = parts.astype(np.float32), cells.astype(np.float32)
    means = np.empty((n_folds + 1, n_classes, values.shape[1]), np.float32)
    squares, degrees_of_freedom = np.empty((2, n_folds + 1, values.shape[1]), np.float32)
    width = max(256, BLOCK_SIZE // len(y))
    for genes in iter_slices(values.shape[1], width):
        origin = np.nan_to_num(np.fmax.reduce(values[:, genes]))  # against cancellation
        block = (values[:, genes] - origin).astype(np.float32, copy=False)
        counts = cells.sum(axis=1, keepdims=True)
        if (is_missing := np.isnan(block)).any():
            counts, block[is_missing] = cells @ ~is_missing, 0
        counts = counts.reshape(n_folds + 1, n_classes, -1)
        sums = (cells @ block).reshape(n_folds + 1, n_classes, -1)
        overall = sums.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        centres = np.where(counts > 0, sums / np.maximum(counts, 1), overall)
        squares[:, genes] = parts @ (block * block) - (sums * centres).sum(axis=1)
        degrees_of_freedom[:, genes] = np.maximum(counts - 1, 0).sum(axis=1)
        means[:, :, genes] = centres + origin
    return [
        PooledMoments(m, _moderate_variances(s, f))
        for m, s, f in zip(means, squares, degrees_of_freedom, strict=True)
    ]


def compute_leading_factors(residuals: Floats, max_count: int) -> Floats:
    """Compute orthonormal scores on up to `max_count` principal components of `residuals`.

    There is at most one for four samples, so that no sample can be rebuilt from the components.
    Subspace iteration (Halko, Martinsson and Tropp 2011) keeps the cost linear in the samples.
    """
    count = min(max_count, len(residuals) // 4, residuals.shape[1] // 3)
    start = np.random.default_rng(0).standard_normal((residuals.shape[1], count + 8), np.float32)
    basis = np.linalg.qr(residuals @ start)[0]
    for _ in range(3):
        basis = np.linalg.qr(residuals @ (residuals.T @ basis))[0]
    reduced = basis.T @ residuals
    return basis @ np.linalg.eigh(reduced @ reduced.T)[1][:, ::-1][:, :count]


def select_largest(sizes: Floats, max_count: int) -> Ints:
    """Return the indices of the `max_count` largest `sizes`, in ascending order."""
    return np.sort(np.argpartition(-sizes, min(max_count, len(sizes)) - 1)[:max_count])


def _moderate_variances(squares: Floats, degrees_of_freedom: Floats) -> Floats:
    """Compute variances from sums of `squares`, shrunk towards the median gene's."""
    squares = np.maximum(squares, 0)
    varying = (squares / np.maximum(degrees_of_freedom, 1))[squares > 0]
    typical = np.median(varying) if len(varying) else 1
    return (squares + PRIOR_SAMPLES * typical) / (degrees_of_freedom + PRIOR_SAMPLES)
