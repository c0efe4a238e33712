"""The permutation test, confounding, verdict and genes for a response and for survival."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, spearmanr

from hdlss import analyze
from hdlss.analysis.permutation import permute_target, run_permutation_test
from hdlss.analysis.targets.regression import ResponseTarget
from hdlss.analysis.targets.survival import SurvivalTarget
from hdlss.metrics.survival import build_survival_target
from hdlss.tasks.regression import Regression
from hdlss.tasks.survival import Survival

ROWS = np.arange(80)
FAST_SETTINGS = {"methods": ["ridge"], "repeats": 1, "cores": 1, "permutations": 99}
both_tasks = pytest.mark.parametrize("task", ["regression", "survival"])


def simulate_outcome(task, risk, seed=0):
    """Simulate the keyword arguments of an outcome that follows `risk`."""
    rng = np.random.default_rng([seed, 1])
    if task == "regression":
        return {"response": rng.normal(risk, 0.5)}
    time, limit = rng.exponential(np.exp(-2 * risk)), rng.exponential(4, len(risk))
    return {"time": np.minimum(time, limit), "event": (time <= limit).astype(int)}


def simulate_values(factor, seed=0):
    """Simulate log values whose first ten genes rise with `factor`, and next ten fall."""
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.normal(8, 2, 200), size=(len(factor), 200))
    values[:, :20] += np.outer(factor, np.repeat([1, -1], 10))
    return pd.DataFrame(values).rename(columns="g{:03}".format)


def build_target(outcome):
    if "response" in outcome:
        return ResponseTarget(Regression(), outcome["response"])
    return SurvivalTarget(Survival(), build_survival_target(outcome["time"], outcome["event"]))


@both_tasks
def test_signal_is_found_with_its_genes(task):
    risk = np.random.default_rng(2).normal(size=80)
    result = analyze(simulate_values(risk), **simulate_outcome(task, risk), **FAST_SETTINGS)
    figures, metric = json.loads(result.verdict.to_json()), result.state.cohort.task.primary_metric
    assert (figures["finding"], figures["p"], figures["warnings"]) == ("separable", 0.01, [])
    assert figures[metric] == pytest.approx(result.summary[metric][0], abs=1e-6)
    assert "class" not in str(result.verdict) + result.verdict.methods_text
    markers = result.genes.sort_values("gene")[:20]
    assert markers["direction"].tolist() == ["up"] * 10 + ["down"] * 10
    assert (np.sign(markers["weight"]) == np.sign(markers["effect_size"])).all()
    assert (markers["q_value"] < 0.05).all()


@both_tasks
def test_noise_gives_no_evidence(task):
    outcome = simulate_outcome(task, np.zeros(80))
    result = analyze(simulate_values(np.zeros(80)), **outcome, **FAST_SETTINGS)
    assert result.verdict.finding == "no_evidence"
    assert result.verdict.model_warnings


@both_tasks
@pytest.mark.parametrize("name", ["batch", "x"])
def test_common_cause_is_confounded(task, name):
    cause = 1.5 * (ROWS % 2)
    sheet = pd.DataFrame({name: np.array(["p", "q"])[ROWS % 2]})
    outcome = simulate_outcome(task, cause / 2)
    verdict = analyze(simulate_values(cause), samples=sheet, **outcome, **FAST_SETTINGS).verdict
    assert verdict.finding == "confounded"
    assert f"the column '{name}'" in [remark.values.get("name") for remark in verdict.warnings]


@both_tasks
def test_copies_of_outcome_are_not_confounders(task):
    risk = np.random.default_rng(2).normal(size=80)
    outcome = simulate_outcome(task, risk)
    first = next(iter(outcome.values()))
    sheet = pd.DataFrame({"rescaled": 12 * first, "high": first > np.median(first)})
    result = analyze(simulate_values(risk), samples=sheet, **outcome, **FAST_SETTINGS)
    assert [d.status for d in result.state.evidence.differences if d.kind == "column"] == [
        "redundant"
    ] * 2
    assert result.verdict.usable


@both_tasks
def test_recognized_batches_are_held_out(task):
    risk, sheet = np.random.default_rng(2).normal(size=80), pd.DataFrame({"batch": ROWS % 3})
    outcome = simulate_outcome(task, risk)
    result = analyze(simulate_values(risk), samples=sheet, **outcome, **FAST_SETTINGS)
    metric, figures = result.state.cohort.task.primary_metric, result.verdict.figures
    assert figures[f"new_batch_{metric}"] == pytest.approx(figures[metric], abs=0.1)


def test_statistic_is_rank_correlation():
    y = np.random.default_rng(0).normal(size=80)
    values = np.random.default_rng(1).normal(y)[:, None]
    target, rng = build_target({"response": y}), np.random.default_rng(0)
    test = run_permutation_test(values, target, ROWS, 0 * ROWS, 19, rng)
    # Centring on each training set moves the scores slightly.
    assert 2 * test.statistics[0] - 1 == pytest.approx(spearmanr(values, y).statistic, abs=0.03)


def test_permute_target_exchanges_repeated_measurements():
    units, strata = ROWS // 2, ROWS // 40
    codes = permute_target(ROWS, units, strata, 300, np.random.default_rng(0))
    assert (codes[0] == ROWS).all()
    assert (units[codes[:, ::2]] == units[codes[:, 1::2]]).all()
    assert (strata[codes] == strata).all()
    assert set(codes[:, 0]) == set(range(40))


@pytest.mark.slow
@both_tasks
@pytest.mark.parametrize("size", [1, 2])
def test_permutation_test_false_positive_rate(task, size):
    units, run_count, claim_count = np.arange(40) // size, 300, 0
    for seed in range(run_count):
        rng = np.random.default_rng(seed)
        values = rng.normal(2 * rng.normal(size=(40, 30))[units])
        target = build_target(simulate_outcome(task, rng.normal(size=40)[units], seed))
        claim_count += run_permutation_test(values, target, units, 0 * units, 39, rng).p <= 0.05
    assert binom.ppf(0.002, run_count, 0.05) <= claim_count <= binom.ppf(0.998, run_count, 0.05)


@both_tasks
def test_clinical_variable_shares_signal_without_confounding(task):
    grade = ROWS % 3
    sheet, outcome = pd.DataFrame({"tumour_grade": grade}), simulate_outcome(task, grade / 2)
    verdict = analyze(simulate_values(grade), samples=sheet, **outcome, **FAST_SETTINGS).verdict
    assert verdict.signal
    assert [remark.values["status"] for remark in verdict.warnings] == ["shared"]
