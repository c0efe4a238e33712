"""Two representations of a function h: one weight per sample, or one per feature.

In both, θ holds the weights, with one column per column of the decision values. The samples are
centred, so h has mean zero over them.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import blas, qr

from hdlss.errors import InputError
from hdlss.solvers.hessian import (
    CoupledFactor,
    Curvature,
    FeatureFactor,
    IllConditioned,
    SampleFactor,
)
from hdlss.solvers.products import combine_rows
from hdlss.solvers.risk import CoupledCurvature
from hdlss.solvers.space import (
    Space,
    centre_gram,
    compute_triangular_coordinates,
    solve_row_weights,
)
from hdlss.utils.arrays import Floats, Ints

_EPS = float(np.finfo(float).eps)

# Maps columns of θ to a model's coefficients, of the features or of a kernel's columns.
Export = Callable[[Floats], Floats]


class FeatureBasis:
    """h(x) = θ'x."""

    def __init__(self, X: Floats, export: Export = np.asarray) -> None:
        self.X = np.ascontiguousarray(X)
        self.export = export
        self.squared_radii = np.einsum("ij,ij->i", X, X)

    def evaluate(self, theta: Floats) -> Floats:
        """Evaluate the function with weights `theta` at each sample."""
        return self.X.dot(theta)

    def combine_samples(self, weights: Floats) -> Floats:
        """Return the θ of Σ weights_i x_i."""
        return self.X.T.dot(weights)

    def compute_inner_product(self, other: Floats, theta: Floats, values: Floats) -> float:
        """Compute the inner product of `other` and `theta`; `values` is `theta` at the samples."""
        return float(np.vdot(other, theta))

    def compute_squared_norm(self, theta: Floats) -> float:
        return float(np.vdot(theta, theta))

    def estimate_rounding_error(self, theta: Floats) -> float:
        """Bound the error in ‖h‖² that is due to rounding in the basis itself."""
        return 0.0

    def compute_gram_block(self, rows: Ints, columns: Ints) -> Floats:
        """Compute the inner products of the samples `rows` with the samples `columns`."""
        return self.X[rows] @ self.X[columns].T

    def factor_hessian(self, curvature: Curvature, lam: float) -> FeatureFactor:
        """Factor the Hessian of a risk with this `curvature` plus `lam` ‖h‖²."""
        return FeatureFactor(self.X, self.squared_radii, curvature, lam)

    def factor_coupled_hessian(self, curvature: CoupledCurvature, lam: float) -> CoupledFactor:
        """Factor the Hessian as `factor_hessian` does, for a non-diagonal `curvature`."""
        root = curvature.multiply_root(self.X.T)
        return CoupledFactor(root @ root.T, lam)

    def sketch_hessian(self, curvature: Curvature, lam: float) -> FeatureFactor | None:
        """Factor the Hessian of a subsample as a preconditioner; return None for few samples."""
        n, d = self.X.shape
        stride = n // max(150 * d, 2000) | 1  # odd, as classes may alternate
        if stride < 5:
            return None
        subsampled = type(curvature)(stride * curvature.by_sample[::stride], curvature.damping)
        return FeatureFactor(self.X[::stride].copy(), self.squared_radii[::stride], subsampled, lam)

    def estimate_factor_cost(self, columns: int) -> float:
        """Estimate the cost of a factorisation in Hessian-vector products, for θ with `columns`."""
        n, d = self.X.shape
        if columns == 1:
            return d / 12
        return d * (columns + 1 + columns**2 * d / (3 * n)) / 16

    def to_feature_basis(self) -> FeatureBasis:
        return self


