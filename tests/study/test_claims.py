"""Verdicts follow the results, and only results of the published protocol."""

import re

import numpy as np
import pytest
import yaml
from study_support import SHIPPED_CONFIG, find_claim, make_study_results
from support import ROOT

from hdlss.metrics.comparison import Estimate
from hdlss.study.report.claims import CLAIMS, judge_claims
from hdlss.study.report.claims.verdicts import LESS, RANGES, Check, select_verdict
from hdlss.study.report.protocols import PROTOCOLS, UCI_SHA256, find_protocol, follows_protocol

HOLDS, FAILS, UNDECIDED, NOT_RUN = "holds", "does not hold", "undecided", "not run"
BETTER = "On Gaussian data DWD errs less than standardised"


def test_shipped_configs_follow_protocols():
    pancancer = yaml.safe_load((ROOT / "config" / "pancancer.yaml").read_bytes())
    results = make_study_results(
        [*SHIPPED_CONFIG["run"], "pancancer"], experiments=pancancer["experiments"]
    )
    assert set(results.experiments) == set(PROTOCOLS)
    for name, experiment in results.experiments.items():
        assert find_protocol(experiment), name
        assert all(follows_protocol(experiment, method) for method in PROTOCOLS[name].methods), name
    downloads = SHIPPED_CONFIG["downloads"]
    assert downloads["rnaseq"]["sha256"] | downloads["breast_cancer"]["sha256"] == UCI_SHA256

    claims = judge_claims(results)
    assert len(claims) == claims["claim"].nunique() == len(CLAIMS)
    assert NOT_RUN not in set(claims["verdict"])
    assert claims["ours"].str.contains(r"\d").all()
    assert not claims["ours"].str.contains(r"\b(?:nan|inf)\b").any()


@pytest.mark.parametrize(
    ("dwd", "verdict"),
    [
        (0.1, HOLDS),
        (0.3, FAILS),
        (0.2, UNDECIDED),
        (lambda d: 0.3 if d == 40 else 0.1, FAILS),
        (lambda d: 0.2 if d == 40 else 0.1, UNDECIDED),
    ],
)
def test_difference_claim_requires_all_dimensions(dwd, verdict):
    assert find_claim(make_study_results(["gaussian"], {"dwd": dwd}), BETTER).verdict == verdict


def test_claim_text_quotes_results():
    results = make_study_results(["gaussian"], {"dwd": lambda d: float(d == 40), "svm": 0})
    assert find_claim(results, BETTER).ours == (
        "DWD errs on 0.0–100.0% and standardised SVM on 0.0%. At d = 40, DWD errs 100.0 points "
        "more than standardised SVM (95% CI 100.0 to 100.0)."
    )
    results = make_study_results(["gaussian"], {"dwd": lambda d: float(d == 40)})
    assert find_claim(results, BETTER).ours.endswith("borne out in 4 of its 5 comparisons.")


@pytest.mark.parametrize(
    ("experiment", "text", "supporting", "refuting"),
    [
        ("gaussian", "DWD behaves like MDP", {}, {"mdp": 0.3}),
        ("outliers", "tossing a coin", dict.fromkeys(PROTOCOLS["outliers"].methods, 0.5), {}),
        ("outliers", "stable across", {}, {"dwd": lambda d: 0.1 + d / 8000}),
        ("spheres", "MDP is useless", {"mdp": 0.5}, {}),
        ("marron_wobble", "DWD does best", {"dwd": 0.1}, {"svm": 0.1}),
        ("gene_selection", "selecting features", {"sparse_dwd": 0.1}, {"sparse_dwd": 0.3}),
        ("breast_cancer", "cancer standardised SVM errs", {"svm": 0.02}, {"dwd": 0.02}),
        ("rnaseq", "tells colon", dict.fromkeys(PROTOCOLS["rnaseq"].methods, 0.7), {"dwd": 0}),
        ("rnaseq_draws", "say too little", {}, {"dwd": 0}),
        ("srbct", "unregularised SVM", {"svm_hard": 0}, {"svm_hard": 0.9, "svm": 0}),
    ],
)
def test_verdict_depends_on_errors(experiment, text, supporting, refuting):
    assert find_claim(make_study_results([experiment], supporting), text).verdict == HOLDS
    assert find_claim(make_study_results([experiment], refuting), text).verdict == FAILS


