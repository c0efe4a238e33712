"""`hdlss.analyze`: its inputs, its result, and its agreement with `hdlss run`."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from analysis_support import (
    build_raw_dataset,
    run_analysis,
    simulate_counts,
    simulate_log_values,
    write_inputs,
)
from anndata import AnnData
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.svm import SVC
from support import ROOT
from workflow_support import Study

from hdlss import analyze, load_model
from hdlss.analysis.options import Options
from hdlss.cli import main
from hdlss.errors import InputError

Y = np.arange(24) % 2
DATA = build_raw_dataset(simulate_counts(Y, shift=1.5), Y)
X = pd.DataFrame(DATA.values, DATA.samples, DATA.genes)
LABELS = pd.Series(DATA.columns["label"], DATA.samples, name="state")
QUICK = {"methods": ["dwd"], "repeats": 1, "permutations": 19, "cores": 1}
TABLES = "summary", "predictions", "genes"


@pytest.fixture(scope="module")
def result():
    return analyze(X, LABELS, **QUICK)


@pytest.mark.parametrize(
    ("matrix", "labels", "options"),
    [
        (X, LABELS[::-1], {}),
        (X.iloc[::-1, ::-1], LABELS, {}),
        (X, LABELS.to_frame(), {"cores": 2}),
        (X.assign(state=LABELS), "state", {}),
        (X, "state", {"samples": LABELS[::-1].to_frame()}),
        (X.astype("Float64"), LABELS.astype("category"), {}),
        (X.to_numpy(), list(LABELS), {}),
        (sparse.csr_array(X.to_numpy()), LABELS.to_numpy(), {}),
        (AnnData(sparse.csr_matrix(X.to_numpy()), LABELS.to_frame(), X.T[[]]), "state", {}),
    ],
)
def test_result_is_independent_of_input_type(result, matrix, labels, options):
    other = analyze(matrix, labels, **QUICK | options)
    assert_frame_equal(other.summary, result.summary)
    same = X.loc[matrix.index] if isinstance(matrix, pd.DataFrame) else X
    assert_allclose(other.model.predict_proba(matrix), result.model.predict_proba(same))


def test_model_accepts_series_duplicate_and_versioned_ids(result):
    model, expected = result.model, result.model.predict_proba(X)
    assert_allclose(model.predict_proba(X.iloc[3]), expected[[3]])
    duplicated = pd.concat([X.assign(g00000=0), 2 * X[["g00000"]]], axis=1)
    assert_allclose(model.predict_proba(duplicated), expected)
    versioned = analyze(X.rename(columns=lambda g: f"ENSG000000{g[1:]}.1"), LABELS, **QUICK).model
    other = X.rename(columns=lambda g: f"ENSG000000{g[1:]}.7")
    assert_allclose(versioned.predict_proba(other), expected)


def test_numeric_labels_round_trip_and_are_not_features(tmp_path):
    frame = X.assign(state=Y)
    analyze(frame, frame["state"], **QUICK).save(tmp_path)
    model = load_model(tmp_path)
    assert "state" not in model.genes
    assert set(model.predict(X).tolist()) - {None} == {0, 1}


def test_options_accept_boolean_classes():
    analysis = analyze(X, Y == 1, **QUICK, positive=False, classes=[True, False])
    assert analysis.model.output.labels[analysis.model.output.decision.positive] is False


def test_panel_model_accepts_array_of_training_width():
    values = X.to_numpy()
    model = analyze(values, Y, **QUICK, panel=2).model
    indices = [int(gene.removeprefix("gene_")) for gene in model.genes]
    assert_allclose(
        model.predict_proba(values), model.predict_proba(values[:, indices], model.genes)
    )
    with pytest.raises(InputError, match="the ids of its"):
        model.predict(np.c_[values[:, :1], values])


def test_samples_without_a_label_are_left_out_and_named():
    analysis = analyze(X, LABELS.drop("s003").mask(lambda s: s.index == "s004"), **QUICK)
    assert len(analysis.predictions) == 22
    assert "'s003', 's004'" in " ".join(map(str, analysis.verdict.remarks))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": X.T}, "no sample of y is in X"),
        ({"y": Y[1:]}, "one value for each sample"),
        ({"y": "state"}, "no such column"),
        ({"X": X.rename(index={"s001": "s000"})}, "more than once: 's000'"),
        ({"X": X.replace(X.iloc[0, 0], np.inf)}, "infinite"),
        ({"X": X.astype(object).assign(g00001=["low", *range(23)])}, "'g00001' .* not 'low'"),
        ({"groups": LABELS[1:]}, "groups has no value for 's000'"),
        ({"methods": ["forest"]}, "no method 'forest'"),
        ({"fold": 3}, "did you mean 'folds'"),
        ({"folds": 2}, "less than the minimum"),
        ({"sensitivity": 90}, "^sensitivity: 90 is not a share above 0 and below 1"),
        ({"missing": "none"}, "missing is .*impute"),
        ({"colour": "red"}, "unknown key 'colour'; there are 'classes'"),
        ({"covariates": X.iloc[:, :2]}, "give the data frame as `samples`"),
        ({"X": "counts.tsv"}, "name of a file"),
        ({"samples": "sheet.csv"}, "must be a data frame"),
        ({"cores": 0}, "cores is 0"),
    ],
)
def test_invalid_argument_raises_input_error(arguments, message):
    with pytest.raises(InputError, match=message):
        analyze(**{"X": X, "y": LABELS} | QUICK | arguments)


def test_save_archives_earlier_results(result, tmp_path):
    result.save(tmp_path)
    result.save(tmp_path)
    [earlier] = tmp_path.glob("earlier/*/verdict.txt")
    assert earlier.read_text() == repr(result)
    assert result.verdict.headline in result._repr_html_()


def test_redirected_progress_is_shown_only_on_request(capsys):
    analyze(X, LABELS, **QUICK)
    assert capsys.readouterr().err == ""
    analyze(X, LABELS, **QUICK, progress=True)
    assert "Cross-validation" in capsys.readouterr().err


def test_draw_restricts_model_to_drawn_genes_and_samples():
    analysis = analyze(X, LABELS, **QUICK | {"repeats": 2}, draw={"samples": 20, "genes": 30})
    assert len(analysis.model.genes) == len(analysis.genes) == 30
    assert analysis.model.origin["samples"] == len(analysis.predictions) == 20


def test_default_seed_matches_config():
    assert yaml.safe_load((ROOT / "config" / "config.yaml").read_text())["seed"] == Options.seed


def make_grouped_cohort(seed):
    group = np.arange(60) // 2
    y = (group % 3 == 0) * 1
    values = (
        simulate_log_values(y[::2], shift=0.7, seed=seed)[group]
        + simulate_log_values(y, shift=0, seed=9) / 2
    )
    return build_raw_dataset(values, y, group=group, batch=group // 10)


def test_command_matches_analyze_with_groups_and_batches(tmp_path):
    data = make_grouped_cohort(0)
    design = "--label", "label", "--group", "group", "--batch", "batch", "--methods", "dwd,rda"
    inputs = write_inputs(data, tmp_path)
    assert main(["run", *inputs, *design, "--out", str(tmp_path / "run"), "--cores", "1"]) == 0
    result = run_analysis(data, ["dwd", "rda"], repeats=None, seed=None)
    for name in TABLES:
        written = pd.read_csv(tmp_path / "run" / f"{name}.tsv", sep="\t")
        computed = getattr(result, name)
        assert list(computed.columns) == list(written.columns)
        numbers = computed.select_dtypes("number").columns
        assert_frame_equal(computed[numbers], written[numbers], rtol=1e-5, check_dtype=False)
    assert str(result.verdict) == (tmp_path / "run" / "verdict.txt").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("role", ["group", "split"])
def test_study_table_matches_analysis_summary(tmp_path, role):
    data = make_grouped_cohort(1)
    split = ["test"] * 18 + ["train"] * 42
    write_inputs(replace(data, columns=data.columns | {"split": split}), tmp_path)
    files = {"matrix": "matrix.csv", "samples": "sheet.csv", "label": "label", "group": "group"}
    own = {"data": files | {role: role}, "methods": {"dwd": {}, "diagonal_lda": {}}}
    study = Study(tmp_path, run=["own"], experiments={"own": own})
    study.run()
    nested, summary = (
        study.read_table(f).set_index("method") for f in ("nested.tsv", "own/summary.tsv")
    )
    assert_allclose(nested["error"], summary["error"][nested.index], atol=1e-6)
    assert (study.read_table("errors.tsv").query("0 < error < 1")["se"] > 0).all()


def test_single_precision_preserves_results_and_training_fingerprints(monkeypatch):
    data = build_raw_dataset(
        simulate_counts(Y, genes=2500, shift=4), Y
    )  # whose sums, and so whose ties, are exact
    single = run_analysis(data, entries=None)
    monkeypatch.setattr("hdlss.analysis.setup.MIN_SINGLE_PRECISION_GENES", np.inf)
    double = run_analysis(data, entries=None)
    assert single.state.cohort.values.dtype == np.float32 != double.state.cohort.values.dtype
    assert_frame_equal(single.predictions, double.predictions, atol=1e-4)
    rounded = replace(data, values=data.values * 1.1)
    both = np.vstack([rounded.values, rounded.values + np.arange(2500) % 2])
    assert (
        run_analysis(rounded).model.classify(both, data.genes).trained_on.tolist()
        == [True] * 24 + [False] * 24
    )


def test_missing_zero_equals_explicit_zeros():
    is_zero = np.random.default_rng(0).random(X.shape) < 0.1
    implicit = analyze(X.mask(is_zero), LABELS, **QUICK, missing="zero")
    assert_frame_equal(implicit.summary, analyze(X.mask(is_zero, 0), LABELS, **QUICK).summary)


def test_estimator_instance_equals_its_dotted_path_and_stays_unfitted():
    estimator, entry = SVC(kernel="linear"), {"classifier": "sklearn.svm.SVC"}
    by_instance = analyze(X, LABELS, **QUICK | {"methods": ["dwd", estimator]})
    methods = {"dwd": {}, "SVC": entry | {"options": {"kernel": "linear"}}}
    assert_frame_equal(
        by_instance.summary, analyze(X, LABELS, **QUICK | {"methods": methods}).summary
    )
    assert not hasattr(estimator, "support_")


def test_analyze_imports_neither_jobs_nor_snakemake():
    code = "import sys, hdlss; hdlss.analyze; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "hdlss.procedure" in modules
    assert not {"hdlss.jobs", "snakemake"}.intersection(modules)
