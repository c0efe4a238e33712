"""The Hessian of risk + λ‖h‖² with the intercept eliminated, and its Cholesky factors."""

import numpy as np
from scipy.linalg import blas, lapack

from hdlss.solvers.risk import CoupledCurvature, Intercept
from hdlss.utils.arrays import Floats

_BLOCK_SIZE = 50_000  # a block of rows that stays in the cache


class IllConditioned(ArithmeticError):
    """The Gram matrix is too ill-conditioned to solve this problem accurately and efficiently."""


class Curvature:
    """A risk's second derivative in the decision values. `damping` is added for the intercept."""

    def __init__(self, by_sample: Floats, damping: float) -> None:
        self.by_sample = by_sample
        self.damping = damping
        self.total = float(by_sample.sum()) + damping

    def multiply(self, change: Floats | float) -> Floats:
        """Multiply `change` in the decision values by the second derivative."""
        return self.by_sample * change

    def compute_intercept_step(self, slope: Intercept) -> Intercept:
        """Compute the Newton step of the intercept, whose gradient is `slope`."""
        return -slope / self.total

    def compute_intercept_response(self, change: Floats) -> Intercept:
        """Compute the change of the optimal intercept for a `change` in the decision values."""
        return -self.by_sample.dot(change) / self.total


class BlockCurvature(Curvature):
    """The curvature for several classes: one square block per sample."""

    def __init__(self, by_sample: Floats, damping: float) -> None:
        self.by_sample = by_sample
        self.damping = damping
        total = by_sample.sum(axis=0)
        self.inverse_total = np.linalg.inv(
            total + (damping + 1e-14 * total.trace()) * np.eye(len(total))
        )

    def multiply(self, change: Floats | float) -> Floats:
        return np.einsum("...ab,...b->...a", self.by_sample, change)

    def compute_intercept_step(self, slope: Intercept) -> Intercept:
        return -self.inverse_total.dot(slope)

    def compute_intercept_response(self, change: Floats) -> Intercept:
        return self.compute_intercept_step(change.ravel() @ self.by_sample.reshape(change.size, -1))


AnyCurvature = Curvature | CoupledCurvature


def build_curvature(by_sample: Floats | CoupledCurvature, damping: float) -> AnyCurvature:
    """Build the curvature class that matches the shape of `by_sample`."""
    if isinstance(by_sample, CoupledCurvature):
        return by_sample
    return (Curvature if by_sample.ndim == 1 else BlockCurvature)(by_sample, damping)


class SampleFactor:
    """For h = Σ α_i k(x_i, .): the factor of K + 2λ diag(1 / curvature)."""

    def __init__(self, gram: Floats, curvature: Curvature, lam: float) -> None:
        self.gram, self.lam, self.damping = gram, lam, curvature.damping
        # A sample without curvature gets a huge diagonal entry, which decouples it.
        self.curvature = np.maximum(curvature.by_sample, 1e-100 * lam / gram.trace())
        matrix = gram.copy(order="F")
        matrix.T.flat[:: len(gram) + 1] += 2 * lam / self.curvature
        self.lower, failed = lapack.dpotrf(matrix, lower=1, overwrite_a=1)
        if failed:
            raise IllConditioned
        self.border = _solve_cholesky(self.lower, np.ones(len(gram)))
        self.border_sum = self.border.sum()

    def solve(self, residual: Floats) -> Floats:
        """Solve the Newton system for the right-hand side `residual`."""
        free = _solve_cholesky(self.lower, residual / self.curvature)
        excess = 2 * self.lam * free.sum() - residual.sum()
        return free - self.border * (excess / (2 * self.lam * self.border_sum + self.damping))

    def compute_influences(self, centre: Floats) -> tuple[Floats, Floats]:
        """Compute each decision value's derivative in its own residual: total, and mean-centred.

        The mean is weighted by `centre`. The formulas avoid cancellation at any curvature.
        """
        strict_lower = self.lower.copy(order="F")
        np.fill_diagonal(strict_lower, 0)
        leverage = self.gram.diagonal() - np.einsum("ij,ij->i", strict_lower, strict_lower)
        leverage /= self.lower.diagonal() ** 2
        np.fill_diagonal(strict_lower, self.lower.diagonal())
        inverse = lapack.dtrtri(strict_lower, lower=1, overwrite_c=1)[0]
        np.fill_diagonal(inverse, 0)
        leverage -= np.einsum("ij,ij->j", inverse, inverse) * (2 * self.lam / self.curvature)

        border_weights = self.border / self.border_sum
        leverage -= border_weights * blas.dsymv(1.0, self.gram, self.border)
        to_centre = _solve_cholesky(self.lower, blas.dsymv(1.0, self.gram, centre))
        relative = leverage - to_centre + border_weights * to_centre.sum()
        return (leverage + border_weights) / self.curvature, relative / self.curvature


