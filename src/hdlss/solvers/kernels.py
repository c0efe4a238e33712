"""Kernels, with scikit-learn's names and parameters."""

import numpy as np

from hdlss.utils.arrays import Floats


def compute_kernel_matrix(
    A: Floats, B: Floats, kernel: str, gamma: float, degree: int, coef0: float
) -> Floats:
    """Compute the `kernel` between all rows of `A` and `B`.

    "rbf" is exp(-gamma ‖a - b‖²), and "poly" is (gamma a'b + coef0)^degree.
    """
    if kernel == "poly":
        matrix = A @ B.T
        matrix *= gamma
        matrix += coef0
        with np.errstate(over="ignore"):
            return _raise_to_power(matrix, degree)
    centre = B.mean(axis=0)  # centring avoids cancellation in the distances
    right = (B - centre) * np.sqrt(2 * gamma)
    left = right if A is B else (A - centre) * np.sqrt(2 * gamma)
    matrix = left @ right.T
    matrix -= np.einsum("ij,ij->i", left, left)[:, None] / 2
    matrix -= np.einsum("ij,ij->i", right, right) / 2
    if A is B:
        np.fill_diagonal(matrix, 0)
    # The floor keeps later products clear of subnormal numbers, which are slow.
    return np.exp(matrix.clip(-200, 0, out=matrix), out=matrix)


def compute_default_gamma(X: Floats, weights: Floats) -> float:
    """Return the reciprocal of the weighted total variance of `X`, or 1 if that is zero."""
    proportions = weights / weights.sum()
    centred = X - X[0]
    centred -= proportions @ centred
    variance = proportions @ np.einsum("ij,ij->i", centred, centred)
    return float(1 / variance) if variance > 0 else 1.0


def _raise_to_power(matrix: Floats, degree: int) -> Floats:
    """Raise `matrix` elementwise to `degree` by products, faster than `numpy.power`."""
    result = matrix.copy()
    for _ in range(degree - 1):
        result *= matrix
    return result
