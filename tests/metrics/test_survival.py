"""Survival statistics against R's survival package (3.8), and the coverage of their intervals."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from outcome_support import load_outcome_data, load_outcome_reference
from support import REFERENCE

from hdlss.metrics.concordance import compute_concordance, compute_survival_performance
from hdlss.metrics.cox import CoxLikelihood
from hdlss.metrics.survival import (
    build_survival_target,
    compute_brier_score,
    compute_censoring_weights,
    compute_log_rank,
    estimate_median_follow_up,
    fit_baseline_hazard,
    fit_kaplan_meier,
)

X, Y, _ = load_outcome_data()
SHEET = pd.read_csv(REFERENCE / "outcomes/samples.csv")
RISK, STRATA = SHEET["risk"].to_numpy(), SHEET["stratum"].to_numpy()


def simulate_survival(rng, size, effect):
    risk = rng.normal(size=size)
    time, censoring = rng.exponential(np.exp(-effect * risk)), rng.exponential(1.5, size)
    return risk, build_survival_target(np.minimum(time, censoring), time <= censoring)


@pytest.mark.parametrize("name", ["harrell", "uno"])
def test_concordance_matches_r(name, monkeypatch):
    monkeypatch.setattr("hdlss.metrics.concordance.PAIR_BLOCK_SIZE", 300)
    expected = load_outcome_reference("concordance")[name]
    weights = compute_censoring_weights(Y) ** 2 if name == "uno" else None
    value, influences = compute_concordance(RISK, Y, weights)
    assert value == pytest.approx(expected["concordance"], abs=1e-9)
    assert np.linalg.norm(influences) == pytest.approx(expected["standard_error"], abs=1e-9)


@pytest.mark.parametrize("group", [None, "a", "b", "c"])
def test_kaplan_meier_matches_r(group):
    reference = load_outcome_reference("kaplan_meier")
    expected = reference["by_group"][group] if group else reference["all"]
    curve = fit_kaplan_meier(Y[SHEET["group"] == group] if group else Y)
    for name in ("time", "at_risk", "events", "survival", "median"):
        assert_allclose(getattr(curve, name), expected[name], atol=1e-9)
    assert_allclose(curve.low, np.array(expected["lower_log_log"], float), atol=1e-9)
    assert_allclose(curve.high, np.array(expected["upper_log_log"], float), atol=1e-9)


def test_median_follow_up_matches_r():
    expected = load_outcome_reference("kaplan_meier")["median_follow_up_reverse_km"]
    assert estimate_median_follow_up(Y) == expected


def test_log_rank_matches_r():
    expected = load_outcome_reference("log_rank")["three_groups"]
    actual = compute_log_rank(Y, pd.factorize(SHEET["group"])[0])
    assert_allclose(actual, [expected["chisq"], expected["p_value"]], atol=1e-9)
    assert compute_log_rank(Y, np.zeros(len(Y), int)) == (0, 1)


def test_baseline_hazard_matches_r():
    expected = load_outcome_reference("baseline_survival")["efron_coefficients"]
    times, hazards = fit_baseline_hazard(X[:, :3] @ expected["coefficients"], Y)
    assert_allclose([times, hazards], [expected["time"], expected["cumulative_hazard_at_zero"]])


@pytest.mark.parametrize(
    ("name", "strata"), [("efron", None), ("efron_stratified_by_stratum", STRATA)]
)
def test_cox_fit_matches_r(name, strata):
    expected, likelihood = load_outcome_reference("coxph")[name], CoxLikelihood(Y, strata=strata)
    coef, covariance = likelihood.fit(X[:, :3])
    assert_allclose(coef, expected["coefficients"], atol=1e-8)
    assert_allclose(covariance, expected["covariance"], atol=1e-7)
    assert_allclose(-likelihood.compute_loss(X[:, :3] @ coef), expected["loglik"])
    residuals = likelihood.compute_residuals(X[:, :3] @ coef)
    assert_allclose(residuals, expected["martingale_residuals"], atol=1e-7)


@pytest.mark.parametrize(
    ("strata", "expected"), [(None, 0.000282878222), (STRATA, 0.0809343550869)]
)
def test_proportional_hazards_statistic_matches_cox_zph(strata, expected):
    statistic = CoxLikelihood(Y, strata=strata).test_proportional_hazards(RISK, fit_kaplan_meier(Y))
    assert statistic == pytest.approx(expected, abs=1e-7)


def test_brier_score_is_unbiased_under_censoring():
    risk, y = simulate_survival(np.random.default_rng(0), 20_000, 1)
    survival = np.exp(-np.exp(risk))
    expected = np.mean(survival * (1 - survival))
    assert compute_brier_score(survival, y, 1) == pytest.approx(expected, abs=0.005)


def test_repeated_rows_do_not_narrow_intervals():
    once, thrice = (
        compute_survival_performance(RISK[rows], Y[rows], rows, np.arange(len(rows)) // 40)
        for rows in (np.arange(40), np.tile(np.arange(40), 3))
    )
    assert_allclose(list(thrice.intervals.values()), list(once.intervals.values()))


def test_concordance_averages_splits_with_comparable_pairs():
    y = build_survival_target([1, 2, 1, 2, 3, 1, 2], [1, 1, 1, 1, 1, 0, 0])
    risk, split = np.array([9.0, 8, 1, 2, 3, 0, 0]), np.array([0, 0, 1, 1, 1, 2, 2])
    assert compute_survival_performance(risk, y, np.arange(7), split).c_index.value == 0.5
    assert np.isnan(compute_survival_performance(risk[5:], y[5:], np.arange(2)).c_index).all()


def test_perfect_concordance_keeps_uncertainty():
    y = build_survival_target(np.arange(10), np.ones(10))
    value, low, high = compute_survival_performance(-y["time"], y, np.arange(10)).c_index
    assert value == high == 1 and 0.6 < low < 0.9


@pytest.mark.parametrize(("size", "effect"), [(30, 0), (30, 2), (100, 0.7)])
def test_concordance_interval_covers(size, effect):
    rng = np.random.default_rng(size)
    truth = compute_concordance(*simulate_survival(rng, 4_000, effect))[0]
    samples = (simulate_survival(rng, size, effect) for _ in range(200))
    intervals = [compute_survival_performance(*s, np.arange(size)).c_index for s in samples]
    assert np.mean([low <= truth <= high for _, low, high in intervals]) >= 0.9
