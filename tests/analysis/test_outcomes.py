"""Whole analyses of a continuous response and of survival."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from outcome_support import simulate_outcome
from sklearn.linear_model import LassoCV
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hdlss import analyze, load_model
from hdlss.analysis.out_of_fold import compute_nested_predictions
from hdlss.cli import main
from hdlss.errors import InputError
from hdlss.validation.scores import cross_validate

SIGNAL_GENES = ["g000", "g001", "g002"]
GOOD_VALUE = {"regression": 0.45, "survival": 0.7}  # the true models have about 0.75 and 0.83


@pytest.fixture(scope="module", params=["regression", "survival"])
def task(request):
    return request.param


def simulate_study(task, sample_count=100, gene_count=150, seed=0):
    """Return log expression values, and a sheet whose columns are named after their roles."""
    X, y = simulate_outcome(task, sample_count, gene_count, seed)
    X[:, -10:] *= 0.1  # housekeeping genes, by which a panel is normalised
    ids = pd.Index([f"s{seed}-{i:03}" for i in range(sample_count)], name="sample")
    genes = [f"g{j:03}" for j in range(gene_count)]
    sheet = pd.DataFrame(y if task == "survival" else {"response": y}, ids)
    return pd.DataFrame(X + np.linspace(6, 14, gene_count), ids, genes), sheet


def run_analysis(X, sheet, **options):
    return analyze(X, **sheet, **{"repeats": 1, "permutations": 19, "cores": 1} | options)


def get_primary(result, method="best"):
    return result.summary.set_index("method").loc[method, result.state.cohort.task.primary_metric]


def get_scores(result):
    return result.predictions.filter(["risk", "predicted"]).iloc[:, 0]


def compute_harrell_c(table, column):
    pairs = table.merge(table, how="cross").query(
        "event_x == 1 and (time_x < time_y or (time_x == time_y and event_y == 0))"
    )
    return (1 + np.sign(pairs[f"{column}_x"] - pairs[f"{column}_y"])).mean() / 2


@pytest.fixture(scope="module")
def result(task):
    return run_analysis(*simulate_study(task), repeats=2)


def test_analysis_finds_signal_and_its_genes(result, task):
    assert get_primary(result) > GOOD_VALUE[task]
    assert result.verdict.signal
    top = result.genes.head(3)
    assert sorted(top["gene"]) == SIGNAL_GENES and set(top["direction"]) == {"up"}


def test_summary_matches_prediction_table(result, task):
    table, repeats = result.predictions, ["repeat1", "repeat2"]
    if task == "regression":
        values = [r2_score(table["response"], table[f"{r}_predicted"]) for r in repeats]
    else:
        folds = [(part, r) for r in repeats for _, part in table.groupby(f"{r}_fold")]
        values = [compute_harrell_c(part, f"{r}_risk") for part, r in folds]
    assert get_primary(result) == pytest.approx(np.mean(values))


def test_diagnostic_tables_are_calibrated(result, task):
    values = result.table("diagnostics").set_index("statistic")["value"]
    if task == "regression":
        assert values["interval_coverage"] >= 0.9
        assert values["null_rmse"] == pytest.approx(values["sd"], rel=0.03)
        return
    groups, ratios = result.table("risk_groups"), result.table("hazard_ratios").set_index("term")
    assert groups["events"].sum() == values["events"] == result.predictions["event"].sum()
    assert groups["observed_survival"].is_monotonic_decreasing
    assert_allclose(groups["predicted_survival"], groups["observed_survival"], atol=0.15)
    assert values["brier_score"] < values["null_brier_score"]
    assert 1 < ratios.hazard_ratio["intermediate_vs_low"] < ratios.hazard_ratio["high_vs_low"]
    assert ratios.hazard_ratio["risk_per_sd"] == pytest.approx(result.summary.hazard_ratio[0])


def test_held_out_sample_does_not_leak(result):
    dataset, plan, pipelines = result.state.cohort, result.state.plan, result.state.pipelines
    values = dataset.values.copy()
    values[0, ::2] += 5
    role = dataset.task.roles[0]
    columns = dataset.columns | {role: ["500", *dataset.columns[role][1:]]}
    scores = cross_validate(replace(dataset, values=values, columns=columns), plan, pipelines)
    before, after = result.state.out_of_fold, compute_nested_predictions(scores, pipelines)
    same_fold = np.isin(before.split, before.split[before.sample == 0])
    peers = same_fold & (before.sample != 0)
    assert_allclose(after.scores[:, peers], before.scores[:, peers], atol=1e-9)
    assert np.abs(after.scores - before.scores)[0, ~same_fold].max() > 1e-3


@pytest.mark.parametrize("options", [{}, {"panel": 3}, {"panel": "auto"}])
def test_saved_model_reproduces_test_set_predictions(task, options, tmp_path):
    X, sheet = simulate_study(task)
    result = run_analysis(X, sheet, split=["test"] * 20 + ["train"] * 80, **options)
    result.model.save(tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")
    prediction = model.classify(X[model.genes][:20])
    assert prediction.called.sum() >= 18
    actual, expected = prediction.predicted.astype(float), get_scores(result)
    assert_allclose(actual[prediction.called], expected[prediction.called], atol=1e-3)
    if options:
        assert sorted(result.panel["gene"]) == model.genes and len(model.genes) <= 20


def test_results_are_invariant_to_units_and_order(task):
    X, sheet = simulate_study(task, 40)
    role = "time" if task == "survival" else "response"
    rescaled = sheet.assign(**{role: sheet[role] * 1e4})
    expected, actual = run_analysis(X, sheet), run_analysis(X[::-1], rescaled)
    assert get_primary(actual) == pytest.approx(get_primary(expected), abs=1e-6)


@pytest.mark.parametrize("explained_count", [0, 3])
def test_genes_add_only_what_covariates_lack(task, explained_count):
    X, sheet = simulate_study(task, 150)
    age = X[SIGNAL_GENES[:explained_count]].sum(axis=1) + 0.1 * X["g100"]
    clinical = pd.DataFrame({"age": age, "stage": np.resize(["I", "II", "III"], 150)})
    result = run_analysis(X, sheet, samples=clinical, covariates="age,stage")
    assert result.state.covariates.genes_add == (explained_count == 0)
    assert get_primary(result) > GOOD_VALUE[task]
    if task == "survival":
        lows = result.table("hazard_ratios").set_index("term")["low_hazard_ratio"]
        assert lows["genes_per_sd"] > 1
        assert (lows["genes_per_sd_adjusted"] > 1) == (explained_count == 0)


def simulate_cohorts(task, count=3):
    """Stack cohorts that differ in their genes' levels and in the level or unit of the outcome."""
    studies = [simulate_study(task, 60, seed=seed) for seed in range(count)]
    for k, (X, sheet) in enumerate(studies):
        X += np.random.default_rng([k, 1]).normal(size=X.shape[1])
        sheet.iloc[:, -1] = (
            sheet.iloc[:, -1] * 30**k if task == "survival" else sheet.iloc[:, -1] + 20 * k
        )
    X, sheet = (pd.concat(parts) for parts in zip(*studies, strict=True))
    return X, sheet.assign(cohorts=np.repeat(list("abc")[:count], 60))


