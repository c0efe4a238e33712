"""Operations on large arrays, in blocks that fit the CPU cache and need no full copy."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from hdlss.utils.arrays import Floats, Ints, Mask

BLOCK_SIZE = 100_000


def iter_slices(length: int, step: int) -> Iterator[slice]:
    """Yield consecutive slices of `step` indices that cover `length`."""
    return (slice(start, start + step) for start in range(0, length, step))


def make_strided_slice(length: int, max_count: int) -> slice:
    """Return the slice with the smallest stride that selects at most `max_count` indices."""
    return slice(None, None, math.ceil(length / max_count))


def iter_row_blocks(values: np.ndarray) -> Iterator[slice]:
    """Yield row slices of about BLOCK_SIZE values each."""
    return iter_slices(len(values), max(1, BLOCK_SIZE // max(values.shape[1], 1)))


def iter_column_blocks(values: np.ndarray) -> Iterator[slice]:
    """Yield column slices of about BLOCK_SIZE values, and at least 512 columns, each."""
    return iter_slices(values.shape[1], max(512, BLOCK_SIZE // max(len(values), 1)))


def count_by_column(mask: Mask) -> Ints:
    """Compute ``mask.sum(axis=0)`` by summing bytes, which is several times faster."""
    counts = np.zeros(mask.shape[1], np.int32)
    for rows in iter_slices(len(mask), 255):
        counts += mask[rows].view(np.uint8).sum(axis=0, dtype=np.uint8)
    return counts


def compute_column_means(values: Floats, dtype: type | None = None) -> Floats:
    """Average each column's finite values in `dtype`; a column without any gets 0."""
    with np.errstate(invalid="ignore"):
        means = values.sum(axis=0, dtype=dtype) / len(values)
    if np.isfinite(means).all():
        return means
    for columns in iter_column_blocks(values):
        finite = np.isfinite(block := values[:, columns])
        sums = np.where(finite, block, 0).sum(axis=0, dtype=dtype)
        means[columns] = sums / count_by_column(finite).clip(1)
    return means


def gather_submatrix(values: Floats, rows: Ints, columns: Ints) -> Floats:
    """Compute ``values[np.ix_(rows, columns)]`` by blocks, which is three times faster."""
    submatrix = np.empty((len(rows), len(columns)), values.dtype)
    for block in iter_slices(len(rows), max(1, BLOCK_SIZE // max(values.shape[1], 1))):
        submatrix[block] = values[rows[block]].take(columns, axis=1)
    return submatrix


def select_columns_inplace(values: Floats, columns: Ints) -> Floats:
    """Return ``values[:, columns]``, overwriting `values`. `columns` must ascend."""
    if len(columns) == values.shape[1]:
        return values
    selected = values.reshape(-1)[: len(values) * len(columns)].reshape(len(values), len(columns))
    blocks = list(iter_row_blocks(values))
    # Indexing a flattened block is three times faster than `take` along an axis.
    indices = (
        np.arange(len(values[blocks[0]]) if blocks else 0)[:, None] * values.shape[1] + columns
    )
    for rows in blocks:
        block = values[rows]
        selected[rows] = block.reshape(-1)[indices[: len(block)]]
    return selected


@contextmanager
def view_rows(values: Floats, rows: Ints) -> Iterator[Floats]:
    """Yield ``values[rows]`` without a copy, by swapping the ascending `rows` to the front.

    The order of `values` is restored afterwards.
    """
    swaps = [[index, row] for index, row in enumerate(rows) if index != row]
    for pair in swaps:
        values[pair] = values[pair[::-1]]
    try:
        yield values[: len(rows)]
    finally:
        for pair in reversed(swaps):
            values[pair] = values[pair[::-1]]


def replace_nan_with_zero(values: Floats) -> Floats:
    """Replace NaN with 0 in place, and return `values`."""
    if (is_missing := np.isnan(values)).any():
        values[is_missing] = 0
    return values


def argsort_stable(numbers: Floats) -> Ints:
    """Compute ``np.argsort(numbers, kind="stable")`` from two faster unstable sorts."""
    order = np.argsort(numbers)
    ordered = numbers[order]
    ranks = np.cumsum(np.append(False, ordered[1:] != ordered[:-1]))
    return np.sort(ranks << 32 | order) & (2**32 - 1)