class FeatureFactor:
    """For h = θ'x: the factor of X' diag(curvature) X + 2λ I, less the intercept's part."""

    def __init__(self, X: Floats, squared_radii: Floats, curvature: Curvature, lam: float) -> None:
        self.X, self.curvature = X, curvature
        if isinstance(curvature, BlockCurvature):
            matrix = self._assemble_block_hessian(X, curvature)
        else:
            h = curvature.by_sample
            self.centre = h @ X / curvature.total
            # The skipped rows add less than 1e-8 λ together.
            sizes = h * (squared_radii + self.centre.dot(self.centre))
            curved = (sizes > 5e-9 * lam / len(h)).nonzero()[0]
            matrix = np.zeros((X.shape[1],) * 2, order="F")
            height = max(_BLOCK_SIZE // X.shape[1], 4 * X.shape[1])
            for start in range(0, len(curved), height):
                chosen = curved[start : start + height]
                rows = X.take(chosen, axis=0)
                rows -= self.centre
                rows *= np.sqrt(h[chosen])[:, None]
                matrix += rows.T.dot(rows).T
            matrix = blas.dsyr(curvature.damping, self.centre, a=matrix, lower=1, overwrite_a=1)
        diagonal = np.abs(matrix.diagonal()) + 2 * lam
        jitter, failed = 1e-15, True
        while failed and jitter < 1e100:  # a tiny λ may not outweigh rounding
            matrix.T.flat[:: len(matrix) + 1] = diagonal * (1 + jitter)
            self.lower, failed = lapack.dpotrf(matrix, lower=1)
            jitter *= 100

    @staticmethod
    def _assemble_block_hessian(X: Floats, curvature: BlockCurvature) -> Floats:
        """Assemble the multiclass Hessian of `X` with the intercepts eliminated."""
        blocks = curvature.by_sample
        (n, d), m = X.shape, blocks.shape[1]
        cross = (blocks.reshape(n, -1).T @ X).reshape(m, m * d)
        matrix = -cross.T @ curvature.inverse_total @ cross
        for a in range(m):
            for b in range(a, m):
                matrix[a * d : (a + 1) * d, b * d : (b + 1) * d] += (X.T * blocks[:, a, b]) @ X
        return matrix.T

    def solve(self, residual: Floats) -> Floats:
        """Solve the Newton system for the right-hand side `residual`."""
        return _solve_cholesky(self.lower, residual.T.ravel()).reshape(residual.T.shape).T

    def compute_influences(self, centre: Floats) -> tuple[Floats, Floats]:
        """Compute the same quantities as `SampleFactor.compute_influences`."""
        inverse = lapack.dtrtri(self.lower, lower=1)[0]
        whitened = blas.dtrmm(1.0, inverse, (self.X - self.centre).T, lower=1, overwrite_b=1)
        leverage = np.einsum("ji,ji->i", whitened, whitened)
        return leverage + 1 / self.curvature.total, leverage - whitened @ centre @ whitened


class CoupledFactor:
    """The LU factor of `hessian` + 2λ I, for a risk that couples the samples."""

    def __init__(self, hessian: Floats, lam: float) -> None:
        hessian.flat[:: len(hessian) + 1] += 2 * lam
        self.factor, self.pivots, failed = lapack.dgetrf(hessian, overwrite_a=1)
        if failed:
            raise IllConditioned

    def solve(self, residual: Floats) -> Floats:
        """Solve the Newton system for the right-hand side `residual`."""
        return lapack.dgetrs(self.factor, self.pivots, residual)[0]


Factor = SampleFactor | FeatureFactor | CoupledFactor


def _solve_cholesky(lower: Floats, vector: Floats) -> Floats:
    """Solve ``lower @ lower.T @ x = vector``."""
    return blas.dtrsv(lower, blas.dtrsv(lower, vector, lower=1), lower=1, trans=1, overwrite_x=1)
