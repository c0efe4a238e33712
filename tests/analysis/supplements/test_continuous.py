"""The supplementary tables of regression and survival, recomputed from the predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hdlss import analyze

QUICK = {"methods": ["ridge"], "repeats": 1, "cores": 1, "permutations": 19}


@pytest.fixture(scope="module")
def data():
    """The first five genes raise the response and the hazard."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 40))).add_prefix("g").rename(index="s{:03}".format)
    age = rng.normal(size=200)
    signal = 0.4 * X.iloc[:, :5].sum(axis=1) + 0.5 * age
    failure, censoring = rng.exponential(np.exp(-signal)), rng.exponential(3, 200)
    columns = {
        "response": signal + rng.normal(size=200),
        "time": np.minimum(failure, censoring),
        "event": (failure < censoring).astype(int),
        "age": age,
        "sex": rng.choice(["F", "M"], 200),
    }
    return X, pd.DataFrame(columns, X.index)


@pytest.fixture(scope="module")
def results(data, tmp_path_factory):
    X, sheet = data
    directory = tmp_path_factory.mktemp("files")
    (directory / "true.csv").write_text("".join(f"g{j},0.4\n" for j in range(5)))
    (directory / "noise.txt").write_text("g10\ng11\ng12\n")
    sets = (f"set{k}\t\t" + "\t".join(X.columns[5 * k : 5 * k + 5]) for k in (1, 0, 2))
    (directory / "sets.gmt").write_text("\n".join(sets))
    options = {
        "signature": [directory / "true.csv", directory / "noise.txt"],
        "gene_sets": directory / "sets.gmt",
        "learning_curve": True,
        "subgroups": "sex",
        "samples": sheet[["age", "sex"]],
    }
    survival = {"time": sheet["time"], "event": sheet["event"], "covariates": "age"}
    return {
        "regression": analyze(X, response=sheet["response"], **options, **QUICK),
        "survival": analyze(X, **survival, **options, **QUICK),
    }


@pytest.mark.parametrize("task", ["regression", "survival"])
def test_optional_tables_find_planted_signal(results, task):
    result = results[task]
    assert result.gene_sets.iloc[0][["gene_set", "direction"]].tolist() == ["set0", "up"]
    true, noise = result.signatures.itertuples()
    assert true.difference > 0 > noise.difference_high
    curve = result.learning_curve
    assert curve["fitted"].is_monotonic_increasing
    assert curve["fitted_low"].iloc[-1] < curve["value"].max() < curve["fitted_high"].iloc[-1]
    assert result.subgroups.drop_duplicates("group")["samples"].sum() == 200


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_weighted_signature_ignores_unit_of_response(data, results, scale):
    expected = results["regression"]
    response, path = scale * (data[1]["response"] + 100), expected.state.options.signature[0]
    result = analyze(data[0], response=response, signature=path, **QUICK)
    assert result.signatures["value"][0] == pytest.approx(expected.signatures["value"][0])


def test_regression_calibration_matches_scipy(results):
    result = results["regression"]
    predicted, response = result.predictions["predicted"], result.predictions["response"]
    expected = [stats.linregress(predicted, response).slope, (response - predicted).mean()]
    assert result.calibration["value"].tolist() == pytest.approx(expected)
    assert result.decision_curve is None


def test_survival_decision_curve_matches_scipy(results):
    result = results["survival"]
    predictions = result.predictions
    horizon = result.table("diagnostics").set_index("statistic")["value"]["horizon"]
    for row in result.decision_curve.iloc[4:60:11].itertuples():
        treated = predictions[1 - predictions["predicted_survival"] >= row.threshold]
        times = stats.CensoredData.right_censored(treated["time"], treated["event"] == 0)
        risk, odds = stats.ecdf(times).cdf.evaluate(horizon), row.threshold / (1 - row.threshold)
        assert row.model == pytest.approx(len(treated) / 200 * (risk - (1 - risk) * odds))
    means = result.decision_curve.iloc[20:60].mean(numeric_only=True)
    assert means["model"] > means["covariates_only"] > means["treat_all"]


def test_survival_calibration_is_ideal_on_proportional_hazards(results):
    slope, intercept = results["survival"].calibration.itertuples()
    assert slope.low < 1 < slope.high
    assert -0.6 < intercept.low < 0 < intercept.high < 0.6


def test_learning_curve_subsamples_small_regression(data):
    X, sheet = (frame[:30] for frame in data)
    curve = analyze(X, response=sheet["response"], learning_curve=True, **QUICK).learning_curve
    sizes = curve["training_samples"][~curve["extrapolated"]]
    assert (sizes / 24).tolist() == pytest.approx([0.25, 0.4, 0.65, 1], abs=0.09)


@pytest.mark.parametrize("roles", [["response"], ["time", "event"]])
def test_undefined_test_metric_gives_tables_without_extrapolation(data, roles, tmp_path):
    X, sheet = (frame[:40] for frame in data)
    (signature := tmp_path / "true.csv").write_text("g0,0.4\ng1,0.4\n")
    options = {role: sheet[role] for role in roles} | {"split": ["test"] + 39 * ["train"]}
    result = analyze(X, learning_curve=True, signature=signature, **options, **QUICK)
    assert result.learning_curve["fitted"].isna().all()
    assert result.signatures["difference_low"].isna().all()
    assert "nan" not in str(result.verdict).split()
