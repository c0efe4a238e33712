"""Ridge regression at any number of penalties, from one decomposition."""

from dataclasses import dataclass

import numpy as np

from hdlss.solvers.spectrum import Spectrum, centre_columns, estimate_rounding_noise
from hdlss.utils.arrays import Floats


@dataclass(frozen=True)
class RidgePath:
    """A fit for each of `lams`: a row of `coef`, an intercept and its degrees of freedom."""

    lams: Floats
    coef: Floats
    intercept: Floats
    degrees_of_freedom: Floats


def solve_path(X: Floats, y: Floats, lams: Floats, weights: Floats | None = None) -> RidgePath:
    """Minimise Σ w_i (y_i - b - x_i·β)² + λ‖β‖². At λ = 0, the minimum-norm solution."""
    weights = np.ones(len(y)) if weights is None else weights
    root = np.sqrt(weights)
    mean, centred = centre_columns(X, weights)
    centred *= root[:, None]
    response_mean, response = centre_columns(y, weights)
    spectrum = Spectrum.from_matrix(
        centred, estimate_rounding_noise(mean * centred.any(axis=0), weights)
    )
    filters = spectrum.s / (spectrum.s**2 + lams[:, None])
    coef = spectrum.expand(filters * ((root * response) @ spectrum.U))
    return RidgePath(lams, coef, response_mean - coef @ mean, filters @ spectrum.s)
