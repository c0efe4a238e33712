"""The supplementary tables of a classification, recomputed from its predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, roc_auc_score

from hdlss import analyze
from hdlss.analysis.supplements.subgroups import compute_heterogeneity_p
from hdlss.errors import InputError
from hdlss.metrics.intervals import compute_proportion_interval

QUICK = {"methods": ["diagonal_lda"], "repeats": 1, "cores": 1, "permutations": 19}


@pytest.fixture(scope="module")
def data():
    """Five genes mark the cases, but only among women."""
    rng = np.random.default_rng(0)
    is_case, is_female = rng.random(240) < 0.35, rng.random(240) < 0.6
    X = pd.DataFrame(rng.normal(size=(240, 40))).add_prefix("g").rename(index="s{:03}".format)
    X.iloc[:, :5] += 2.0 * (is_case & is_female)[:, None]
    columns = {
        "label": np.where(is_case, "case", "normal"),
        "sex": np.where(is_female, "F", "M"),
        "age": rng.integers(30, 80, 240) + 10 * is_case,
        "part": np.where(np.arange(240) % 2, "train", "test"),
    }
    return X, pd.DataFrame(columns, X.index)


@pytest.fixture(scope="module")
def signature_files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("signatures")
    (directory / "weighted.csv").write_text("gene,weight\ng0,1\ng1,0.5\ng9,-1\nabsent,2\n")
    (directory / "noise.txt").write_text("g20\ng21\ng22\n")
    return [directory / "weighted.csv", directory / "noise.txt"]


@pytest.fixture(scope="module")
def result(data, signature_files):
    """With a fixed test set, the intervals are the textbook ones."""
    options = {"split": "part", "subgroups": "sex,age", "signature": signature_files}
    return analyze(data[0], "label", samples=data[1], **options, **QUICK)


@pytest.fixture(scope="module")
def predictions(data, result):
    table = result.predictions.set_index("sample").join(data[1][["sex", "age"]])
    return table.assign(y=table["label"] == "case", call=table["predicted"] == "case")


def test_calibration_slope_matches_sklearn(result, predictions):
    model = LogisticRegression(alpha=0, class_weight="balanced", tol=1e-10)
    model.fit(logit(predictions[["p_case"]]), predictions["y"])
    slope = result.table("calibration").set_index(["outcome", "statistic"]).loc["case", "slope"]
    assert slope["value"] == pytest.approx(model.coef_.item(), rel=1e-5)


@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_decision_curve_matches_confusion_matrices(data, prevalence):
    result = analyze(data[0], "label", samples=data[1], prevalence=prevalence, **QUICK)
    y, risk = result.predictions["label"] == "case", result.predictions["p_case"]
    if not prevalence:
        prevalence = y.mean()
        risk = risk * prevalence / (risk * prevalence + (1 - risk) * (1 - prevalence))
    for row in result.table("decision_curve").iloc[::7].itertuples():
        rates = confusion_matrix(y, risk >= row.threshold, normalize="true")[:, 1]
        harm = (1 - prevalence) * row.threshold / (1 - row.threshold)
        assert row.model == pytest.approx(rates[1] * prevalence - rates[0] * harm)
        assert (row.treat_all, row.treat_none) == pytest.approx((prevalence - harm, 0))


def test_decision_curve_has_covariates_alone(data):
    result = analyze(data[0], "label", samples=data[1], covariates="age", **QUICK)
    means = result.table("decision_curve").iloc[20:60].mean(numeric_only=True)
    assert means["model"] > means["covariates_only"] > max(means["treat_all"], 0)


def test_subgroup_metrics_match_sklearn_and_scipy(result, predictions):
    table = result.table("subgroups").set_index(["variable", "group", "metric"]).sort_index()
    for sex, rows in predictions.groupby("sex"):
        metrics = table.loc["sex", sex]
        wilson = stats.binomtest((rows["y"] != rows["call"]).sum(), len(rows)).proportion_ci(
            method="wilson"
        )
        assert metrics.loc["error", ["low", "high"]].tolist() == pytest.approx(wilson, abs=2e-4)
        assert metrics["value"]["auc"] == pytest.approx(roc_auc_score(rows["y"], rows["p_case"]))
        accuracy = balanced_accuracy_score(rows["y"], rows["call"])
        assert metrics["value"]["balanced_error"] == pytest.approx(1 - accuracy)
    assert table["p_value"]["sex", "F", "balanced_error"] < 0.01
    assert [group.rpartition(" ")[0] for group in table.loc["age"].index.unique(0)] == [
        "over",
        "up to",
    ]


@pytest.mark.parametrize(("rate", "sizes"), [(0.1, [15, 80]), (0.3, [20, 20, 40]), (0.5, [50, 50])])
def test_heterogeneity_test_is_no_more_liberal_than_pearson(rate, sizes):
    intervals = [[compute_proportion_interval(k / n, n) for k in range(n + 1)] for n in sizes]
    counts = np.random.default_rng(0).binomial(sizes, rate, (1000, len(sizes)))
    p = [
        compute_heterogeneity_p([intervals[g][k] for g, k in enumerate(row)], sizes)
        for row in counts
    ]
    tables = (np.array([row, sizes - row]) for row in counts)
    pearson = [stats.chi2_contingency(table, correction=False).pvalue for table in tables]
    assert np.mean(np.less(p, 0.05)) <= np.mean(np.less(pearson, 0.05))


def test_batches_get_subgroups_by_default(data):
    table = analyze(data[0], data[1]["label"], batches=data[1]["part"], **QUICK).table("subgroups")
    assert set(zip(table["variable"], table["samples"], strict=True)) == {("batch", 120)}


def test_unknown_subgroup_column_raises(data):
    with pytest.raises(InputError, match="no column 'race'"):
        analyze(data[0], "label", samples=data[1], subgroups="race", **QUICK)


def test_weighted_signature_is_scored_as_given(data, result, predictions):
    X = data[0].loc[predictions.index]
    expected = roc_auc_score(predictions["y"], X["g0"] + 0.5 * X["g1"] - X["g9"])
    assert result.summary.set_index("method")["auc"]["signature:weighted"] == pytest.approx(
        expected
    )
    assert result.table("signatures").iloc[0, :4].tolist() == ["weighted", "weighted", 4, 3]


def test_refitted_signature_has_paired_difference(result, predictions):
    summary = result.summary.set_index("method")
    noise, best = summary.loc["signature:noise"], summary.loc["best"]
    assert noise["difference"] == pytest.approx(noise["balanced_error"] - best["balanced_error"])
    assert noise["low_difference"] > 0
    y, is_wrong = predictions["y"], predictions["y"] != predictions["call"]
    is_signature_wrong = (result.state.signatures[1].scores.argmax(axis=1) == 0) != y
    se = np.hypot(*(1.0 * is_signature_wrong - is_wrong).groupby(y).sem()) / 2
    assert noise["high_difference"] - noise["difference"] == pytest.approx(2 * se, rel=0.25)
