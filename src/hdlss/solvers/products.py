"""Products with a wide matrix, in its own precision and without a copy of it."""

from typing import Any, cast

import numpy as np

from hdlss.utils.arrays import Floats
from hdlss.utils.blocks import iter_slices

# BLAS repacks the operands of a product of over a million terms. Where one operand has few rows,
# that takes longer than the sums do.
_MAX_BLOCKED_ROWS, _BLOCK_TERMS = 20, 900_000
_BLOCK_COLUMNS, _BLOCK_SIZE = 2_048, 500_000


class _LazyMatrix:
    """The matrix of `adjust_lazily`, of which only the indexed parts are computed."""

    def __init__(self, X: Floats, *parts: Floats) -> None:
        self.X, self.shape, self.dtype = X, X.shape, np.result_type(X, np.float32)
        self.factors, self.loadings, self.offsets, self.row_factors = (
            part.astype(self.dtype) for part in parts
        )

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, index: Any) -> Floats:
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        if len(self.offsets):
            block = self.loadings[rows] @ self.offsets[:, columns]
            np.subtract(self.X[rows, columns], block, out=block)
            block *= self.factors[columns]
        else:
            block = self.X[rows, columns] * self.factors[columns]
        if (self.row_factors != 1).any():
            np.multiply(block.T, self.row_factors[rows], out=block.T)
        return block

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.asarray(self[:], dtype)


def adjust_lazily(
    X: Floats,
    factors: Floats,
    low_rank: tuple[Floats, Floats] | None = None,
    row_factors: Floats | None = None,
) -> Floats:
    """Return ``row_factors[:, None] * (X - loadings @ offsets) * factors``.

    `low_rank` is the pair (loadings, offsets). For a large, wide `X` the result is a lazy proxy,
    which allocates no matrix. It supports indexing and this module's functions; `numpy.asarray`
    materialises it.
    """
    row_factors = np.ones(len(X)) if row_factors is None else row_factors
    matrix = _LazyMatrix(X, factors, *(low_rank or (X[:, :0], X[:0])), row_factors)
    is_large = X.size > _BLOCK_SIZE and X.shape[1] > 2 * len(X)
    return cast(Floats, matrix) if is_large else matrix[:]


def combine_rows(weights: Floats, X: Floats) -> Floats:
    """Compute ``weights @ X`` in the precision of `X`; NumPy would copy float32 to float64."""
    if isinstance(X, _LazyMatrix):
        weights = weights * X.row_factors
        result = combine_rows(weights, X.X)
        if len(X.offsets):
            result -= combine_rows(weights @ X.loadings, X.offsets)
        result *= X.factors
        return result
    if X.dtype != np.float32:
        return weights @ X
    weights = weights.astype(np.float32, copy=False)
    result = np.empty((*weights.shape[:-1], X.shape[1]))
    for columns in iter_slices(X.shape[1], _choose_block_width(weights, X)):
        result[..., columns] = weights @ X[:, columns]
    return result


def compute_inner_products(points: Floats, X: Floats) -> Floats:
    """Compute ``points @ X.T`` in the precision of `X`."""
    if isinstance(X, _LazyMatrix):
        points = points * X.factors
        correction = compute_inner_products(points, X.offsets) @ X.loadings.T
        return (compute_inner_products(points, X.X) - correction) * X.row_factors
    if X.dtype != np.float32:
        return points @ X.T
    result = np.zeros((len(X), len(points)))
    for columns in iter_slices(X.shape[1], _choose_block_width(points, X)):
        result += X[:, columns] @ points[:, columns].astype(np.float32, copy=False).T
    return result.T


def compute_gram(X: Floats, precision: Any = None) -> Floats:
    """Compute ``X @ X.T`` in `precision`, by default that of `X`."""
    if isinstance(X, np.ndarray) and X.dtype == (precision or X.dtype):
        return (X @ X.T).astype(float, copy=False)
    gram = np.zeros((len(X), len(X)))
    for columns in iter_slices(X.shape[1], max(_BLOCK_COLUMNS, _BLOCK_SIZE // len(X), 2 * len(X))):
        block = np.asarray(X[:, columns], precision)
        gram += block @ block.T
    return gram


def _choose_block_width(operand: Floats, X: Floats) -> int:
    """Choose how many columns of `X` to multiply with `operand` at a time."""
    if operand.ndim == 1 or not 1 < len(operand) <= _MAX_BLOCKED_ROWS:
        return max(X.shape[1], 1)
    return max(_BLOCK_TERMS // max(len(operand) * len(X), 1) // 64, 1) * 64
