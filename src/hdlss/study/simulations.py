"""The simulated two-class problems of the review and of Marron, Todd and Ahn.

Each function draws `n` samples a class in `d` dimensions, as an array of shape (2, n, d) that
holds class -1 and then class +1.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from hdlss.utils.arrays import Floats, Ints

SHIFT = 2.2
SIGNS = np.array([[-1.0], [1.0]])


def _count_outliers(n: int) -> int:
    """Return a fifth of `n`. A random count would change the errors substantially."""
    return round(n / 5)


def _append_squares(half: Floats) -> Floats:
    return np.concatenate([half, half**2], axis=2)


def draw_gaussian(rng: Generator, n: int, d: int) -> Floats:
    """Draw unit Gaussians whose means are ±2.2 in the first coordinate."""
    X = rng.standard_normal((2, n, d))
    X[:, :, 0] += SIGNS * SHIFT
    return X


def draw_many_features(rng: Generator, n: int, d: int) -> Floats:
    """Draw unit Gaussians whose mean difference, of length 4.4, all coordinates share."""
    return rng.standard_normal((2, n, d)) + SIGNS[:, None] * SHIFT / np.sqrt(d)


def draw_outliers(rng: Generator, n: int, d: int) -> Floats:
    """Draw Gaussian classes; a tenth have mean ±100 in the first coordinate, a tenth ±500."""
    X, outlier_count = draw_gaussian(rng, n, d), _count_outliers(n)
    X[:, :outlier_count, 0] += SIGNS * (np.resize([100.0, 500.0], outlier_count) - SHIFT)
    return X


def draw_spheres(rng: Generator, n: int, d: int) -> Floats:
    """Draw d/2 coordinates with mean 50 and SD 7 or 1, and append their squares."""
    return _append_squares(50 + rng.standard_normal((2, n, d // 2)) * [[[7.0]], [[1.0]]])


def draw_marron_outliers(rng: Generator, n: int, d: int) -> Floats:
    """Draw Gaussian classes, of which a fifth have mean ±(100, 500, 0, ...)."""
    X, outlier_count = draw_gaussian(rng, n, d), _count_outliers(n)
    X[:, :outlier_count, 0] += SIGNS * (100 - SHIFT)
    X[:, :outlier_count, 1] += SIGNS * 500
    return X


def draw_marron_wobble(rng: Generator, n: int, d: int) -> Floats:
    """Draw Gaussian classes; a fifth have ±0.1 in the first coordinate and ±100 in another."""
    X, outlier_count = draw_gaussian(rng, n, d), _count_outliers(n)
    X[:, :outlier_count, 0] = SIGNS * 0.1
    X[:, np.arange(outlier_count), rng.integers(1, d, outlier_count)] = SIGNS * 100
    return X


def draw_marron_spheres(rng: Generator, n: int, d: int) -> Floats:
    """Draw nested spheres, whose ratio of radii shrinks with `d`, and append their squares."""
    gap = SHIFT * np.sqrt(2 / d)
    if gap >= 1:
        raise ValueError(f"marron_spheres needs at least 10 dimensions, not {d}")
    half = rng.standard_normal((2, n, d // 2))
    half[1] *= np.sqrt((1 + gap) / (1 - gap))
    return _append_squares(half)


SIMULATIONS: dict[str, Callable[[Generator, int, int], Floats]] = {
    simulation.__name__.removeprefix("draw_"): simulation
    for simulation in (
        draw_gaussian,
        draw_many_features,
        draw_outliers,
        draw_spheres,
        draw_marron_outliers,
        draw_marron_wobble,
        draw_marron_spheres,
    )
}
CLASSES = ["-1", "+1"]


def simulate(name: str, rng: Generator, n: int, d: int) -> tuple[Floats, Ints]:
    """Draw `n` samples per class from simulation `name`; return the matrix and 0/1 labels."""
    return SIMULATIONS[name](rng, n, d).reshape(2 * n, -1), np.repeat([0, 1], n)
