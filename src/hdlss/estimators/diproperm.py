"""The direction-projection-permutation test (Wei, Lee, Wichers and Marron 2016)."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hdlss.errors import InputError
from hdlss.estimators._threads import limit_scipy_threads
from hdlss.estimators._validation import validate_groups, validate_training_data
from hdlss.estimators.dwd import DWD
from hdlss.methods.shared.functions import check_positive
from hdlss.solvers import batched_solver
from hdlss.solvers.basis import FeatureBasis, build_linear_basis
from hdlss.solvers.marron import (
    compute_default_radius,
    convert_cost_to_radius,
    convert_radius_to_cost,
)
from hdlss.solvers.permutations import permute_labels
from hdlss.solvers.space import Space
from hdlss.utils.arrays import Floats, Mask


class DiProPerm(NamedTuple):
    p_value: float
    z_score: float
    statistic: float
    null_statistics: Floats
    projections: Floats
    C: float


def diproperm(
    X: ArrayLike,
    y: ArrayLike,
    n_permutations: int = 1000,
    random_state: int | np.random.Generator | None = None,
    *,
    groups: ArrayLike | None = None,
    direction: str = "dwd",
    statistic: str = "mean_difference",
    C: float | None = None,
) -> DiProPerm:
    """Test whether two classes differ: fit a direction, project, and compare with permuted labels.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
        Two classes.
    n_permutations : int, default 1000
    random_state : int, numpy Generator or None, default None
    groups : array-like of shape (n_samples,), optional
        Samples that are not independent, such as a patient's. Groups of one class swap labels
        whole; a group with both classes permutes its own.
    direction : {"dwd", "mean_difference"}, default "dwd"
        "dwd" is that of ``DWD(C=C, balance=False)``, refitted to each labelling.
    statistic : {"mean_difference", "t"}, default "mean_difference"
        Of the projections. "t" is Welch's.
    C : float or None, default None
        None is Marron's rule, from the median distance between all samples: it sees no label.

    Returns
    -------
    p_value : float
        (1 + the permutations whose statistic is at least as large) / (1 + n_permutations).
    z_score : float
        The statistic's distance from the null's mean, in the null's standard deviations.
    statistic, null_statistics : float and ndarray
    projections : ndarray
        The centred samples on the unit direction of the true labels.
    C : float

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import diproperm
    >>> X, y = np.random.default_rng(0).normal(size=(40, 500)), np.repeat([0, 1], 20)
    >>> X[y == 1, :50] += 1
    >>> test = diproperm(X, y, n_permutations=199, random_state=0)
    >>> test.p_value, test.z_score > 5
    (0.005, True)
    """
    if not isinstance(n_permutations, Integral) or n_permutations < 1:
        raise InputError(f"n_permutations is {n_permutations!r}; give a whole number from 1 up")
    if direction not in ("dwd", "mean_difference"):
        raise InputError(f"direction is {direction!r}; give 'dwd' or 'mean_difference'")
    if statistic not in ("mean_difference", "t"):
        raise InputError(f"statistic is {statistic!r}; give 'mean_difference' or 't'")
    training, has_weight = validate_training_data(DWD(), X, y, None)
    if training.n_classes > 2:
        raise InputError(f"y holds {training.n_classes} classes; diproperm compares two")
    units = validate_groups(groups, has_weight)
    samples = np.arange(len(has_weight))
    rng = np.random.default_rng(random_state)
    is_second_class = permute_labels(
        training.y, samples if units is None else units, 0 * samples, int(n_permutations), rng
    ).astype(bool)

    with limit_scipy_threads(training):
        points = _compute_principal_coordinates(training.space)
    if C is None:
        # With each sample in a class of its own, every pair counts.
        radius = compute_default_radius(FeatureBasis(points), samples, training.weights, 1.0)
    else:
        radius = convert_cost_to_radius(check_positive("C", C), 1.0)
    signs = 2.0 * is_second_class - 1
    thetas = (
        batched_solver.solve_directions(points, signs, radius)
        if direction == "dwd"
        else signs @ points
    )
    projections = _divide_safely(thetas @ points.T, np.linalg.norm(thetas, axis=1, keepdims=True))
    statistics = _compute_statistics(projections, is_second_class, statistic)

    observed, null = statistics[0], statistics[1:]
    tolerance = 1e-4 * abs(observed)  # equal labellings may differ by the solver's accuracy
    return DiProPerm(
        p_value=float(np.mean(statistics >= observed - tolerance)),
        z_score=float((observed - null.mean()) / null.std()) if null.std() > tolerance else np.nan,
        statistic=float(observed),
        null_statistics=null,
        projections=projections[0],
        C=convert_radius_to_cost(radius, 1.0),
    )


def _compute_principal_coordinates(space: Space) -> Floats:
    """Project the centred samples of `space` onto their principal axes."""
    basis = build_linear_basis(space)
    if isinstance(basis, FeatureBasis):
        points: Floats = basis.X @ np.linalg.eigh(basis.X.T @ basis.X)[1]
    else:
        variances, axes = np.linalg.eigh(basis.gram)
        points = axes * np.sqrt(np.maximum(variances, 0))
    sums_of_squares = (points**2).sum(axis=0)
    if not sums_of_squares.any():
        raise InputError("all samples are equal, so there is no direction to test")
    return points[:, sums_of_squares > 1e-13 * sums_of_squares.max()]


def _compute_statistics(projections: Floats, is_second_class: Mask, statistic: str) -> Floats:
    """Compute `statistic`, second class minus first, for each row of `projections`."""
    masks = is_second_class, ~is_second_class
    high, low = (projections.mean(axis=1, where=mask) for mask in masks)
    if statistic == "mean_difference":
        return high - low
    variance = sum(
        projections.var(axis=1, where=mask) / np.maximum(mask.sum(axis=1) - 1, 1) for mask in masks
    )
    return _divide_safely(high - low, np.sqrt(variance + 1e-12 * (high - low) ** 2))


def _divide_safely(numerator: Floats, denominator: Floats) -> Floats:
    """Divide `numerator` by `denominator`, treating a zero denominator as 1."""
    return numerator / np.where(denominator > 0, denominator, 1)
