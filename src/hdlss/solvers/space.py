"""Training samples as points, and their inner products."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from hdlss.solvers.products import combine_rows, compute_gram, compute_inner_products
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import iter_slices

# Features are centred a block at a time, which needs no copy of the data.
_BLOCK_SIZE = 500_000
# Single precision suffices if no sample lies this near the span of the others: a squared distance,
# relative to the largest squared norm. Rounding is about a hundredth of it.
_MIN_SPAN_DISTANCE = 1e-4


class Space:
    """The rows of `X`, with cached derived quantities.

    A wide matrix in single precision stays so, which halves its memory and the time of a pass.
    Whatever is derived from it has double precision.
    """

    def __init__(self, X: Floats) -> None:
        is_narrow = X.dtype == np.float32 and X.shape[1] <= 2 * len(X)
        self.X: Floats = X.astype(float) if is_narrow else X

    @cached_property
    def mean(self) -> Floats:
        with np.errstate(invalid="ignore", over="ignore"):  # input checks look for NaN here
            return combine_rows(np.ones(len(self.X)), self.X) / len(self.X)

    @property
    def gram(self) -> Floats:
        """Inner products of the centred samples."""
        return self._exact_gram if self._fast_gram is None else self._fast_gram

    @property
    def coordinates(self) -> Floats:
        """The centred samples in an orthonormal basis of their span."""
        return self._triangle[0]

    def take_centred_genes(self, genes: Ints) -> Floats:
        """Return the centred columns `genes` as rows, in double precision."""
        rows = self.X.T[genes].astype(float, order="C", copy=False)
        rows -= self.mean[genes, None]
        return rows

    def project_samples(self, samples: Floats) -> Floats:
        """Project `samples` onto the basis of `coordinates`, preserving inner products with `X`."""
        coordinates, pivots = self._triangle
        if not len(pivots):
            return np.zeros((len(samples), 1))
        if self._fast_gram is None:
            cross: Floats = np.zeros((len(self.X), len(samples)))
            for columns, block in self._iter_centred_blocks():
                cross += block @ (samples[:, columns] - self.mean[columns]).T
        else:
            cross = compute_inner_products(samples - self.mean.astype(self.X.dtype), self.X).T
        cross -= cross.mean(axis=0)
        return blas.dtrsm(1.0, coordinates[pivots], cross[pivots], lower=True).T

    @cached_property
    def _fast_gram(self) -> Floats | None:
        """The Gram matrix from the uncentred products, or None if that would lose precision."""
        X, mean = self.X, self.mean
        with np.errstate(over="ignore", invalid="ignore"):
            if not 4 * mean.dot(mean) <= min(X[0].dot(X[0]), X[-1].dot(X[-1])):
                return None
            gram = compute_gram(X)
            centre_gram(gram)
        return gram if X.dtype != np.float32 or _has_full_rank(gram) else None

    @cached_property
    def _exact_gram(self) -> Floats:
        gram = np.zeros((len(self.X),) * 2)
        for _, block in self._iter_centred_blocks():
            gram += block @ block.T
        centre_gram(gram)  # the mean itself is rounded
        return gram

    @cached_property
    def _triangle(self) -> tuple[Floats, Ints]:
        return compute_triangular_coordinates(self.gram)

    def _iter_centred_blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Yield slices of columns with their centred values, in one reused buffer."""
        width = max(2048, _BLOCK_SIZE // len(self.X))
        buffer = np.empty_like(self.X[:, :width], dtype=float)
        for columns in iter_slices(self.X.shape[1], width):
            block = self.X[:, columns]
            yield columns, np.subtract(block, self.mean[columns], out=buffer[:, : block.shape[1]])


def _has_full_rank(gram: Floats) -> bool:
    """Test whether the centred `gram` has rank n - 1 with a margin of `_MIN_SPAN_DISTANCE`."""
    largest = gram.diagonal().max()
    if not 1e-20 < largest < 1e30:  # single precision has a short range, too
        return False
    shifted = gram + largest / len(gram)
    shifted.flat[:: len(gram) + 1] -= _MIN_SPAN_DISTANCE * largest
    return not lapack.dpotrf(shifted.T, lower=1, overwrite_a=1, clean=0)[1]


def centre_gram(products: Floats) -> Floats:
    """Double-centre `products` in place, and return its original column means."""
    means = products.sum(axis=0) / len(products)
    products -= means
    products -= (means - means.sum() / len(means))[:, None]
    return means


def compute_triangular_coordinates(gram: Floats) -> tuple[Floats, Ints]:
    """Factor `gram` by pivoted Cholesky; return the coordinates and the pivot rows."""
    # LAPACK's own tolerance can keep a rounding-error axis, which separates equal samples.
    rounding = 4 * (len(gram) + 32) * np.finfo(float).eps * gram.diagonal().max(initial=0)
    factor, pivots, rank, _ = lapack.dpstrf(gram, tol=rounding, lower=True)
    order = pivots - 1
    if rank == 0:
        return np.zeros((len(gram), 1)), order[:0]
    return np.tril(factor[:, :rank])[np.argsort(order)], order[:rank]


def solve_row_weights(coordinates: Floats, pivots: Ints, vectors: Floats) -> Floats:
    """Solve for weights of the rows of `coordinates` that sum to each column of `vectors`."""
    weights = np.zeros((len(coordinates), vectors.shape[1]))
    if len(pivots):
        weights[pivots] = blas.dtrsm(1.0, coordinates[pivots], vectors, lower=True, trans_a=True)
    return weights


def compute_span_coordinates(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    """Express `train` and `test` in an orthonormal basis of the centred training samples' span.

    Inner products with the training samples are kept, in fewer than n columns. The basis
    depends on `train` alone.
    """
    space = Space(train)
    return space.coordinates, space.project_samples(test)
