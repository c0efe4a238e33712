"""The numerical parts of adaptation, each against a plain reference."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

from hdlss.adaptation.common_scale import compute_log_levels, compute_ranks, normalize_to_reference
from hdlss.adaptation.mixture import MixturePrior, estimate_mixture
from hdlss.adaptation.moments import PRIOR_SAMPLES, compute_fold_moments, compute_leading_factors
from hdlss.adaptation.signature import Signature


def test_ranks_match_scipy_with_ties_and_nan():
    rng = np.random.default_rng(0)
    counts = rng.poisson(2, (6, 50)).astype(float)
    counts[rng.random(counts.shape) < 0.2], counts[0] = np.nan, np.nan
    measured = np.isfinite(counts[1:]).sum(axis=1, keepdims=True)
    expected = (rankdata(counts[1:], axis=1, nan_policy="omit") - 0.5) / measured
    assert np.isnan(compute_ranks(counts)[0]).all()
    np.testing.assert_allclose(compute_ranks(counts)[1:], expected, atol=1e-6)
    np.testing.assert_allclose(
        compute_ranks(30 - np.log2(1 + counts), "ct")[1:], expected, atol=1e-6
    )


def test_relative_levels_are_invariant_to_scale_and_amount():
    rng = np.random.default_rng(1)
    logs, amounts = rng.uniform(5, 11, (5, 9)), rng.normal(0, 3, (5, 1))
    reference, expected = np.array([7, 8]), np.array([9.0, 11.0])
    expected_levels = logs - logs[:, 7:].mean(axis=1, keepdims=True) + 10
    for scale, values in {"counts": 2 ** (logs + amounts), "ct": 35 - logs - amounts}.items():
        np.testing.assert_allclose(
            normalize_to_reference(compute_log_levels(values, scale), reference, expected),
            expected_levels,
        )
    assert compute_log_levels(np.array([[0.0, 1, 512, 1024]]), "counts").tolist() == [[2, 2, 9, 10]]


def test_fold_moments_match_pandas():
    rng = np.random.default_rng(2)
    values, y, folds = rng.normal(1e3, 1, (36, 300)), np.arange(36) % 3, np.arange(36) // 9
    values[rng.random(values.shape) < 0.05] = np.nan
    for fold, moments in enumerate(compute_fold_moments(values, y, folds)):
        classes = pd.DataFrame(values[folds != fold]).groupby(y[folds != fold])
        degrees_of_freedom = (classes.count() - 1).sum()
        squares = (classes.var() * (classes.count() - 1)).sum()
        prior = PRIOR_SAMPLES * (squares / degrees_of_freedom).median()
        np.testing.assert_allclose(moments.means, classes.mean(), atol=1e-3)
        expected = (squares + prior) / (degrees_of_freedom + PRIOR_SAMPLES)
        np.testing.assert_allclose(moments.variances, expected, rtol=1e-4)
    assert fold == 4


def test_leading_factors_match_svd_and_are_limited_in_number():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(60, 3)) * [5, 3, 2] @ rng.normal(size=(3, 400))
    x += rng.normal(size=x.shape)
    overlap = compute_leading_factors(x, 3).T @ np.linalg.svd(x)[0][:, :3]
    np.testing.assert_allclose(abs(overlap), np.eye(3), atol=1e-4)
    assert compute_leading_factors(x[:9], 10).shape == (9, 2)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_signature_is_linear_discriminant_analysis(n_classes):
    rng = np.random.default_rng(4)
    means, factors = rng.random((n_classes, 40)), rng.normal(size=(3, 40))
    signature = Signature.from_moments(means, rng.uniform(0.5, 2, 40), factors, ranked=True)
    covariance = np.diag(signature.variances) + signature.nuisance.T @ signature.nuisance
    directions = np.linalg.solve(covariance, signature.differences.T).T
    products = directions @ signature.differences.T
    np.testing.assert_allclose(products @ signature.weights, directions, atol=1e-9)
    corners = np.eye(n_classes) - 1 / n_classes
    np.testing.assert_allclose(signature.differences @ signature.weights.T, corners, atol=1e-9)


def fit_simulated_mixture(shares, rng, n=120, separation=3.0):
    k = len(shares)
    vertices = np.linalg.eigh(np.eye(k) - 1 / k)[1][:, 1:] * np.sqrt(k)
    y, origin = np.repeat(range(k), np.round(n * np.array(shares)).astype(int)), np.full(k - 1, 0.8)
    scores = origin + separation * vertices[y] + rng.normal(size=(len(y), k - 1))
    expected = MixturePrior(vertices, np.ones(k), 2.5, 1.0, np.zeros(k - 1), 1.5)
    return estimate_mixture(scores, expected), origin


@pytest.mark.parametrize(
    "shares", [(0.5, 0.5), (0.9, 0.1), (0.2, 0.8), (0.7, 0.2, 0.1), (0.5, 0, 0.1, 0.4, 0)]
)
def test_mixture_recovers_shares_and_origin(shares):
    for seed in range(3):
        mixture, origin = fit_simulated_mixture(shares, np.random.default_rng(seed))
        np.testing.assert_allclose(mixture.shares, shares, atol=0.05)
        assert abs(mixture.origin - origin).max() < 1  # the classes lie 6 or more apart
        assert mixture.one_class < 0.1


@pytest.mark.parametrize("shares", [(1, 0), (0, 0, 1)])
def test_mixture_detects_single_class(shares):
    mixture, _ = fit_simulated_mixture(shares, np.random.default_rng(0))
    assert mixture.one_class > 0.7
    assert mixture.shares.argmax() == np.argmax(shares)
