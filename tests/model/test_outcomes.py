"""Saved regression and survival models, directly and after adaptation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from transfer_support import GENES, LEVELS, LOADINGS, get_remark, measure_on_platform

from hdlss import analyze, load_model
from hdlss.errors import InputError
from hdlss.model.outputs.regression import RegressionOutput
from hdlss.tasks.contract import Targets

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROLES = {"regression": ["response"], "survival": ["time", "event"]}


def simulate_cohort(size, seed, level=0.0):
    """Return log2 values and a sheet. The log hazard is `risk`, and `level` shifts the outcomes."""
    rng = np.random.default_rng(seed)
    risk, ids = rng.normal(size=size), [f"s{seed}_{i:03}" for i in range(size)]
    noise = rng.normal(size=(size, 3)) @ LOADINGS + rng.normal(0, 0.6, (size, len(GENES)))
    X = pd.DataFrame(LEVELS + np.outer(risk, np.arange(len(GENES)) < 30) + noise, ids, GENES)
    time, censoring = rng.exponential(20 * np.exp(-risk - level)), rng.exponential(60, size)
    columns = {
        "risk": risk + level,
        "response": 50 + 8 * (risk + level) + rng.normal(0, 3, size),
        "time": np.minimum(time, censoring),
        "event": (time <= censoring).astype(int),
    }
    return X, pd.DataFrame(columns, ids)


def select_outcomes(sheet, task):
    return {role: sheet[role] for role in ROLES[task]}


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    X, sheet = simulate_cohort(120, seed=0)
    paths = {task: tmp_path_factory.mktemp(task) / "model.npz" for task in ROLES}
    for task, path in paths.items():
        analyze(X, **select_outcomes(sheet, task), repeats=1, cores=1).model.save(path)
    return paths


def compute_coverage(table, response):
    table = table.dropna(subset="predicted")
    return response[table.index].between(table.low_predicted, table.high_predicted).mean()


def test_regression_predicts_values_with_covering_intervals(paths):
    model, (X, sheet) = load_model(paths["regression"]), simulate_cohort(500, seed=1)
    table = model.classify(X).to_frame()
    assert_allclose(model.predict(X), table.predicted)
    assert (table.status == "ok").mean() >= 0.97
    assert (table.predicted - sheet.response).std() < 4.5  # 3 is noise, and 8.5 is no model
    assert 0.9 <= compute_coverage(table, sheet.response) < 0.995


@pytest.mark.parametrize("size", [10, 25, 100])
@pytest.mark.parametrize("distribution", ["standard_normal", "standard_exponential"])
def test_prediction_interval_covers_for_few_samples_and_skewed_errors(size, distribution):
    draw_errors, coverages = getattr(np.random.default_rng(0), distribution), []
    samples = np.arange(size)
    for _ in range(200):
        y = draw_errors(size)
        scores, targets = np.full((size, 1), y.mean()), Targets(y, samples, samples, 0 * samples)
        [low], [high] = RegressionOutput().calibrate(scores, targets).compute_interval(scores[:1])
        new = draw_errors(200)
        coverages.append(np.mean((low <= new) & (new <= high)))
    assert 0.93 <= np.mean(coverages) <= 0.985


def test_survival_probabilities_match_the_simulated_hazard(paths):
    model, (X, sheet) = load_model(paths["survival"]), simulate_cohort(300, seed=1)
    table = model.classify(X, times=[5, 20]).to_frame().dropna()
    assert table.columns.tolist()[:4] == ["risk", "risk_group", "survival_5", "survival_20"]
    assert_allclose(model.predict(X.loc[table.index]), table.risk)
    for time in (5, 20):
        expected = np.exp(-time / 20 * np.exp(sheet.risk[table.index]))
        assert (table[f"survival_{time}"] - expected).abs().mean() < 0.1
    groups = table.groupby("risk_group").risk
    assert groups.max()["low"] < groups.min()["intermediate"] < groups.min()["high"]
    assert groups.size().min() > 0.2 * len(table)


@pytest.mark.parametrize("times", [[1e6], [-1], [], ["soon"], [np.nan]])
def test_times_outside_the_follow_up_raise_input_error(paths, times):
    with pytest.raises(InputError, match="times is"):
        load_model(paths["survival"]).classify(simulate_cohort(2, seed=1)[0], times=times)


def test_options_of_another_task_are_refused(paths, predict, tmp_path):
    X, sheet = simulate_cohort(6, seed=1)
    sheet.to_csv(sheet_file := tmp_path / "sheet.csv", index_label="sample")
    for task, options, message in [
        ("regression", ["--times", "5"], "--times does not apply"),
        ("survival", ["--prevalence", "0.1"], "--prevalence does not apply"),
        ("survival", ["--samples", sheet_file, "--response", "response"], "--time and --event"),
        ("survival", ["--samples", sheet_file, "--time", "time"], "--event"),
    ]:
        status, table, stderr = predict(paths[task], X, *options)
        assert (status, table) == (2, None) and message in stderr


@pytest.mark.parametrize("task", ROLES)
@pytest.mark.parametrize("adapt", [None, "sample", "cohort"])
def test_noise_gets_no_call(paths, task, adapt):
    X = simulate_cohort(40, seed=1)[0]
    X.iloc[:10] = np.random.default_rng(0).permuted(X.iloc[:10], axis=1)
    prediction = load_model(paths[task]).classify(X, adapt=adapt)
    assert np.isnan(prediction.predicted[:10]).all() and prediction.called[10:].mean() >= 0.9


@pytest.mark.parametrize("task", ROLES)
@pytest.mark.parametrize("adapt", ["sample", "cohort"])
def test_adaptation_only_ranks(paths, task, adapt):
    X, sheet = simulate_cohort(80, seed=1)
    prediction = load_model(paths[task]).classify(measure_on_platform(X, "counts"), adapt=adapt)
    assert pd.Series(prediction.predicted, X.index).corr(sheet.risk) > 0.85
    expected = {"regression": ["predicted", "scale"], "survival": ["risk"]}[task]
    assert prediction.to_frame().columns.tolist() == [*expected, "status", "distance"]
    assert get_remark(prediction, "ranking_only").warning
    with pytest.raises(InputError, match="probabilities"):
        _ = prediction.probabilities


@pytest.mark.parametrize("route", ["sample", "cohort"])
def test_recalibration_recovers_the_local_level(paths, route):
    (X, sheet), (later, later_sheet) = (simulate_cohort(150, seed, level=1.0) for seed in (1, 2))
    X, later = measure_on_platform(X), measure_on_platform(later)
    tables = {
        task: load_model(path)
        .adapt(X, route=route, **select_outcomes(sheet, task))
        .classify(later, times=[5] if task == "survival" else None)
        .to_frame()
        for task, path in paths.items()
    }
    assert abs((tables["regression"].predicted - later_sheet.response).mean()) < 1.5  # of 8
    assert compute_coverage(tables["regression"], later_sheet.response) >= 0.9
    expected = np.exp(-5 / 20 * np.exp(later_sheet.risk))
    assert (tables["survival"].survival_5 - expected).abs().mean() < 0.1


@pytest.mark.parametrize(("task", "metric"), [("regression", "r2"), ("survival", "c_index")])
def test_command_validates_and_saves_a_recalibrated_model(paths, predict, tmp_path, task, metric):
    X, sheet = simulate_cohort(60, seed=1)
    sheet.loc[X.index[0], ["response", "time"]] = np.nan
    sheet.to_csv(sheet_file := tmp_path / "sheet.csv", index_label="sample")
    options = ["--samples", sheet_file, *(x for role in ROLES[task] for x in (f"--{role}", role))]
    status, table, stderr = predict(paths[task], X, *options)
    assert status == 0 and len(table) == 60 and set(ROLES[task]) <= set(table.columns)
    [value] = (float(line.split()[1]) for line in stderr.splitlines() if f" {metric} " in line)
    assert value > 0.65

    saved, X = tmp_path / "laboratory.npz", measure_on_platform(X)
    status, _, stderr = predict(paths[task], X, *options, "--adapt", "cohort", "--save", saved)
    assert status == 0 and "  r2 " not in stderr and "calibration_slope" not in stderr
    assert load_model(saved).output.is_calibrated
    predict(paths[task], X, "--adapt", "cohort", "--save", saved)
    assert not load_model(saved).output.is_calibrated


def test_possibly_inverted_event_column_is_refused(paths, predict, tmp_path):
    X, sheet = simulate_cohort(30, seed=1)
    sheet["censored"] = 1 - sheet.pop("event")
    sheet.to_csv(sheet_file := tmp_path / "sheet.csv", index_label="sample")
    options = "--samples", sheet_file, "--time", "time", "--event", "censored"
    status, table, stderr = predict(paths["survival"], X, *options)
    assert (status, table) == (2, None) and "'censored'" in stderr
    with pytest.raises(InputError, match="'censored'"):
        load_model(paths["survival"]).adapt(X, time=sheet["time"], event=sheet["censored"])
