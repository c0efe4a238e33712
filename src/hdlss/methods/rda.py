"""Regularised discriminant analysis (Friedman 1989; Guo, Hastie and Tibshirani 2007).

Class k has the covariance α S_k + (1 - α)(γ S + (1 - γ) diag S). With each gene divided by its
standard deviation, that is (1 - α)(1 - γ) I outside the span of the within-class residuals. So one
decomposition of the residuals serves every α and γ, and no matrix has a row and a column per gene.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np

from hdlss.errors import InputError
from hdlss.methods.contract import Linear, Training
from hdlss.methods.shared.balance import calibrate_offsets, compute_left_out_weights
from hdlss.methods.shared.centroids import ClassMoments
from hdlss.solvers.products import adjust_lazily
from hdlss.solvers.spectrum import Spectrum, estimate_rounding_noise
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats

PARAMETER = "gamma"
INNER_PRODUCTS = False
GRID = (0.0, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9, 0.99)


@dataclass(frozen=True)
class Quadratic(Stored, kind="quadratic"):
    """Gaussian classes whose covariances differ only inside a subspace."""

    centre: Annotated[Floats, "genes"]
    basis: Annotated[Floats, "rank genes"]  # takes genes to the subspace's coordinates
    means: Annotated[Floats, "classes rank"]
    whiteners: Annotated[Floats, "classes rank rank"]
    outside: Annotated[Floats, "classes genes"]  # the linear rule outside the subspace
    offsets: Annotated[Floats, "classes"]

    def scores(self, X: Floats) -> Floats:
        centred = X - self.centre
        gaps = (centred @ self.basis.T - self.means[:, None]) @ self.whiteners
        return centred @ self.outside.T + self.offsets - (gaps**2).sum(axis=2).T / 2


def unit(training: Training, *, alpha: float = 0.0, balance: bool = False) -> float:
    """Return 1: the grid is in absolute values of gamma."""
    return 1.0


def fit(
    training: Training, values: Sequence[float], *, alpha: float = 0.0, balance: bool = False
) -> list[Linear | Quadratic]:
    """Fit a rule for each gamma in `values`: linear if `alpha` is 0, else quadratic."""
    for name, value in [("alpha", alpha), *(("gamma", gamma) for gamma in values)]:
        if not (isinstance(value, int | float | np.number) and 0 <= value <= 1):
            raise InputError(f"{name} is {value!r}; give a number from 0 to 1")
    span = _ResidualSpan(training)
    if alpha == 0:
        return [*span.fit_linear(values, balance)]
    return [span.fit_quadratic(alpha, gamma, balance) for gamma in values]


class _ResidualSpan:
    """The standardised data, inside and outside the span of their residuals."""

    def __init__(self, training: Training) -> None:
        self.training = training
        self.moments = moments = ClassMoments.from_training(training)
        self.inverse_scales = moments.invert_scale(moments.scale)
        self.residual_weights = (
            training.weights / moments.degrees_of_freedom
        )  # of each residual in S
        root = np.sqrt(self.residual_weights)

        self.shifts = moments.shifts * self.inverse_scales
        noise = estimate_rounding_noise(moments.means * self.inverse_scales, self.residual_weights)
        members = np.eye(training.n_classes)[training.y]
        residuals = adjust_lazily(training.X, self.inverse_scales, (members, moments.means), root)
        self.spectrum = spectrum = Spectrum.from_matrix(residuals, noise, training.n_classes)
        self.residuals = spectrum.U * spectrum.s / root[:, None]
        self.means = spectrum.project(self.shifts)
        self.fills_space = len(spectrum.s) == moments.varying.sum()

    def fit_linear(self, gammas: Sequence[float], balance: bool) -> Iterator[Linear]:
        """Yield the linear rule (α = 0) for each of `gammas`."""
        moments, means = self.moments, self.means
        rules = np.array([[-1.0, 1.0]]) if len(means) == 2 else np.eye(len(means))
        variances = [gamma * self.spectrum.s**2 + 1 - gamma for gamma in gammas]
        # The inverse covariance is a multiple of the identity, corrected inside the span.
        multiples = [self._compute_outside_precision(0, gamma) for gamma in gammas]
        corrections = [means * (1 / v - m) for v, m in zip(variances, multiples, strict=True)]
        # One pass over the data serves the whole grid.
        coefs = self.spectrum.expand(np.vstack([rules @ each for each in corrections]))
        coefs = coefs.reshape(len(gammas), len(rules), -1)
        shifts, products = rules @ self.shifts, self.shifts @ self.shifts.T
        for gamma, variance, multiple, correction, coef in zip(
            gammas, variances, multiples, corrections, coefs, strict=True
        ):
            coef += multiple * shifts
            coef *= self.inverse_scales
            at_means = multiple * products + means @ correction.T
            if balance:
                whiten = variance**-0.5
                covariance_weights = np.full(
                    len(self.residual_weights), gamma / moments.degrees_of_freedom
                )
                drops = self._compute_leave_one_out_drops(
                    self.residuals * whiten, means * whiten, covariance_weights
                )
                _, offsets = calibrate_offsets(at_means[self.training.y] - drops, self.training)
            else:
                offsets = np.log(moments.priors) - np.diag(at_means) / 2
            yield Linear(coef, rules @ offsets - coef @ moments.overall)

    def fit_quadratic(self, alpha: float, gamma: float, balance: bool) -> Quadratic:
        """Fit the quadratic rule at `alpha` > 0 and `gamma`."""
        moments, y = self.moments, self.training.y
        outside = self._shifts_outside * (
            self.inverse_scales * self._compute_outside_precision(alpha, gamma)
        )
        n_classes, rank = self.means.shape
        whiteners = np.empty((n_classes, rank, rank))
        drops = np.zeros((len(y), n_classes))
        offsets = np.log(moments.priors) - (outside * moments.shifts).sum(axis=1) / 2
        for k, size in enumerate(moments.sizes):
            covariance_weights = (1 - alpha) * gamma / moments.degrees_of_freedom + alpha * (
                y == k
            ) / max(size - 1, 1)
            covariance = (
                self.residuals.T * (covariance_weights * self.training.weights) @ self.residuals
            )
            variances, axes = np.linalg.eigh(covariance + (1 - alpha) * (1 - gamma) * np.eye(rank))
            if rank and variances[0] <= 1e-13 * variances[-1]:
                raise _build_singular_error(alpha, gamma)
            whiteners[k] = whiten = axes / np.sqrt(variances)
            offsets[k] -= np.log(variances).sum() / 2
            if balance:
                drops[:, k] = self._compute_leave_one_out_drops(
                    self.residuals @ whiten, self.means @ whiten, covariance_weights
                )[:, k]
        model = Quadratic(moments.overall, self._basis, self.means, whiteners, outside, offsets)
        if not balance:
            return model
        held_out = model.scores(moments.means)[y] - drops
        return replace(model, offsets=offsets + calibrate_offsets(held_out, self.training)[1])

    @cached_property
    def _basis(self) -> Floats:
        basis = self.spectrum.expand(np.eye(len(self.spectrum.s)))
        basis *= self.inverse_scales
        return basis

    @cached_property
    def _left_out_weights(self) -> Floats:
        """The weight left out with each sample; 0 where that would empty its class."""
        left_out_weights = compute_left_out_weights(self.training)
        return np.where(
            left_out_weights < (1 - 1e-9) * self.moments.sizes[self.training.y], left_out_weights, 0
        )

    @cached_property
    def _shifts_outside(self) -> Floats:
        return self.shifts - self.spectrum.expand(self.means)

    def _compute_outside_precision(self, alpha: float, gamma: float) -> float:
        """Compute the inverse variance of any direction outside the span."""
        if self.fills_space:
            return 0.0
        if alpha == 1 or gamma == 1:
            raise _build_singular_error(alpha, gamma)
        return 1 / ((1 - alpha) * (1 - gamma))

    def _compute_leave_one_out_drops(
        self, residuals: Floats, means: Floats, covariance_weights: Floats
    ) -> Floats:
        """Compute the scores of each sample's class mean minus its leave-one-out scores.

        The covariance is a diagonal plus Σ covariance_weights_i w_i r_i r_iᵀ, and has whitened
        `residuals` and `means`. Leaving out a sample is a rank-one downdate, so the held-out
        distances have a closed form.
        """
        y, left_out_weights = self.training.y, self._left_out_weights
        rows, sizes = np.arange(len(y)), self.moments.sizes[y]
        squared_norms = np.einsum("ij,ij->i", residuals, residuals)
        projections = residuals @ means.T
        overlaps = (squared_norms + projections[rows, y])[
            :, None
        ] - projections  # of r_i with x_i - m_k
        downdate = covariance_weights * left_out_weights * sizes / (sizes - left_out_weights)
        slack = np.maximum(1 - downdate * squared_norms, 1e-12)
        growth = overlaps**2 * (downdate / slack)[:, None]
        # To its own class: the distance that a new sample would have from the mean of all of it.
        growth[rows, y] = squared_norms * (
            (sizes + left_out_weights) / (sizes - left_out_weights) / slack - 1
        )
        return (
            overlaps
            + (self.moments.compute_variance_inflation() * growth - squared_norms[:, None]) / 2
        )


def _build_singular_error(alpha: float, gamma: float) -> InputError:
    """Build the error for a covariance that is singular at `alpha` and `gamma`."""
    return InputError(
        f"at alpha {alpha:g} and gamma {gamma:g} the covariance has no inverse, as with more genes "
        "than samples; give values below 1"
    )
