"""The study through the real workflow, against independent results."""

import gzip
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import yaml
from support import REFERENCE, ROOT, public_data
from workflow_support import Study, pack_like_uci

pytestmark = pytest.mark.slow
PER_METHOD = {"jobs": "per-method"}


def make_rnaseq_study(directory, files, **config):
    _, archive, hashes = pack_like_uci(files)
    (directory / "data").mkdir()
    (directory / "data" / "gene+expression+cancer+rna+seq.zip").write_bytes(archive)
    return Study(directory, downloads={"rnaseq": {"sha256": hashes}}, **config)


def test_simulations_match_reference(tmp_path):
    reference = pd.read_csv(REFERENCE / "simulation_errors.tsv", sep="\t")
    study = Study(tmp_path, seed=1, run=reference["experiment"].unique().tolist())
    study.run()
    both = reference.merge(
        study.read_table(), on=["experiment", "dimension", "method"], suffixes=("", "_ours")
    )
    assert len(both) == len(reference)
    # The reference's lasso penalises its intercept a little.
    tolerance = 4 * np.hypot(both["se"], both["se_ours"]) + 0.02 * (both.method == "lasso_logistic")
    mismatches = both[abs(both["error"] - both["error_ours"]) > tolerance]
    assert mismatches.empty, mismatches.to_string()


def test_real_data_match_reference(tmp_path):
    directory = ROOT / "src" / "hdlss" / "data" / "rnaseq"
    matrix = gzip.decompress((directory / "data.csv.gz").read_bytes())
    design = {**PER_METHOD, "repeats": 3, "nested": False}
    few_trees = {"methods": {"adaboost": {"grid": [1, 65]}}}
    study = make_rnaseq_study(
        tmp_path,
        {"data.csv": matrix, "labels.csv": (directory / "labels.csv").read_bytes()},
        run=["breast_cancer", "rnaseq"],
        experiments={"breast_cancer": design | few_trees, "rnaseq": design},
        study_report=False,
    )
    study.run("results/errors.tsv", "--nolock")
    errors = study.read_table().fillna(0).set_index(["experiment", "method", "parameter"])["error"]
    expected = {
        "breast_cancer": {
            "mdp": {0: 0.039},
            "dwd": {0.1: 0.054, 63.79: 0.079, 961: 0.084},
            "svm": {0.1: 0.022, 63.79: 0.035, 961: 0.042},
            "adaboost": {1: 0.068, 65: 0.033},
        },
        "rnaseq": {
            "mdp": {0: 0.002},
            "dwd": {1e-6: 0.007, 10: 0.007},
            "svm": {1e-6: 0.353, 0.71: 0.002, 10: 0.002},
            "adaboost": {1: 0.071, 101: 0.015},
        },
    }
    for name, samples in [("breast_cancer", 569), ("rnaseq", 136)]:
        for method, curve in expected[name].items():
            for value, error in curve.items():
                # Only the folds differ: two binomial standard errors, or one sample, cover that.
                tolerance = max(2 * np.sqrt(error * (1 - error) / samples), 1 / samples)
                assert errors[name, method, value] == pytest.approx(error, abs=tolerance), method


def test_srbct_matches_book_and_snakemake_report_builds(tmp_path):
    piling = {"options": {"largest": 82, "replicates": 2}}
    study = Study(tmp_path, run=["piling", "srbct", "srbct_tree"], experiments={"piling": piling})
    study.run()
    splits = (
        study.read_table("splits.tsv").fillna({"parameter": 0}).set_index(["method", "parameter"])
    )
    assert splits.loc[("diagonal_lda", 0), ["wrong", "samples"]].tolist() == [5, 20]
    assert splits.loc[("shrunken_centroids", 4.34), ["wrong", "genes"]].tolist() == [0, 43]
    claims = study.read_table("claims.tsv")
    assert list(claims) == ["claim", "source", "published", "ours", "verdict", "cause"]
    assert claims["verdict"][claims["claim"].str.contains("SRBCT")].tolist() == ["holds"] * 2

    study.run("--report", "report.zip")
    page = zipfile.ZipFile(tmp_path / "report.zip").read("report/report.html").decode()
    captions = ["Bayes and MDP directions", "held-out samples", "margin tree", "empirical claims"]
    for text in ["Figures of the review", "Further figures", "Tables", *captions]:
        assert json.dumps(text)[1:-1] in page


def test_pancancer(tmp_path):
    directory = public_data("tcga_five_tumours")
    files = {
        "data.csv": gzip.decompress((directory / "data.csv.gz").read_bytes()),
        "labels.csv": (directory / "labels.csv").read_bytes(),
    }
    config = yaml.safe_load((ROOT / "config" / "pancancer.yaml").read_bytes())
    study = make_rnaseq_study(tmp_path, files, **config)
    study.run()
    errors = study.read_table("nested.tsv").set_index("method")["error"]
    assert set(errors.index) == set(config["experiments"]["pancancer"]["methods"])
    assert errors.max() < 0.1
    assert pd.read_parquet(study.get_path("scores.parquet"))["label"].nunique() == 5
    assert "The rnaseq data are not UCI’s files" in study.get_path("report.html").read_text()
