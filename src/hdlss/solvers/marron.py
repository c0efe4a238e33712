"""DWD's C form: min Σ r_i^-q + C Σ ξ_i with r_i = y_i f(x_i) + ξ_i and ‖w‖ <= 1.

It is the least risk subject to ‖h‖ <= radius, where C = (q + 1)^(q + 1) q^-q radius^(q + 1).
"""

from math import exp, log, sqrt

import numpy as np

from hdlss.solvers.basis import Basis
from hdlss.utils.arrays import Floats, Ints

_MAX_SAMPLES = 4000  # above this, distances are computed on a subsample


def convert_radius_to_cost(radius: float, q: float) -> float:
    """Convert the norm bound `radius` to Marron's C for the exponent `q`."""
    with np.errstate(over="ignore", divide="ignore"):
        return float(np.exp(_compute_log_constant(q) + (q + 1) * np.log(radius)))


def convert_cost_to_radius(cost: float, q: float) -> float:
    """Convert Marron's C, `cost`, to the norm bound for the exponent `q`."""
    return exp((log(cost) - _compute_log_constant(q)) / (q + 1))


def compute_default_radius(basis: Basis, y: Ints, weights: Floats, q: float) -> float:
    """Compute the radius at Marron's rule, C = 100 / (median distance between classes)^(q + 1)."""
    return convert_cost_to_radius(100, q) / compute_median_distance(basis, y, weights)


def compute_median_distance(basis: Basis, y: Ints, weights: Floats) -> float:
    """Compute the weighted median distance between samples of different classes `y`.

    If that is zero, return the root mean square distance.
    """
    radii = basis.squared_radii
    rows = np.arange(len(y))
    if len(y) > _MAX_SAMPLES:  # subsample by class and norm, independently of row order
        order = np.lexsort((radii, y))
        quantiles = np.cumsum(weights[order]) / weights.sum()
        levels = np.linspace(0, quantiles[-1], _MAX_SAMPLES)  # both ends, so two classes remain
        rows, weights = order[np.searchsorted(quantiles, levels)], np.ones(len(y))

    is_weighted = weights[rows].min() < weights[rows].max()
    squares, pair_weights = [], []
    for label in np.unique(y[rows])[:-1]:
        class_rows, later_rows = rows[y[rows] == label], rows[y[rows] > label]
        block = basis.compute_gram_block(class_rows, later_rows)
        block *= -2
        block += radii[class_rows, None]
        block += radii[later_rows]
        squares.append(block.ravel())
        if is_weighted:
            pair_weights.append(np.outer(weights[class_rows], weights[later_rows]).ravel())
    pairs = np.concatenate(squares)
    low, high = _find_middle_values(pairs, np.concatenate(pair_weights) if is_weighted else None)
    if low <= 1e-14 * radii.max():
        variance = np.average(radii[rows], weights=weights[rows])
        return sqrt(2 * variance) if variance > 0 else 1.0
    return (sqrt(low) + sqrt(high)) / 2


def _find_middle_values(values: Floats, weights: Floats | None) -> tuple[float, float]:
    """Find the two `values` whose mean is the weighted median."""
    if weights is None:
        half = len(values) // 2
        values.partition(half)
        return values[half] if len(values) % 2 else float(values[:half].max()), values[half]
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    low, high = np.searchsorted(cumulative, cumulative[-1] * np.array([0.5 - 1e-12, 0.5 + 1e-12]))
    return values[order[low]], values[order[high]]


def _compute_log_constant(q: float) -> float:
    """Compute log((q + 1)^(q + 1) / q^q)."""
    return (q + 1) * log(q + 1) - q * log(q)
