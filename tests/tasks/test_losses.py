"""Losses, calibration and covariate models of the regression and survival tasks."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from outcome_support import simulate_outcome
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score

from hdlss.tasks import load_task_class
from hdlss.tasks.contract import COVARIATE_PRIOR_SD, Targets
from hdlss.validation.folds import assign_folds


@pytest.fixture(params=["regression", "survival"])
def task(request):
    return load_task_class(request.param)()


def simulate_targets(task, size=2_000):
    X, y = simulate_outcome(task.name, size, 4)
    return X, Targets(y, np.arange(size), np.arange(size), np.zeros(size, int))


def shift_outcome(y, rows):
    shifted = y.copy()
    (shifted["time"] if y.dtype.names else shifted)[rows] += 100
    return shifted


def test_calibration_recovers_slope_and_never_reverses(task):
    X, targets = simulate_targets(task)
    scores = X[:, :3].sum(axis=1, keepdims=True)
    slope, intercept = task.fit_calibration(scores / 2, targets)
    assert slope == pytest.approx(2, rel=0.1)
    assert task.compute_loss(slope * scores / 2 + intercept, targets) < task.compute_loss(
        scores / 2, targets
    )
    assert 0 < task.fit_calibration(-scores, targets)[0] < 0.01
    assert np.isfinite(task.fit_calibration(0 * scores, targets)[0])


def test_repeats_do_not_change_calibration(task):
    X, targets = simulate_targets(task, 40)
    rows = np.tile(np.arange(40), 3)
    actual = task.fit_calibration(X[rows, :1], targets.select_rows(rows))
    assert_allclose(np.hstack(actual), np.hstack(task.fit_calibration(X[:, :1], targets)))


def test_cohort_level_affects_neither_loss_nor_aligned_order(task):
    X, targets = simulate_targets(task, 60)
    cohort = np.arange(60) % 2
    before, after = (
        Targets(y, targets.sample, targets.unit, cohort)
        for y in (targets.y, shift_outcome(targets.y, cohort == 1))
    )
    assert task.fit_calibration(X[:, :1], after)[0] == pytest.approx(
        task.fit_calibration(X[:, :1], before)[0]
    )
    assert_allclose(
        task.compute_row_losses(X[:, :1], after), task.compute_row_losses(X[:, :1], before)
    )
    aligned = [task.compute_residuals(task.align_target(t.y, cohort)) for t in (before, after)]
    assert_allclose(*aligned, atol=1e-9)


def test_regression_row_losses_average_half_the_unexplained_variance():
    X, targets = simulate_targets(task := load_task_class("regression")(), 50)
    losses = task.compute_row_losses(5 + X[:, :1], targets)
    assert losses.mean() == pytest.approx((1 - r2_score(targets.y, 5 + X[:, 0])) / 2)


def test_survival_row_losses_sum_to_partial_likelihood():
    X, targets = simulate_targets(task := load_task_class("survival")(), 50)
    targets.y["time"] += np.linspace(0, 0.01, 50)  # without ties, Breslow's equals Efron's
    gains = task.compute_row_losses(X[:, 3:], targets) - task.compute_row_losses(X[:, :1], targets)
    expected = task.compute_loss(X[:, 3:], targets) - task.compute_loss(X[:, :1], targets)
    assert gains.mean() * targets.y["event"].mean() == pytest.approx(expected)


def test_covariate_model_recovers_effects_and_clamps_gene_factor(task):
    X, targets = simulate_targets(task)
    factor, coef, _ = task.fit_covariates(X[:, :1], X[:, 1:], targets)
    assert_allclose([factor, *coef[0]], [1, 1, 1, 0], atol=0.12)
    assert task.fit_covariates(-X[:, :1], X[:, 1:], targets)[0] == 0


def test_regression_covariates_match_ridge():
    X, targets = simulate_targets(task := load_task_class("regression")(), 30)
    _, coef, intercept = task.fit_covariates(0 * X[:, :1], X, targets)
    expected = Ridge(COVARIATE_PRIOR_SD**-2).fit(X, targets.y)
    assert_allclose([*coef[0], *intercept], [*expected.coef_, expected.intercept_])


def test_folds_balance_strata(task):
    y = simulate_targets(task, 83)[1].y
    folds = assign_folds(y, np.arange(83), task, 5, np.random.default_rng(0))
    counts = pd.crosstab(folds, task.get_strata(y))
    assert counts.shape[0] == 5 and counts.shape[1] >= 3
    assert (counts.max() - counts.min()).max() <= 1
