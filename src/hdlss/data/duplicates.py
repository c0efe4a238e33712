"""Detection of identical samples."""

from hashlib import sha256

import numpy as np

from hdlss.utils.arrays import Floats, Ints


def label_duplicate_rows(values: Floats) -> Ints:
    """Number the rows so that identical rows, and only those, share a number.

    Numbers run from 0 in order of first appearance. Missing values equal each other.

    Examples
    --------
    >>> duplicate_sets(np.array([[1.0, np.nan], [2.0, 0.0], [1.0, np.nan]])).tolist()
    [0, 1, 0]
    """
    # A few columns tell most rows apart, so that only the rest are read in full.
    sketches = _enumerate_digests(values[:, :: max(1, values.shape[1] // 256)])
    shared = np.bincount(sketches) > 1
    keys = [
        _hash_row(row) if shared[key] else key for row, key in zip(values, sketches, strict=True)
    ]
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)


def _enumerate_digests(values: Floats) -> Ints:
    """Number the rows of `values` by their distinct hashes."""
    return np.unique([_hash_row(row) for row in values], return_inverse=True)[1]


def _hash_row(row: Floats) -> str:
    # Zero has two bit patterns and NaN has many.
    return sha256(np.where(np.isnan(row), np.nan, row + 0.0).tobytes()).hexdigest()
