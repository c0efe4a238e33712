import json

import numpy as np
import pandas as pd
import pytest
from analysis_support import (
    build_raw_dataset,
    build_test_dataset,
    run_analysis,
    simulate_log_values,
)

from hdlss import analyze, load_model
from hdlss.analysis.verdict.prediction_interval import compute_prediction_interval
from hdlss.metrics.intervals import compute_proportion_interval

Y = np.arange(40) % 2
FAST_SETTINGS = {"methods": ["dwd"], "repeats": 1, "cores": 1}


def get_values(remarks, kind):
    """Return the values of the only remark of `kind`."""
    [remark] = (remark for remark in remarks if remark.kind == kind)
    return remark.values


def simulate_counts(depth):
    """Simulate counts of one tissue at each `depth`, with some weakly expressed genes."""
    rng = np.random.default_rng(0)
    return rng.poisson(np.outer(depth, rng.lognormal(2, 2.5, 500))).astype(float)


def test_clean_signal_is_separable_and_json_matches_summary(tmp_path):
    result = run_analysis(
        build_test_dataset(simulate_log_values(Y, shift=3), Y, batch=np.arange(40) // 14)
    )
    result.save(tmp_path)
    saved, best = json.loads((tmp_path / "verdict.json").read_text()), result.summary.iloc[0]
    assert (saved["finding"], saved["warnings"], result.model.training.doubts) == (
        "separable",
        [],
        [],
    )
    assert saved["high_balanced_error"] == pytest.approx(best["high_balanced_error"], abs=1e-6)
    assert (saved["p"], saved["chance"]) == (0.005, 0.5)
    assert saved["new_batch_error"] == pytest.approx(result.state.batches.held_out.error.value)
    assert get_values(result.verdict.points, "new_batch")["status"] == "holds"


def test_noise_gives_no_evidence_and_model_warning():
    result = run_analysis(build_test_dataset(simulate_log_values(Y, shift=0), Y))
    assert result.verdict.finding == "no_evidence"
    assert "model" in [remark.kind for remark in result.verdict.points]
    assert get_values(result.model.training.doubts, "verdict") == {"finding": "no_evidence"}


def test_verdict_reports_too_few_permutations():
    y = Y[:8]
    verdict = run_analysis(
        build_test_dataset(simulate_log_values(y, shift=9), y, group=np.arange(8) // 2)
    ).verdict
    assert verdict.finding == "no_evidence"
    assert get_values(verdict.points, "test")["min_p"] > 0.05


def test_confounding_propagates_to_all_outputs(tmp_path):
    X = pd.DataFrame(simulate_log_values(Y), [f"s{i}" for i in range(40)])
    sheet = pd.DataFrame({"class": Y, "Lab": np.where(Y, "Oslo", "Lima")}, X.index)
    result = analyze(X, "class", samples=sheet, **FAST_SETTINGS)
    assert result.verdict.finding == "confounded"
    assert "confounded with the column 'Lab'" in result.verdict.headline
    assert "'Lab'" in result.verdict.methods_text
    result.save(tmp_path)
    [warning] = json.loads((tmp_path / "verdict.json").read_text())["warnings"]
    assert (warning["kind"], "'Lab'" in warning["text"]) == ("column", True)
    with pytest.warns(UserWarning, match="confounded with the column 'Lab'"):
        load_model(tmp_path).predict(X[:1])


def test_redundant_column_gives_no_warning():
    data = build_raw_dataset(simulate_log_values(Y, shift=3), Y)
    data.sheet["code"] = [f"C{k}" for k in Y]
    verdict = run_analysis(data).verdict
    assert (verdict.finding, verdict.warnings) == ("separable", [])
    assert get_values(verdict.points, "column") == {
        "name": "the column 'code'",
        "status": "redundant",
    }


def test_class_isolated_in_batch_is_confounded():
    verdict = run_analysis(build_test_dataset(simulate_log_values(Y), Y, batch=Y)).verdict
    assert verdict.headline.startswith("The classes are confounded with the batch")
    y = np.arange(45) % 3
    verdict = run_analysis(build_test_dataset(simulate_log_values(y), y, batch=y == 2)).verdict
    assert verdict.headline == "For 'C', class is confounded with the batch."


def test_batch_effect_correlated_with_class_is_confounded():
    batch = np.arange(96) // 24
    y = (batch % 2) ^ (np.arange(96) % 8 == 0)
    values = simulate_log_values(y, shift=0) + np.random.default_rng(1).normal(size=(4, 120))[batch]
    result = run_analysis(build_test_dataset(values, y, batch=batch))
    assert result.state.best.balanced_error.value < 0.25
    assert result.verdict.finding == "confounded"
    assert get_values(result.verdict.warnings, "batch")["status"] == "explains"


def test_headline_reports_failure_on_new_batch():
    """Each study has a signal of its own."""
    rng, y, study = np.random.default_rng(0), np.arange(90) % 2, np.arange(90) // 30
    values = simulate_log_values(y, shift=0) + (y[:, None] - 0.5) * rng.normal(size=(3, 120))[study]
    result = run_analysis(build_test_dataset(values, y, batch=study))
    assert result.state.best.balanced_error.value < 0.1
    assert result.verdict.finding == "differ"
    for text in (
        result.verdict.headline,
        result.verdict.methods_text,
        result.model.training.doubts[0].text,
    ):
        assert "fails on a new batch" in text


def test_verdict_reports_untested_class():
    y = np.arange(48) % 3
    split = np.where((np.arange(48) < 9) & (y < 2), "test", "train")
    batch = (np.arange(48) > 23) & (y < 2)  # holding out the other batch would leave no C
    verdict = run_analysis(
        build_test_dataset(simulate_log_values(y), y, split=split, batch=batch)
    ).verdict
    assert not get_values(verdict.points, "error")["has_all_classes"]
    assert get_values(verdict.points, "new_batch")["tested_batches"] == 1


def test_headline_names_unresolved_classes():
    y = np.arange(90) % 3
    verdict = run_analysis(
        build_test_dataset(simulate_log_values(y.clip(0, 1), shift=3), y)
    ).verdict
    assert verdict.finding == "partly_separable"
    assert verdict.headline == "Some classes can be told apart, but not 'B' from 'C'."

    y = np.arange(150) % 3
    mixed = np.where(y == 2, np.arange(150) // 3 % 2, y)  # C is a mixture of the other two
    verdict = run_analysis(build_test_dataset(simulate_log_values(mixed, shift=3), y)).verdict
    assert verdict.unrecognized == ["C"]
    assert "('A', 'B'), but the classifier does no better than guessing for 'C'" in verdict.headline


def test_drift_warning_requires_ordered_classes():
    rng, blocks = np.random.default_rng(0), np.arange(40) // 20
    drift = np.outer(np.linspace(-1, 1, 40), rng.normal(0, 0.8, 120))
    result = run_analysis(build_test_dataset(simulate_log_values(blocks, shift=0) + drift, blocks))
    assert get_values(result.verdict.warnings, "drift")["explained_fraction"] > 0.5
    assert "Drift" in result.verdict.headline
    assert "Drift" in result.model.training.doubts[0].text
    assert not run_analysis(
        build_test_dataset(simulate_log_values(blocks), blocks)
    ).verdict.warnings
    assert not run_analysis(build_test_dataset(simulate_log_values(Y) + drift, Y)).verdict.warnings


def test_slight_drift_gives_no_warning():
    blocks = np.arange(40) // 20
    step_and_slope = 3 * blocks + np.linspace(0, 1, 40) - 2
    values = simulate_log_values(blocks, shift=0) + np.outer(
        step_and_slope, np.resize([1, -1], 120)
    )
    verdict = run_analysis(build_test_dataset(values, blocks)).verdict
    assert get_values(verdict.points, "slight_drift")["explained_fraction"] < 0.5
    assert (verdict.headline, verdict.warnings) == ("The classes can be told apart.", [])


def test_depth_difference_gives_warning():
    depth = np.linspace(1, 1.5, 40)
    verdict = run_analysis(build_test_dataset(simulate_counts(depth * 3**Y), Y)).verdict
    assert not verdict.signal
    assert get_values(verdict.warnings, "depth")["name"] == "effective sequencing depth"
    assert not run_analysis(build_test_dataset(simulate_counts(depth), Y)).verdict.warnings


@pytest.mark.parametrize("depth", [0, 0.11])
def test_warning_names_failed_library(depth):
    verdict = run_analysis(
        build_test_dataset(simulate_counts(np.r_[depth, np.ones(39)]), Y)
    ).verdict
    assert get_values(verdict.warnings, "failed_library") == {"samples": ["s000"]}


def test_class_on_another_scale_is_confounded():
    values = simulate_log_values(Y)
    values[Y == 1] = 2 ** values[Y == 1]
    verdict = run_analysis(build_test_dataset(values, Y)).verdict
    assert verdict.finding == "confounded"
    assert get_values(verdict.warnings, "two_scales")["logged"] == [
        f"s{i:03}" for i in range(0, 40, 2)
    ]


def test_verdict_names_inferior_method():
    entries = {"dwd": {}, "diagonal_lda": {}, "sparse_dwd": {"grid": [2], "units": "relative"}}
    verdict = run_analysis(
        build_test_dataset(simulate_log_values(Y), Y), entries, repeats=2
    ).verdict
    assert get_values(verdict.points, "methods")["worse"] == ["sparse_dwd"]


def test_recognized_batch_column_is_tested_and_leads_if_worse():
    rng, y, study = np.random.default_rng(0), np.arange(90) % 2, np.arange(90) // 30
    values = simulate_log_values(y, shift=0) + (y[:, None] - 0.5) * rng.normal(size=(3, 120))[study]
    sheet = pd.DataFrame({"y": y, "Seq.Batch": study})
    verdict = analyze(pd.DataFrame(values), "y", samples=sheet, **FAST_SETTINGS).verdict
    assert get_values(verdict.warnings, "new_batch")["column"] == "Seq.Batch"
    assert (verdict.finding, verdict.key_figure.basis) == ("differ", "a new batch")
    assert verdict.key_figure.interval.value == pytest.approx(
        verdict.figures["new_batch_error"], abs=1e-6
    )
    assert " --" not in verdict.methods_text


def test_new_batch_error_is_that_of_model_with_covariates():
    y = np.arange(60) % 2
    sheet = pd.DataFrame({"y": y, "batch": np.arange(60) // 20, "age": 30 * y + np.arange(60) % 7})
    X = pd.DataFrame(simulate_log_values(y, shift=0))
    figures = analyze(
        X, "y", samples=sheet, covariates=["age"], groups="none", **FAST_SETTINGS
    ).verdict.figures
    assert figures["new_batch_error"] == 0
    assert figures["covariates"]["genes_only"] > 0.3


@pytest.mark.parametrize("cohort_count", [2, 3, 6])
@pytest.mark.parametrize("heterogeneity", [0, 0.08])
def test_prediction_interval_covers_new_cohort(cohort_count, heterogeneity):
    rng, hits = np.random.default_rng(0), []
    for _ in range(150):
        rates = rng.normal(0.25, heterogeneity, cohort_count + 1).clip(0, 1)
        new, *errors = rng.binomial(60, rates) / 60
        estimates = [compute_proportion_interval(error, 60) for error in errors]
        _, low, high = compute_prediction_interval(np.mean(errors), estimates, (0, 1))
        hits.append(low <= new <= high)
    assert np.mean(hits) >= 0.9


def test_key_figure_of_cohorts_is_prediction_interval():
    y = np.arange(90) % 2
    verdict = analyze(
        simulate_log_values(y, shift=1), y, cohorts=np.arange(90) // 30, **FAST_SETTINGS
    ).verdict
    assert verdict.key_figure.basis == "a new cohort"
    assert verdict.figures["high_new_cohort_error"] > verdict.figures["high_balanced_error"]


@pytest.mark.parametrize(
    ("pattern", "noun"),
    [
        ("ENSG{:011}", "gene"),
        ("P{:05};A0A024R0T9", "protein"),
        ("HMDB{:07}", "metabolite"),
        ("PC({}:1)", "metabolite"),
        ("peak{}", "feature"),
    ],
)
def test_verdict_uses_noun_of_features(pattern, noun):
    X = pd.DataFrame(simulate_log_values(Y)).rename(columns=pattern.format)
    sheet = pd.DataFrame({"age": np.random.default_rng(0).normal(size=len(Y))})
    verdict = analyze(X, Y, samples=sheet, covariates=["age"], **FAST_SETTINGS).verdict
    assert f"The {noun}s add to 'age'" in verdict.headline


def test_new_batch_figure_reports_samples_without_call():
    y, batch = np.arange(90) % 2, np.arange(90) // 30
    values = simulate_log_values(y) + np.outer(
        batch == 2, np.random.default_rng(1).normal(0, 4, 120)
    )
    verdict = analyze(values, y, batches=batch, **FAST_SETTINGS).verdict
    no_call = get_values(verdict.warnings + verdict.points, "new_batch")["no_call"]
    assert no_call == pytest.approx(1 / 3, abs=0.05)