class SampleBasis:
    """h(x) = Σ θ_i k(x_i, x). Its methods are those of `FeatureBasis`."""

    def __init__(
        self, gram: Floats, export: Export, in_features: Callable[[], FeatureBasis]
    ) -> None:
        self.gram = np.asfortranarray(gram.T)
        self.export = export
        self.to_feature_basis = in_features
        self.squared_radii = gram.diagonal()

    def evaluate(self, theta: Floats) -> Floats:
        return blas.dsymv(1.0, self.gram, theta) if theta.ndim == 1 else self.gram.T.dot(theta)

    def combine_samples(self, weights: Floats) -> Floats:
        return weights

    def compute_inner_product(self, other: Floats, theta: Floats, values: Floats) -> float:
        return float(np.vdot(other, values))

    def compute_squared_norm(self, theta: Floats) -> float:
        return abs(float(np.vdot(theta, self.evaluate(theta))))

    def estimate_rounding_error(self, theta: Floats) -> float:
        return 4 * _EPS * self.squared_radii.dot(theta * theta).sum()

    def compute_gram_block(self, rows: Ints, columns: Ints) -> Floats:
        return self.gram.T[rows].take(columns, axis=1)

    def factor_hessian(self, curvature: Curvature, lam: float) -> SampleFactor:
        if curvature.by_sample.ndim > 1:
            raise IllConditioned
        return SampleFactor(self.gram, curvature, lam)

    def factor_coupled_hessian(self, curvature: CoupledCurvature, lam: float) -> CoupledFactor:
        return CoupledFactor(curvature.multiply(self.gram.T).T, lam)

    def sketch_hessian(self, curvature: Curvature, lam: float) -> None:
        return None

    def estimate_factor_cost(self, columns: int) -> float:
        n = len(self.gram)
        return n / 20 if columns == 1 else max(100, n * columns**2 / 24)


Basis = FeatureBasis | SampleBasis


def build_linear_basis(space: Space) -> Basis:
    """Build the cheaper of the two bases for linear functions on `space`."""
    n, d = space.X.shape
    basis: Basis
    if d < 0.7 * n:
        basis = FeatureBasis(space.X - space.mean)
    else:
        basis = SampleBasis(
            space.gram, partial(_combine_rows, space.X), partial(build_orthogonal_basis, space)
        )
    if _are_samples_identical(basis, space.mean @ space.mean * (4 * _EPS) ** 2 * n):
        return FeatureBasis(np.zeros((n, 1)), np.zeros((d, 1)).dot)
    return basis


def build_kernel_basis(kernel: Floats) -> tuple[Basis, Floats]:
    """Centre the matrix `kernel` in place; return its basis and its original column means."""
    means = centre_gram(kernel)
    basis = SampleBasis(kernel, _centre_weights, partial(_build_triangular_basis, kernel))
    if _are_samples_identical(basis, 16 * _EPS * abs(float(means.mean()))):
        return FeatureBasis(np.zeros((len(kernel), 1)), np.zeros((len(kernel), 1)).dot), means
    return basis, means


def build_orthogonal_basis(space: Space) -> FeatureBasis:
    """Build coordinates in the span of `space` by QR, which is more accurate than a Gram matrix."""
    centred = space.X - space.mean
    if centred.shape[1] <= len(centred):
        return FeatureBasis(centred)
    axes, triangle = qr(centred.T, mode="economic", overwrite_a=True, check_finite=False)
    return FeatureBasis(triangle.T, axes.dot)


def compute_total_variance(basis: Basis, weights: Floats) -> float:
    """Compute the weighted mean squared distance from the centroid, or 1 if that is zero."""
    proportions = weights / weights.sum()
    return (
        float(
            proportions @ basis.squared_radii
            - basis.compute_squared_norm(basis.combine_samples(proportions))
        )
        or 1.0
    )


def _are_samples_identical(basis: Basis, rounding: float) -> bool:
    """Test whether no centred sample has a squared norm above `rounding`."""
    largest = np.abs(basis.squared_radii).max()
    if not largest < 1e200:
        raise InputError("the samples' inner products overflow; rescale the features")
    return largest <= rounding


def _build_triangular_basis(gram: Floats) -> FeatureBasis:
    """Build a feature basis from the pivoted Cholesky factor of `gram`."""
    coordinates, pivots = compute_triangular_coordinates(gram)
    basis = FeatureBasis(
        coordinates, lambda theta: _centre_weights(solve_row_weights(coordinates, pivots, theta))
    )
    if np.abs(basis.squared_radii - gram.diagonal()).max() > 1e-3 * gram.diagonal().max():
        raise InputError(
            "the kernel matrix is not positive semi-definite, or an offset cost it its precision; "
            "give a valid kernel, or centre the features"
        )
    return basis


def _centre_weights(theta: Floats) -> Floats:
    """Centre `theta`, so that it gives the same h on raw and on centred samples."""
    return theta - theta.sum(axis=0) / len(theta)


def _combine_rows(X: Floats, theta: Floats) -> Floats:
    """Convert the sample weights `theta` to coefficients of the columns of `X`."""
    return combine_rows(_centre_weights(theta).T, X).T
