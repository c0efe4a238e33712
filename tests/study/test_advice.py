"""The advice that opens the page follows the results, whichever method they favour."""

import pytest
from study_support import make_study_results

from hdlss.study.report.advice import MARRON_EXPERIMENTS, build_advice, summarize_real_data


def find_advice(text, run, errors):
    (advice,) = [a for a in build_advice(make_study_results(run, errors)) if text in a.situation]
    return advice


def test_advice_lists_all_winners_at_worst_dimension():
    results = make_study_results(["gaussian"], {"adaboost": 0.1})
    splits = results.experiments["gaussian"].splits
    splits.loc[splits["method"] == "lasso_logistic", "wrong"] = 10
    splits.loc[(splits["method"] == "dwd") & (splits["dimension"] == 400), "wrong"] = 90
    (advice,) = [item for item in build_advice(results) if "whole difference" in item.situation]
    assert not advice.favours_dwd
    assert "with 400 features" in advice.evidence
    assert "45.0% of new samples, about 9 times as many as the lasso (5.0%)" in advice.evidence
    assert all(name in advice.evidence for name in ("AdaBoost", "MDP", "nscaled SVM"))


@pytest.mark.parametrize("text", ["whole difference", "linear SVM"])
@pytest.mark.parametrize(("dwd", "favoured"), [(0.1, True), (0.3, False)])
def test_advice_follows_errors(text, dwd, favoured):
    assert find_advice(text, ["gaussian"], {"dwd": dwd}).favours_dwd == favoured


def test_advice_handles_zero_rival_error():
    advice = find_advice("differ a little", ["many_features"], {"adaboost": 0})
    assert "more than AdaBoost (0.0%)" in advice.evidence


def test_advice_reports_maximum_regret():
    errors = {"dwd": 0, "svm": lambda d: float(d == 40), "mean_difference": 0, "ridge_logistic": 1}
    evidence = find_advice("atypical", MARRON_EXPERIMENTS, errors).evidence
    assert "never more than 0.0 percentage points behind the best of the 4 methods" in evidence
    assert "0.0 for mean difference, 100.0 for unscaled SVM and 100.0 for ridge" in evidence


@pytest.mark.parametrize(("missed", "expected"), [(3, "may be chance"), (9, "is significant")])
def test_summarize_real_data_tests_significance(missed, expected):
    results = make_study_results(["srbct"])
    splits = results.experiments["srbct"].splits
    splits["wrong"] = splits["method"].map({"rda": 0}).fillna(missed)
    ((_, _, text),) = summarize_real_data(results)
    assert "0.0%, by RDA" in text
    assert expected in text
