"""Maximal data piling (Ahn and Marron 2010).

The direction is the pseudo-inverse of the total covariance times the mean difference, which is
the minimum-norm least-squares fit of the class indicators. A sample joins the class whose mean
fitted indicators are nearest its own: for two classes, the threshold is midway between the
projected means.
"""

from collections.abc import Sequence

import numpy as np

from hdlss.methods.contract import Linear, Training
from hdlss.methods.shared.balance import (
    calibrate_offsets,
    compute_class_means,
    compute_left_out_weights,
)
from hdlss.solvers.spectrum import Spectrum, centre_columns, estimate_rounding_noise
from hdlss.utils.arrays import Floats

PARAMETER = None
INNER_PRODUCTS = True


def fit(training: Training, values: Sequence[None], *, balance: bool = False) -> list[Linear]:
    """Fit the rule; with `balance`, calibrate its offsets on exact leave-one-out scores."""
    weights = training.weights
    root = np.sqrt(weights)[:, None]
    mean, centred = centre_columns(training.X.astype(float, copy=False), weights)
    centred *= root
    spectrum, scales = _decompose_scaled(centred, mean, weights)

    _, indicators = centre_columns(np.eye(training.n_classes)[training.y], weights)
    loadings = spectrum.U.T @ (root * indicators)
    fitted = spectrum.U @ loadings / root
    class_fits = compute_class_means(fitted, training)
    coef = spectrum.expand(class_fits @ loadings.T / spectrum.s) * scales
    if balance:
        held_out = indicators - _compute_leave_one_out_residuals(
            training, spectrum, scales, loadings, indicators - fitted
        )
        _, offsets = calibrate_offsets(held_out @ class_fits.T, training)
    else:
        offsets = -(class_fits**2).sum(axis=1) / 2
    return [Linear.from_class_rows(coef, offsets - coef @ mean)] * len(values)


def _decompose_scaled(centred: Floats, mean: Floats, weights: Floats) -> tuple[Spectrum, Floats]:
    """Return the spectrum of ``centred * scales``, and those scales.

    If the covariance is invertible, the rule is scale-invariant, so the columns are normalised for
    precision.
    """
    varying = centred.any(axis=0)
    if varying.sum() < len(centred):
        norms = np.linalg.norm(centred, axis=0)
        scales = np.divide(1, norms, out=np.zeros_like(norms), where=varying)
        spectrum = Spectrum.from_matrix(
            centred * scales, estimate_rounding_noise(mean * scales, weights)
        )
        if len(spectrum.s) == varying.sum():
            return spectrum, scales
    return Spectrum.from_matrix(
        centred, estimate_rounding_noise(mean * varying, weights)
    ), varying.astype(float)


def _compute_leave_one_out_residuals(
    training: Training, spectrum: Spectrum, scales: Floats, loadings: Floats, residuals: Floats
) -> Floats:
    """Convert the in-sample `residuals` to exact leave-one-out residuals."""
    weights, left_out_weights = training.weights, compute_left_out_weights(training)
    whitened = spectrum.U / np.sqrt(weights)[:, None]
    slack = 1 - left_out_weights * ((whitened**2).sum(axis=1) + 1 / weights.sum())  # 1 - leverage
    is_interpolated = slack < 1e-7
    residuals = residuals / np.where(is_interpolated, 1, slack)[:, None]
    # Left out, a sample that is fitted exactly takes whichever value shortens the direction most.
    influence, directions = whitened[is_interpolated] / spectrum.s, loadings.T / spectrum.s
    if len(spectrum.s) == np.count_nonzero(scales):  # lengths count in the features' own units
        influence, directions = (
            spectrum.expand(influence) * scales,
            spectrum.expand(directions) * scales,
        )
    residuals[is_interpolated] = (
        influence @ directions.T / (influence**2).sum(axis=1, keepdims=True)
    )
    return residuals
