"""Folds, splits and nested choices, against their definitions and against scikit-learn."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hdlss.errors import InputError
from hdlss.storage.archive import encode_object
from hdlss.study import tables
from hdlss.tasks.classification import Classification
from hdlss.tasks.shared.candidates import select_candidate
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.folds import assign_folds, draw_subset
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import OUTER, CrossValidationPlan, Repeat, Subset
from hdlss.validation.scores import cross_validate, merge_scores
from hdlss.validation.tuning import iter_outer_splits, tune_grid

N, GRID = 40, [100, 1, 0.01]
Y = np.arange(N) % 2
FOLDS = np.arange(N) // 2 % 4
REPEAT = Repeat(Subset(np.arange(N)), FOLDS, 4, True)


def simulate_matrix(seed=0):
    X = np.random.default_rng(seed).normal(size=(N, 120)) * np.linspace(1, 5, 120)
    X[:, :10] += 1.2 * Y[:, None]
    return X


def build_dataset(X, y=Y):
    ids = [f"s{i:02}" for i in range(N)]
    return AnalysisDataset(
        X, ids, [f"g{j}" for j in range(X.shape[1])], {"label": list(map(str, y))}
    )


def compute_scores(X, pipeline_spec, y=Y, repeats=(REPEAT,)):
    return cross_validate(
        build_dataset(X, y), CrossValidationPlan(list(repeats), np.arange(N)), [pipeline_spec]
    )[0]


def select_grid_indices(scores):
    return [
        tune_grid(scores, tuning, False).index for _, tuning in iter_outer_splits(scores, False)
    ]


@pytest.mark.parametrize("seed", range(10))
def test_assign_folds_stratifies_and_keeps_groups(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat([0, 1, 2], rng.integers(5, 30, 3)))
    folds = assign_folds(labels, np.arange(len(labels)), Classification(list("abc")), 5, rng)
    counts = pd.crosstab(folds, labels)
    assert counts.shape == (5, 3)
    assert (counts.max() - counts.min()).max() <= 1

    groups = np.repeat(np.arange(len(labels)), rng.integers(1, 4, len(labels)))
    folds = assign_folds(labels[groups], groups, Classification(list("abc")), 5, rng)
    assert pd.Series(folds).groupby(groups).nunique().max() == 1
    assert pd.crosstab(folds, labels[groups]).min().min() >= 1


@pytest.mark.parametrize("outer_folds", [4, 1])
def test_inner_splits_exclude_outer_fold(outer_folds):
    splits = list(replace(REPEAT, outer_folds=outer_folds).iter_splits(0))
    for split in splits:
        assert not set(split.train) & set(split.test)
    for fold in range(outer_folds):
        tuning = [split for split in splits if (split.inner_of == fold).any()]
        assert all((FOLDS[split.train] != fold).all() for split in tuning)
        tuning_samples = np.concatenate([split.test[split.inner_of == fold] for split in tuning])
        assert sorted(tuning_samples) == np.flatnonzero(fold != FOLDS).tolist()


def test_draw_subset_samples_without_replacement():
    subset = draw_subset((219, 20531), np.random.default_rng(0), samples=136, genes=912)
    assert (len(set(subset.samples)), len(set(subset.genes))) == (136, 912)
    with pytest.raises(InputError, match="cannot draw 136 samples from data that have 100"):
        draw_subset((100, 20531), np.random.default_rng(0), samples=136)


def test_cross_validate_matches_sklearn_pipeline():
    X = simulate_matrix()
    scores = compute_scores(X, PipelineSpec("m", "ridge_logistic", GRID))
    rows = scores.rows
    for fold, other in np.unique(rows[["fold", "inner_of"]]).tolist():
        train = (fold != FOLDS) & (other != FOLDS)
        selected = (rows["fold"] == fold) & (rows["inner_of"] == other)
        for index, lam in enumerate(GRID):
            n = train.sum()  # scikit-learn's SD divides by n, ours by n - 1
            reference = LogisticRegression(
                alpha=n * n * lam / (n - 1), solver="newton-cg", tol=1e-12
            )
            pipeline = make_pipeline(StandardScaler(), reference).fit(X[train], Y[train])
            expected = pipeline.decision_function(X[rows["sample"][selected]])
            np.testing.assert_allclose(
                np.diff(scores.values[index, selected])[:, 0], expected, atol=1e-4
            )


@pytest.mark.parametrize("method", ["dwd", "svm", "mdp", "mean_difference"])
def test_span_coordinates_match_gene_space_scores(monkeypatch, method):
    pipeline_spec = PipelineSpec("m", method, [0.1] if method in ("dwd", "svm") else [None])
    reduced = compute_scores(simulate_matrix(), pipeline_spec)
    monkeypatch.setattr(PipelineSpec, "uses_inner_products", False)
    whole = compute_scores(simulate_matrix(), pipeline_spec)
    np.testing.assert_allclose(reduced.values, whole.values, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("method", ["dwd", "sparse_dwd", "shrunken_centroids"])
def test_held_out_sample_does_not_leak(method):
    pipeline_spec = PipelineSpec("m", method, [0.5, 0.1], "relative")
    X, y = simulate_matrix(), Y.copy()
    before = compute_scores(X, pipeline_spec)
    X[0], y[0] = 1000 * X[0], 1 - y[0]
    after = compute_scores(X, pipeline_spec, y)
    rows = before.rows
    tested = (rows["fold"] == 0) & (rows["inner_of"] == OUTER) & (rows["sample"] != 0)
    same = tested | (rows["inner_of"] == 0)
    np.testing.assert_array_equal(before.values[:, same], after.values[:, same])
    assert select_grid_indices(before)[0] == select_grid_indices(after)[0]
    assert not np.allclose(before.values[:, ~same], after.values[:, ~same])


def test_select_candidate_breaks_ties_by_loss_then_order():
    y = np.array([0] * 8 + [1] * 2)

    def build_candidate(margins):
        return np.outer(np.array(margins) * (2 * y - 1), [-1.0, 1.0])

    misses_small, misses_large = (
        build_candidate([1] * 9 + [-1]),
        build_candidate([-1] * 2 + [1] * 8),
    )
    assert select_candidate([misses_large, misses_small], y, balanced=False) == 1
    assert select_candidate([misses_small, misses_large], y, balanced=True) == 1
    small_margins, large_margins = build_candidate([1] * 5 + [0.01] * 5), build_candidate([1] * 10)
    assert (
        select_candidate([small_margins, large_margins, 3 * large_margins], y, balanced=False) == 1
    )


def test_study_tables_match_scores():
    scores = compute_scores(simulate_matrix(), PipelineSpec("m", "shrunken_centroids", [2, 1, 0]))
    splits = tables.build_split_table(tables.build_sample_table("e", scores, False), False)
    errors = tables.build_error_table(splits)
    outer = scores.rows["inner_of"] == OUTER
    wrong = scores.values[:, outer].argmax(axis=2) != scores.rows["label"][outer]
    by_fold = wrong.reshape(3, 4, 10).mean(axis=2)
    np.testing.assert_allclose(errors["error"], by_fold.mean(axis=1))
    np.testing.assert_allclose(errors["se"], by_fold.std(axis=1, ddof=1) / 2)
    chosen = [by_fold[index, fold] for fold, index in enumerate(select_grid_indices(scores))]
    nested = tables.build_nested_table(splits, errors).iloc[0]
    assert nested["error"] == pytest.approx(np.mean(chosen))
    assert nested["minimum"] == errors["error"].min()


def test_repeated_test_set_keeps_binomial_standard_error():
    fixed, mislabelled = replace(REPEAT, outer_folds=1), np.r_[1 - Y[:2], Y[2:]]
    scores = compute_scores(
        simulate_matrix(), PipelineSpec("m", "shrunken_centroids", [1]), mislabelled, [fixed] * 3
    )
    splits = tables.build_split_table(
        tables.build_sample_table("e", scores, False), scores.has_test_set
    )
    [(error, se)] = tables.build_error_table(splits)[["error", "se"]].to_numpy()
    assert 0 < error < 1
    assert se == pytest.approx(np.sqrt(error * (1 - error) / 10))


@pytest.mark.parametrize("job_count", [1, 3, 40])
def test_merge_scores_is_invariant_to_division_of_splits_and_grid(job_count):
    dataset = replace(build_dataset(simulate_matrix()), scale="log")
    plan = CrossValidationPlan([REPEAT, replace(REPEAT, folds=FOLDS[::-1])], np.arange(N))
    grids = [2, 1, 0], [2], [1, 0]
    whole, *halves = (PipelineSpec("m", "shrunken_centroids", grid) for grid in grids)
    parts = [
        scores
        for job in reversed(range(job_count))  # there are only 20 splits
        for pipeline in halves
        for scores in cross_validate(dataset, plan, [pipeline], splits=plan.splits[job::job_count])
    ]
    (expected, expected_arrays), (actual, arrays) = map(
        encode_object, (cross_validate(dataset, plan, [whole]), merge_scores(parts))
    )
    assert actual == expected
    np.testing.assert_allclose(arrays.pop("0.values"), expected_arrays.pop("0.values"), atol=1e-12)
    np.testing.assert_equal(arrays, expected_arrays)
