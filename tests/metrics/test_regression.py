"""Regression metrics against scikit-learn and SciPy, and the coverage of their intervals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics

from hdlss.metrics.regression import compute_regression_performance

UNITS = np.arange(50)
PREDICTED = np.random.default_rng(0).normal(size=50)
Y = (PREDICTED + np.random.default_rng(1).normal(size=50)).round(1)


def tabulate_metrics(*arguments, **options):
    return np.array(list(compute_regression_performance(*arguments, **options).intervals.values()))


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-12, 0), (1e3, 1e9)])
def test_metrics_match_references(scale, shift):
    y, predicted = scale * Y + shift, scale * PREDICTED + shift
    expected = [
        metrics.r2_score(y, predicted),
        metrics.root_mean_squared_error(y, predicted),
        metrics.mean_absolute_error(y, predicted),
        stats.pearsonr(y, predicted).statistic,
        stats.spearmanr(y, predicted).statistic,
        stats.linregress(predicted, y).slope,
    ]
    assert_allclose(tabulate_metrics(predicted, y, UNITS)[:, 0], expected)


def test_repeated_rows_do_not_narrow_intervals():
    rows = np.tile(UNITS, 3)
    actual = tabulate_metrics(PREDICTED[rows], Y[rows], rows)
    assert_allclose(actual, tabulate_metrics(PREDICTED, Y, UNITS))


def test_strata_remove_differences_in_level():
    strata = UNITS % 2
    actual = tabulate_metrics(PREDICTED - 3 * strata, Y + 9 * strata, UNITS, strata=strata)
    assert_allclose(actual, tabulate_metrics(PREDICTED, Y, UNITS, strata=strata))


def test_degenerate_input_gives_nan_or_exact_values():
    assert np.isnan(compute_regression_performance(0 * Y, Y, UNITS).correlation).all()
    assert np.isnan(compute_regression_performance(Y[:1], Y[1:2], UNITS[:1]).r2).all()
    assert_allclose(compute_regression_performance(Y, Y, UNITS).r2, 1)


@pytest.mark.parametrize(("size", "r2"), [(20, 0.1), (20, 0.8), (100, 0.4)])
def test_r2_and_correlation_intervals_cover(size, r2):
    rng, covered = np.random.default_rng(size), []
    for _ in range(400):
        predicted = rng.normal(0, np.sqrt(r2), size)
        y = rng.normal(predicted, np.sqrt(1 - r2))
        actual = compute_regression_performance(predicted, y, np.arange(size))
        pairs = (actual.r2, r2), (actual.correlation, np.sqrt(r2))
        covered.append([interval.low <= truth <= interval.high for interval, truth in pairs])
    assert np.mean(covered, axis=0).min() >= 0.9
