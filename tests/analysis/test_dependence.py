"""Replicates and clusters govern folds, splits, cohorts and permutations."""

import numpy as np
import pandas as pd
import pytest

from hdlss import analyze
from hdlss.analysis.screening import find_outliers, find_replicates
from hdlss.errors import InputError

FAST_SETTINGS = {"methods": ["dwd"], "repeats": 1, "cores": 1}


def simulate_replicates(subjects, gene_count=300, noise=0.3, seed=0):
    """Simulate noise in which the samples that share a value of `subjects` are replicates."""
    rng = np.random.default_rng(seed)
    profiles = rng.normal(size=(subjects.max() + 1, gene_count)) + rng.normal(8, 2, gene_count)
    return rng.normal(profiles[subjects], noise)


def get_kinds(remarks):
    return {remark.kind for remark in remarks}


@pytest.mark.parametrize("gene_count", [8, 30, 90, 300])
@pytest.mark.parametrize("size", [2, 3, 4, 9])
def test_units_equal_unrecorded_subjects(size, gene_count):
    subjects = np.arange(12 * size) // size
    X = pd.DataFrame(simulate_replicates(subjects, gene_count, 0.1)).rename(index="{:03}".format)
    state = analyze(X, subjects % 2, groups="none", permutations=19, **FAST_SETTINGS).state
    assert state.plan.units.tolist() == subjects.tolist()


@pytest.mark.parametrize("gene_count", [1, 2, 5, 20, 300])
@pytest.mark.parametrize("shift", [0, 1000])
def test_find_replicates_ignores_independent_samples(gene_count, shift):
    rng, y = np.random.default_rng(gene_count), np.arange(80) % 2
    values = rng.normal(shift * y[:, None], size=(80, gene_count))
    assert len(find_replicates(values, y, np.zeros_like(y))) <= 1


@pytest.mark.parametrize("size", [2, 5])
def test_find_replicates_detects_pervasive_noisy_sets(size):
    subjects = np.arange(12 * size) // size
    pairs = find_replicates(simulate_replicates(subjects, noise=1), subjects % 2, 0 * subjects)
    assert all(subjects[i] == subjects[j] for i, j in pairs)
    assert len(np.unique(pairs)) == len(subjects)


def test_find_replicates_ignores_batches_and_sees_through_them():
    subjects, batches = np.arange(48) % 24, np.arange(48) // 24
    shifts = np.random.default_rng(1).normal(0, 3, (2, 300))[batches]
    assert not find_replicates(simulate_replicates(np.arange(48)) + shifts, subjects % 2, batches)
    pairs = find_replicates(simulate_replicates(subjects) + shifts, subjects % 2, batches)
    assert pairs == [(i, i + 24) for i in range(24)]


def test_find_outliers_ignores_replicates_of_an_outlier():
    subjects = np.arange(40) // 4
    values = simulate_replicates(subjects)
    assert find_outliers(values, subjects) == []
    values[:4] += 30
    assert find_outliers(values, subjects) == [0, 1, 2, 3]


@pytest.mark.parametrize("role", ["split", "cohorts"])
def test_design_with_only_crossing_replicates_is_refused(role):
    subjects = np.arange(48) % 24
    parts = {role: np.repeat(["train", "test"], 24)}
    with pytest.raises(InputError, match="replicate"):
        analyze(simulate_replicates(subjects), subjects % 2, **parts, **FAST_SETTINGS)


def test_crossing_replicates_are_left_out_of_test_set():
    subjects = np.r_[np.arange(24), np.arange(18, 34)]
    X = pd.DataFrame(simulate_replicates(subjects)).rename(index="{:02}".format)
    split = np.repeat(["train", "test"], [24, 16])
    result = analyze(X, subjects % 2, split=split, **FAST_SETTINGS)
    [warning] = (remark for remark in result.verdict.warnings if remark.kind == "near_copies")
    assert warning.values["pairs"] == [[str(i + 6), str(i)] for i in range(18, 24)]
    assert result.predictions["sample"].tolist() == [str(i) for i in range(30, 40)]
    assert result.model.origin["samples"] == 24


def test_no_cohort_is_tested_on_replicates_of_training_samples():
    subjects = np.r_[np.arange(24), np.arange(18, 42)]
    X = pd.DataFrame(simulate_replicates(subjects)).rename(index="{:02}".format)
    plan = analyze(X, subjects % 2, cohorts=np.repeat(["a", "b"], 24), **FAST_SETTINGS).state.plan
    assert not any(np.isin(subjects[s.test], subjects[s.train]).any() for s in plan.splits)


@pytest.mark.parametrize("cluster_count", [4, 6])
@pytest.mark.parametrize("column", ["cage", "family", None])
def test_few_clusters_per_class_give_no_claim(cluster_count, column):
    clusters = np.arange(48) % cluster_count
    X = pd.DataFrame(simulate_replicates(clusters, noise=2.5 if column else 0.4))
    sheet = pd.DataFrame({"y": clusters % 2} | ({column: clusters} if column else {}))
    verdict = analyze(X, "y", samples=sheet, **FAST_SETTINGS).verdict
    assert not verdict.signal
    assert get_kinds(verdict.warnings) & {"subgroups", "column"}


def test_subtypes_are_not_clusters():
    subtypes = np.arange(48) % 6
    X = simulate_replicates(subtypes, noise=2.5)
    sheet = pd.DataFrame({"y": subtypes % 2, "subtype": subtypes})
    result = analyze(pd.DataFrame(X), "y", samples=sheet, **FAST_SETTINGS)
    assert result.state.plan.clusters is None
    assert "subgroups" in get_kinds(result.verdict.warnings)


def test_signal_with_too_few_clusters_in_one_class_is_at_most_differ():
    subjects = np.r_[np.arange(18) // 6, 3 + np.arange(30)]
    X = simulate_replicates(subjects)
    X[subjects < 3, :30] += 1.5
    verdict = analyze(X, subjects < 3, **FAST_SETTINGS).verdict
    assert verdict.finding == "differ"
