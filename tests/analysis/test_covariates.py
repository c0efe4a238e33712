"""Covariates: their rule against scikit-learn, what the genes add, and prediction with a sheet."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from analysis_support import build_raw_dataset, run_analysis, write_inputs
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from hdlss import analyze, load_model
from hdlss.analysis.checks.covariates import check
from hdlss.analysis.covariates import fit_covariate_rule
from hdlss.analysis.out_of_fold import TuningScores
from hdlss.cli import main
from hdlss.errors import InputError
from hdlss.tasks.classification import HALVING_CLASS_SIZE, MAX_BOUNDARY_SHIFT, Classification
from hdlss.tasks.contract import COVARIATE_PRIOR_SD, Targets

NAMES = ["age", "sex", "stage"]


def simulate_patients(seed, n=100, gene_signal=0.0, missing_rate=0.1):
    """The class follows age and stage. Forty genes mirror those; ten differ by `gene_signal`."""
    rng = np.random.default_rng(seed)
    age, stage = rng.normal(size=n), rng.integers(3, size=n)
    y = (rng.random(n) < expit(1.5 * age + stage - 1)).astype(int)
    values = rng.normal(size=(n, 200))
    values[:, :20] += age[:, None]
    values[:, 20:40] += stage[:, None]
    values[:, 40:50] += gene_signal * y[:, None]
    sheet = {
        "age": ["" if rng.random() < missing_rate else f"{60 + 10 * a:.1f}" for a in age],
        "sex": rng.choice(["f", "m"], n).tolist(),
        "stage": [["I", "II", "III"][k] for k in stage],
    }
    return replace(build_raw_dataset(values, y), sheet=sheet)


def analyze_with_covariates(data, **settings):
    return run_analysis(data, {"dwd": {}}, covariates=NAMES, permutations=19, **settings)


@pytest.fixture(scope="module")
def result():
    return analyze_with_covariates(simulate_patients(0, 160, gene_signal=1.5))


def test_covariate_rule_matches_logistic_regression():
    data = simulate_patients(1)
    y, rows = np.array(data.columns["label"]) == "B", np.arange(100)
    score = np.random.default_rng(0).normal(y)
    logits = np.column_stack([-score, score]) / 2
    tuning = TuningScores(logits, Targets(y.astype(int), rows, rows, rows % 4), rows % 4)
    rule = fit_covariate_rule(Classification(["A", "B"]), data.sheet, tuning)
    Z = np.column_stack([score, rule.encode(data.sheet)])
    reference = LogisticRegression(
        alpha=COVARIATE_PRIOR_SD**-2, class_weight="balanced", tol=1e-10
    ).fit(Z, y)
    log_odds, discounts = reference.decision_function(Z), (HALVING_CLASS_SIZE / np.bincount(y)) ** 2
    gap = log_odds[y].mean() - log_odds[~y].mean()
    log_odds += MAX_BOUNDARY_SHIFT * gap * np.diff(discounts / (1 + discounts))
    expected = expit(np.outer(log_odds, [-1, 1]) / (1 + discounts.mean()))
    assert_allclose(softmax(rule.compute_logits(logits, data.sheet), 1), expected, atol=1e-4)


def test_independent_gene_signal_adds_to_covariates(result):
    errors = result.summary.set_index("method")["balanced_error"]
    assert errors["best"] < errors["covariates_only"] < 0.35
    assert errors["genes_only"] < 0.35
    [remark] = check(result.state)
    assert remark.values["genes_add"]
    assert result.verdict.headline.endswith("The features add to 'age', 'sex' and 'stage'.")


def test_noise_genes_do_not_mask_covariate():
    data = simulate_patients(2, missing_rate=0)
    genes = [f"g{j}" for j in range(2000)]
    noise = replace(data, values=np.random.default_rng(0).normal(size=(100, 2000)), genes=genes)
    result = analyze_with_covariates(noise)
    errors = result.summary.set_index("method")["balanced_error"]
    assert errors["best"] < errors["covariates_only"] + 0.05 < errors["genes_only"]
    assert result.verdict.finding == "no_evidence" and result.verdict.covariates_predict
    assert "differ in the features. From 'age'" in result.model.training.doubts[0].text


def test_redundant_genes_do_not_add_to_covariates():
    verdict = analyze_with_covariates(simulate_patients(0, 160, missing_rate=0)).verdict
    assert verdict.usable and "It is not shown that the features add to" in verdict.headline


@pytest.mark.slow
def test_covariate_comparison_controls_false_positives():
    added, errors = 0, []
    for seed in range(40):
        added += analyze_with_covariates(
            data := simulate_patients(seed), seed=seed
        ).state.covariates.genes_add
        labels = np.random.default_rng(seed).permutation(data.columns["label"]).tolist()
        shuffled = analyze_with_covariates(replace(data, columns={"label": labels}), seed=seed)
        errors.append(shuffled.state.best.balanced_error.value)
    print(f"{added} of 40 said to add; shuffled {np.mean(errors):.3f}")
    assert added <= 4
    assert np.mean(errors) == pytest.approx(0.5, abs=0.03)


def test_predict_reads_covariates_from_sheet(result, tmp_path, capsys):
    new = simulate_patients(3, 30, gene_signal=1.5)
    new.sheet["stage"][0], new.sheet["sex"][1] = "IV", new.sheet["sex"][1].upper()
    result.model.save(tmp_path / "model.npz")
    matrix, *sheet = write_inputs(new, tmp_path)
    assert main(["predict", str(tmp_path / "model.npz"), matrix]) == 2
    assert "no column 'age' was given" in capsys.readouterr().err
    assert main(["predict", str(tmp_path / "model.npz"), matrix, *sheet, "--label", "label"]) == 0
    out, remarks = capsys.readouterr()
    assert "'stage' has no value that the model knows, but 'IV'" in remarks
    assert "'sex' has no value" not in remarks

    model, X = load_model(tmp_path / "model.npz"), pd.DataFrame(new.values, new.samples, new.genes)
    frame = pd.read_csv(sheet[1], index_col=0)[NAMES]
    printed = pd.read_csv(io.StringIO(out), sep="\t")[["p_A", "p_B"]]
    for prediction in model.classify(X, sheet=frame[::-1]), model.classify(X.join(frame)):
        assert_allclose(prediction.probabilities, printed, atol=1e-6)
    older = model.classify(X, sheet=frame.assign(age=frame["age"] + 10))
    assert np.nanmax(np.abs(older.probabilities - printed.to_numpy())) > 0.01


def test_covariate_in_matrix_moves_to_sheet():
    data = simulate_patients(4, 40, missing_rate=0)
    X = pd.DataFrame(data.values, columns=data.genes).assign(Age=np.array(data.sheet["age"], float))
    model = analyze(X, data.columns["label"], covariates="age", methods="dwd", repeats=1).model
    assert (model.genes, model.covariates.names) == (data.genes, ["Age"])


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ({}, "no column 'age'"),
        ({"age": ["50"] * 40}, "does not vary"),
        ({"age": [">89", *map(str, range(39))]}, "'>89' among its numbers"),
        ({"age": [f"p{i}" for i in range(40)]}, "40 categories"),
    ],
)
def test_invalid_covariate_raises(sheet, message):
    with pytest.raises(InputError, match=message):
        run_analysis(replace(simulate_patients(0, 40), sheet=sheet), covariates=["age"])


@pytest.mark.parametrize("digits", [0, 2])
def test_continuous_label_raises(digits):
    data = simulate_patients(0, missing_rate=0)
    with pytest.raises(InputError, match="the label is continuous"):
        analyze(data.values, np.array(data.sheet["age"], float).round(digits))