@pytest.mark.parametrize("options", [{}, {"panel": 3}])
def test_cohorts_with_different_baselines_are_predicted(task, options):
    result = run_analysis(*simulate_cohorts(task), **options)
    by_cohort = result.table("cohorts")[result.state.cohort.task.primary_metric]
    assert len(by_cohort) == 3 and by_cohort.min() > GOOD_VALUE[task]
    assert get_primary(result) == pytest.approx(by_cohort.mean(), abs=0.02)
    if options:
        assert sorted(result.panel["gene"][:3]) == SIGNAL_GENES


def test_covariates_work_with_two_cohorts(task):
    X, sheet = simulate_cohorts(task, 2)
    result = run_analysis(X, sheet, samples=pd.DataFrame({"age": X["g100"]}), covariates="age")
    assert result.state.covariates.genes_add


def test_class_options_raise(task):
    with pytest.raises(InputError, match=f"sensitivity applies to a label of classes.*{task}"):
        run_analysis(*simulate_study(task, 30), sensitivity=0.9)


def test_too_few_events_raise():
    X, sheet = simulate_study("survival", 30)
    with pytest.raises(InputError, match=r"events is too small.* 3 independent"):
        run_analysis(X, sheet.assign(event=np.arange(30) < 3))


def test_event_column_named_censored_raises():
    X, sheet = simulate_study("survival", 30)
    sheet = sheet.rename(columns={"event": "censored"})
    with pytest.raises(InputError, match="named 'censored'"):
        analyze(X, samples=sheet, time="time", event="censored")


@pytest.mark.slow
def test_command_matches_analyze(task, tmp_path):
    X, sheet = simulate_study(task, 50)
    X.T.to_csv(tmp_path / "matrix.csv", index_label="gene")
    sheet.to_csv(tmp_path / "sheet.csv")
    files = [str(tmp_path / "matrix.csv"), "--samples", str(tmp_path / "sheet.csv")]
    flags = [part for role in sheet for part in (f"--{role}", role)]
    assert main(["run", *files, *flags, "--cores", "1", "--out", str(tmp_path / "run")]) == 0
    expected = analyze(X, **sheet, cores=1)
    for name in ("summary", "diagnostics"):
        actual = pd.read_csv(tmp_path / "run" / f"{name}.tsv", sep="\t")
        pd.testing.assert_frame_equal(actual, expected.table(name), rtol=1e-4)


@pytest.mark.slow
def test_default_blend_matches_lasso_on_sparse_signal():
    gaps = []
    for seed in range(6):
        X, sheet = simulate_study("regression", 500, 1_000, seed)
        y = sheet["response"]
        predicted = run_analysis(X[:100], sheet[:100]).model.classify(X[100:])
        lasso = make_pipeline(StandardScaler(), LassoCV(alphas=30, eps=0.03)).fit(X[:100], y[:100])
        rows = np.flatnonzero(predicted.called)
        pair = lasso.predict(X[100:]), predicted.predicted
        gaps.append(np.subtract(*(r2_score(y[100:].iloc[rows], values[rows]) for values in pair)))
    print(f"the lasso's R² is higher by {np.mean(gaps):.3f}")
    assert np.mean(gaps) < 0.05
