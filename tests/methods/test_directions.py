"""Mean difference and maximal data piling against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer
from sklearn.neighbors import NearestCentroid
from support import reference_data

from hdlss import MaximalDataPiling, MeanDifference
from hdlss.methods.contract import Training
from hdlss.methods.shared.balance import calibrate_offsets


def compute_midpoint_decisions(X, y, direction):
    """Decision values along `direction`, with the class means at -1 and +1."""
    projected = (X - X.mean(axis=0)) @ direction
    low, high = projected[y == 0].mean(), projected[y == 1].mean()
    return (2 * projected - low - high) / (high - low)


def compute_standardised_decisions(model, X, y):
    decisions = model.fit(X, y).decision_function(X)
    return decisions / decisions[y == 1].mean()


@pytest.mark.parametrize("name", ["two", "four"])
def test_mean_difference_is_the_nearest_centroid(name):
    X, y, _ = reference_data(name)
    new = np.random.default_rng(0).normal(size=(500, X.shape[1]))
    assert_array_equal(
        MeanDifference().fit(X, y).predict(new), NearestCentroid().fit(X, y).predict(new)
    )


def test_balanced_mean_difference_subtracts_the_noise_of_each_mean():
    X, y, _ = reference_data("two")
    distances = [
        ((X - part.mean(axis=0)) ** 2).sum(axis=1) - part.var(axis=0, ddof=1).sum() / len(part)
        for part in (X[y < 0], X[y > 0])
    ]
    decisions = MeanDifference(balance=True).fit(X, y).decision_function(X)
    assert_allclose(decisions, (distances[0] - distances[1]) / 2)


@pytest.mark.parametrize("p", [1, 5, 28, 29, 30, 100])
def test_mdp_is_the_pseudo_inverse_times_the_mean_difference(p):
    X, y = np.random.default_rng(p).normal(size=(30, p)), np.repeat([0, 1], [12, 18])
    X = np.hstack([X, X[:, :2], np.ones((30, 1))])
    difference = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
    direction = np.linalg.pinv(np.cov(X.T), rtol=1e-12) @ difference
    model = MaximalDataPiling()
    assert_allclose(
        compute_standardised_decisions(model, X, y),
        compute_midpoint_decisions(X, y, direction),
        atol=1e-8,
    )
    coef = model.coef_[0]
    assert_allclose(coef / np.linalg.norm(coef), direction / np.linalg.norm(direction), atol=1e-8)


def test_mdp_piles_each_of_four_classes_on_a_point():
    X, y, _ = reference_data("four")
    scores = MaximalDataPiling().fit(X, y).decision_function(X)
    assert_allclose(scores - scores.min(axis=1, keepdims=True), np.eye(4)[y], atol=1e-10)


@pytest.mark.parametrize("spread", [0, 6])
def test_mdp_ignores_units_where_the_covariance_has_an_inverse(spread):
    X, y = load_breast_cancer(return_X_y=True)
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    expected = compute_midpoint_decisions(standard, y, np.linalg.lstsq(standard, y - y.mean())[0])
    rescaled = X * np.logspace(-spread, spread, 30)
    assert_allclose(
        compute_standardised_decisions(MaximalDataPiling(), rescaled, y), expected, atol=1e-8
    )


@pytest.mark.parametrize("half", [26, 50, 200])
@pytest.mark.parametrize("largest", [1, 1e6])
def test_mdp_stays_exact_on_wide_badly_scaled_data(half, largest):
    y = np.repeat([0, 1], 25)
    X = 50 + np.random.default_rng(0).normal(size=(50, half)) * (1 + 6 * y[:, None])
    X = np.hstack([X, X**2])
    X[:, 0] *= largest
    assert_allclose(MaximalDataPiling().fit(X, y).decision_function(X), 2 * y - 1, atol=1e-7)


@pytest.mark.parametrize("p", [4, 23, 60])
def test_balanced_mdp_threshold_matches_leave_one_out_refits(p):
    X, y = np.random.default_rng(0).normal(size=(24, p)), np.repeat([0, 1], [6, 18])
    X[:, 0] += 2 * y

    def fit_least_squares(rows):
        mean, level = X[rows].mean(axis=0), y[rows].mean()
        return level + (X - mean) @ np.linalg.lstsq(X[rows] - mean, y[rows] - level, 1e-10)[0]

    held_out = np.array([fit_least_squares(np.arange(24) != i)[i] for i in range(24)])
    _, offsets = calibrate_offsets(
        np.column_stack([0 * held_out, held_out]), Training.from_arrays(X, y)
    )
    expected = fit_least_squares(np.arange(24)) + np.diff(offsets)
    decisions = MaximalDataPiling(balance=True).fit(X, y).decision_function(X)
    assert_allclose(decisions / decisions.std(), expected / expected.std(), atol=1e-9)