@pytest.mark.parametrize(
    ("experiment", "text", "table", "change"),
    [
        ("piling", "DWD avoids", "replicates", lambda t: t.assign(piled=0.5)),
        ("piling", "Piling grows", "replicates", lambda t: t.assign(piled=1 - t["piled"])),
        ("piling", "generalises worse", "replicates", lambda t: t.assign(error=-t["error"])),
        ("geometry", "rigid", "replicates", lambda t: t.assign(spread=1 - t["spread"])),
        ("geometry", "most samples are", "replicates", lambda t: t.assign(supporting=0.1)),
        ("ridge", "With 20 features", "replicates", lambda t: t.assign(error=-t["error"])),
        ("ridge", "degrees of freedom", "replicates", lambda t: t.assign(freedom=5)),
        ("solvers", "few iterations", "runs", lambda t: t.assign(steps=51)),
        ("solvers", "same classifier", "runs", lambda t: t.assign(decisions=t.decisions + t.steps)),
        ("srbct_tree", "separate the classes", "junctions", lambda t: t.assign(training_wrong=1)),
    ],
)
def test_verdict_depends_on_demo_table(experiment, text, table, change):
    results = make_study_results([experiment])
    assert find_claim(results, text).verdict == HOLDS
    tables = results.experiments[experiment].tables
    tables[table] = change(tables[table])
    assert find_claim(results, text).verdict == FAILS


def test_svm_name_states_feature_scaling():
    claims = judge_claims(make_study_results(SHIPPED_CONFIG["run"]))
    assert not claims["ours"].str.contains(r"(?<!ised )(?<!aled )(?<!argin )SVM").any()
    for name in ("gaussian", "breast_cancer", "rnaseq", "marron_wobble"):
        text = " ".join(claims["ours"][claims["experiment"] == name]).lower()
        settings = PROTOCOLS[name].methods.values()
        ran = {
            "standardised" if s.standardize else "unscaled" for s in settings if s.method == "svm"
        }
        assert set(re.findall(r"(\w+) svm", text)) == ran


def test_apparent_contradictions_are_explained():
    results = make_study_results(["breast_cancer"], {"dwd": 0, "svm": 0})
    assert "allows any gap" not in find_claim(results, "more samples than features DWD").ours
    splits = results.experiments["breast_cancer"].splits
    splits.loc[splits["method"] == "dwd", "wrong"] = 1
    better, alike = (
        find_claim(results, w) for w in ("SVM errs less than DWD on", "than features DWD")
    )
    assert better.verdict == alike.verdict == HOLDS
    assert "significant, but the claim allows any gap below 5 points" in alike.ours

    results = make_study_results(["outliers", "srbct"])
    assert (
        "go against" in find_claim(results, "outliers in high dimensions AdaBoost does").published
    )
    assert "go against" not in find_claim(results, "With outliers MDP does best").published
    assert (
        "cross-validation chose the threshold 7" in find_claim(results, "Shrunken centroids").ours
    )


def test_claims_ignore_timings():
    results = make_study_results(["solvers"])
    before = judge_claims(results)
    tables = results.experiments["solvers"].tables
    tables["runs"] = tables["runs"].drop(columns="seconds")
    assert judge_claims(results).equals(before)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"methods": {"svm": False}}, "SVM is not part of “Gaussian classes”"),
        ({"methods": {"svm": {"standardize": False}}}, "SVM has other settings"),
        ({"methods": {"dwd": {"grid": [1]}}}, "DWD has other settings"),
        ({"methods": {"dwd": {"options": {"kernel": "rbf"}}}}, "DWD has other settings"),
        ({"dimensions": [10, 40]}, "did not run at dimension 100"),
        ({"train_per_class": 5}, "design of “Gaussian classes” was changed"),
    ],
)
def test_changed_protocol_gives_not_run(change, reason):
    row = find_claim(make_study_results(["gaussian"], experiments={"gaussian": change}), BETTER)
    assert row.verdict == NOT_RUN
    assert reason in row.ours


def test_extended_grid_uses_published_value():
    longer = {"gaussian": {"methods": {"dwd": {"grid": [1, 100]}}}}
    results = make_study_results(["gaussian"], {"dwd": 0.1}, longer)
    splits = results.experiments["gaussian"].splits
    splits.loc[splits["parameter"] == 1, "wrong"] = 200
    assert find_claim(results, BETTER).verdict == HOLDS


def test_single_replicate_is_undecided():
    results = make_study_results(["gaussian"], {"dwd": 0}, {"gaussian": {"replicates": 1}})
    assert find_claim(results, BETTER).verdict == UNDECIDED


def test_zero_errors_have_wilson_interval():
    ours = find_claim(make_study_results(["rnaseq_draws"], {"dwd": 0}), "say too little").ours
    assert ours == "DWD errs on 0.0% (95% CI 0.0 to 2.8)."  # of 135 samples


def test_claims_flag_files_with_other_hashes():
    results = make_study_results(["rnaseq"], hashes={"data.csv": "0" * 64})
    assert find_claim(results, "tells colon").ours.startswith("The files were not UCI’s.")


@pytest.mark.parametrize(("allowed", "boundary"), [(LESS, 0), (RANGES["alike"], 0.05)])
def test_select_verdict_controls_error_rate_at_boundary(allowed, boundary):
    rng = np.random.default_rng(0)
    verdicts = [
        select_verdict([Check(Estimate(mean, 0.01, 10_000), allowed) for mean in means])[0]
        for means in rng.normal(boundary, 0.01, (1000, 10))
    ]
    assert verdicts.count(UNDECIDED) >= 950
