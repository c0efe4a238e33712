"""The thin singular value decomposition, at about the cost of a Gram matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hdlss.solvers.products import combine_rows, compute_gram, compute_inner_products
from hdlss.utils.arrays import Floats

# By item size in bytes, relative to the largest value: a smaller eigenvalue of the Gram matrix is
# inaccurate, and a smaller singular value is rounding error.
_MIN_RELATIVE_EIGENVALUE = {8: 1e-7, 4: 1e-5}
_RANK_TOLERANCE = {8: 1e-12, 4: 3e-5}


@dataclass(frozen=True)
class Spectrum:
    """A = U diag(s) Vᵀ, without the singular values that are zero.

    For a wide matrix V is as large as A and costlier than the rest, so it is kept as the product
    Vᵀ = mix @ rows.
    """

    U: Floats
    s: Floats
    mix: Floats
    rows: Floats

    @classmethod
    def from_matrix(cls, A: Floats, noise: float = 0.0, dependent: int = 0) -> Self:
        """Decompose `A`, whose entries have rounding errors of norm `noise`.

        `dependent`, the known rank deficiency of the rows, can save a pass over `A`.
        """
        is_wide = A.shape[1] > len(A)
        short = A if is_wide else A.T
        eigenvalues, vectors = np.linalg.eigh(compute_gram(short))
        largest = eigenvalues.max(initial=0.0)
        threshold = max(_RANK_TOLERANCE[A.dtype.itemsize] * np.sqrt(largest), noise)
        kept = eigenvalues > max(_MIN_RELATIVE_EIGENVALUE[A.dtype.itemsize] * largest, threshold**2)
        has_expected_rank = kept.sum() == len(A) - dependent
        # The discarded singular values may be small rather than zero.
        is_ambiguous = (
            not has_expected_rank
            and np.linalg.norm(combine_rows(vectors[:, ~kept].T, short)) > threshold
        )
        if (
            is_ambiguous and A.dtype == np.float32
        ):  # sums in double precision lose no further precision
            eigenvalues, vectors = np.linalg.eigh(compute_gram(short, float))
            kept = eigenvalues > threshold**2
        elif is_ambiguous:
            long_side, s, short_side = np.linalg.svd(np.asarray(short).T, full_matrices=False)
            U, Vt = (short_side.T, long_side.T) if is_wide else (long_side, short_side)
            rank = int(np.count_nonzero(s > threshold))
            return cls(U[:, :rank], s[:rank], np.eye(rank), Vt[:rank])
        s, vectors = np.sqrt(eigenvalues[kept]), vectors[:, kept]
        if is_wide:
            return cls(vectors, s, (vectors / s).T, A)
        return cls(A @ (vectors / s), s, np.eye(len(s)), vectors.T)

    def project(self, points: Floats) -> Floats:
        """Compute ``points @ V``."""
        return compute_inner_products(points, self.rows) @ self.mix.T

    def expand(self, coordinates: Floats) -> Floats:
        """Compute ``coordinates @ V.T``."""
        return combine_rows(coordinates @ self.mix, self.rows)


def centre_columns(X: Floats, weights: Floats, out: Floats | None = None) -> tuple[Floats, Floats]:
    """Return the weighted column means and the centred `X`; a constant column becomes exactly 0."""
    first = X[0].copy()
    centred = np.subtract(X, first, out=out)
    shift = combine_rows(weights, centred) / weights.sum()
    centred -= shift.astype(centred.dtype, copy=False)
    return first + shift, centred


def estimate_rounding_noise(mean: Floats, weights: Floats) -> float:
    """Bound the rounding error of weighted, centred data whose column means were `mean`."""
    return float(4 * np.finfo(float).eps * np.sqrt(weights.sum()) * np.linalg.norm(mean))
