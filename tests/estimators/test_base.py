"""Folds, tuning, input checks and the policy on unequal classes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone, config_context
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline

from hdlss import DiagonalLDA, MeanDifference, ShrunkenCentroids
from hdlss.errors import InputError, SmallClassWarning
from hdlss.estimators._cross_validation import cross_validate
from hdlss.estimators._folds import build_default_splits
from hdlss.methods import mdp
from hdlss.methods.contract import Training


def make_data(sizes=(12, 18), p=40, shift=1.5):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(0).normal(size=(len(y), p))
    X[:, :3] += shift * y[:, None]
    return X, y


def get_fold_indices(X, y, weights=None, groups=None, **options):
    """Return each sample's fold, or -1 if it is never held out."""
    fold = np.full(len(y), -1)
    for index, (train, test) in enumerate(
        build_default_splits(Training.from_arrays(X, y, weights), 5, groups, **options)
    ):
        assert sorted([*train, *test]) == list(range(len(y)))
        assert set(y[train]) == set(y)
        fold[test] = index
    return fold


def test_default_folds_are_stratified():
    X, y = make_data((7, 12, 23))
    counts = np.zeros((5, 3))
    np.add.at(counts, (get_fold_indices(X, y), y), 1)
    assert np.ptp(counts, axis=0).max() == np.ptp(counts.sum(axis=1)) == 1


@pytest.mark.parametrize("grouped", [False, True])
def test_default_folds_ignore_order_names_rotation_and_shift(grouped):
    X, y = make_data((7, 12, 23))
    rng = np.random.default_rng(1)
    order, rotation = rng.permutation(42), np.linalg.qr(rng.normal(size=(40, 40)))[0]
    groups = rng.integers(0, 20, 42)
    before = get_fold_indices(X, y, groups=groups if grouped else None)
    after = get_fold_indices(
        X[order] @ rotation + 100, 2 - y[order], groups=19 - groups[order] if grouped else None
    )
    assert_array_equal(after, before[order])


def test_precomputed_kernel_gives_same_folds():
    X, y = make_data()
    assert_array_equal(get_fold_indices(X @ X.T, y, precomputed=True), get_fold_indices(X, y))


def test_repeated_rows_and_weights_give_equal_folds():
    X, y = make_data()
    counts = np.arange(30) % 3 + 1
    repeated = get_fold_indices(X.repeat(counts, axis=0), y.repeat(counts))
    assert_array_equal(repeated, get_fold_indices(X, y, counts.astype(float)).repeat(counts))


def test_groups_and_copies_with_opposite_labels_stay_together():
    X, y = make_data()
    X[-1] = X[0]
    fold = get_fold_indices(X, y, groups=np.arange(30) // 2)
    assert_array_equal(fold[::2], fold[1::2])
    assert fold[0] == fold[-1]
    assert set(fold) == set(range(5))


def test_the_only_sample_of_a_class_is_never_held_out():
    X, y = make_data((1, 2, 10))
    assert np.flatnonzero(get_fold_indices(X, y) < 0).tolist() == [0]


def test_cross_validation_in_the_span_equals_refits_on_the_genes():
    X, y = make_data((8, 10, 12), p=100)
    splits = build_default_splits(Training.from_arrays(X, y), 5)
    expected = [
        mdp.fit(Training.from_arrays(X[train], y[train]), [None])[0].scores(X[test])
        for train, test in splits
    ]
    held_out = cross_validate(mdp, Training.from_arrays(X, y), [None], splits)
    assert_allclose(held_out.scores[0], np.vstack(expected), atol=1e-9)


@pytest.mark.parametrize("cv", [StratifiedKFold(3), GroupKFold(3)], ids=repr)
def test_tuning_equals_a_grid_search(cv):
    X, y = make_data(shift=0.8)
    groups = np.arange(30) % 6 if isinstance(cv, GroupKFold) else None
    model = ShrunkenCentroids([0, 2, 0.5, 1], cv=cv).fit(X, y, groups=groups)
    search = GridSearchCV(ShrunkenCentroids(), {"threshold": [2, 1, 0.5, 0]}, cv=cv)
    search.fit(X, y, groups=groups)
    assert_allclose(model.cv_losses_, 1 - search.cv_results_["mean_test_score"])
    assert_allclose(model.coef_, search.best_estimator_.coef_)


def test_ties_select_simplest_model():
    model = ShrunkenCentroids([0, 2, 1]).fit(*make_data(shift=10))
    assert not model.cv_losses_.any()
    assert model.threshold_ == 2


def test_auto_keeps_the_published_rule_where_it_recalls_the_small_class():
    assert not MeanDifference().fit(*make_data((10, 50), shift=3)).balanced_


def test_auto_balances_where_the_small_class_is_ignored():
    X, y = make_data((10, 50), p=1000, shift=2.5)
    model = MeanDifference().fit(X, y)
    assert model.balanced_
    assert model.intercept_ == MeanDifference(balance=True).fit(X, y).intercept_
    assert not MeanDifference(balance=False).fit(X, y).balanced_


def test_auto_warns_where_balancing_cannot_help():
    X, y = make_data((1, 20), p=1000)
    with pytest.warns(SmallClassWarning, match="class 'rare'") as caught:
        DiagonalLDA().fit(X, np.array(["rare", "common"])[y])
    assert caught[0].filename == __file__


def test_zero_weight_class_is_dropped():
    X, y = make_data((10, 10, 10))
    assert MeanDifference().fit(X, y, sample_weight=y != 1).classes_.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({"balance": "yes"}, {}, "balance is 'yes'"),
        ({"cv": 1}, {}, "cv is 1"),
        ({"cv": "five"}, {}, "cv is 'five'"),
        ({"cv": []}, {}, "no splits"),
        ({"cv": KFold(2)}, {}, "without one of the classes"),
        ({"threshold": []}, {}, r"threshold is \[\]"),
        ({}, {"groups": [1, 2]}, "groups has shape"),
        ({}, {"groups": np.repeat([0, 1], [12, 18])}, "cannot be tuned"),
        ({}, {"sample_weight": np.ones(3)}, "sample_weight has shape"),
        ({}, {"sample_weight": -np.ones(30)}, "negative"),
    ],
)
def test_invalid_parameters_raise(parameters, arguments, message):
    with pytest.raises(InputError, match=message):
        ShrunkenCentroids(**parameters).fit(*make_data(), **arguments)


def test_default_folds_handle_equidistant_samples():
    X, y = make_data((15, 15), p=200)
    X = np.tile(np.median(X, axis=0) < X, (2, 1)).astype(float)
    fold = get_fold_indices(X, np.tile(y, 2))
    assert_array_equal(np.bincount(fold), [12] * 5)
    assert_array_equal(fold[:30], fold[30:])  # copies stay together
    assert_array_equal(get_fold_indices(X @ X.T, np.tile(y, 2), precomputed=True), fold)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_missing_labels_and_groups_are_refused(missing):
    X, y = make_data()
    names = ["a", "b", missing] * 10
    with pytest.raises(InputError, match="y has 10 missing values"):
        MeanDifference().fit(X, names)
    with pytest.raises(InputError, match="groups has 10 missing values"):
        MeanDifference().fit(X, y, groups=names)


def test_identical_rows_predict_class_priors():
    model = ShrunkenCentroids().fit(np.zeros((20, 5)), np.repeat([0, 1], [8, 12]))
    assert_allclose(model.predict_proba(np.ones((1, 5))), [[0.4, 0.6]])


def test_tuning_on_duplicate_rows_raises():
    with pytest.raises(InputError, match="identical rows"):
        ShrunkenCentroids().fit(np.eye(2).repeat(10, axis=0), np.repeat([0, 1], 10))


def test_a_failed_fit_leaves_no_model():
    X, y = make_data()
    model = ShrunkenCentroids(1.0).fit(X, y)
    with pytest.raises(InputError):
        model.set_params(threshold=-1).fit(X, y + 5)
    with pytest.raises(NotFittedError):  # and not the old rule under the new class names
        model.predict(X)


def test_cv_none_means_five_folds():
    X, y = make_data(shift=0.5)
    losses = [ShrunkenCentroids(cv=cv).fit(X, y).cv_losses_ for cv in (None, 5)]
    assert_array_equal(*losses)


def test_cv_accepts_tuple_indices():
    X, y = make_data(shift=0.5)
    splits = list(StratifiedKFold(3).split(X, y))
    as_tuples = [(tuple(train), tuple(test)) for train, test in splits]
    losses = [ShrunkenCentroids(cv=cv).fit(X, y).cv_losses_ for cv in (splits, as_tuples)]
    assert_array_equal(*losses)


def test_scalar_sample_weight_applies_to_every_row():
    X, y = make_data()
    fits = [DiagonalLDA().fit(X, y, sample_weight=weight) for weight in (2.0, np.full(30, 2.0))]
    assert_array_equal(fits[0].coef_, fits[1].coef_)


def test_metadata_routing_passes_groups_by_default():
    X, y = make_data(shift=0.5)
    groups, model = np.arange(30) % 6, ShrunkenCentroids(cv=GroupKFold(3))
    expected = model.fit(X, y, groups=groups).cv_losses_
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(clone(model)).fit(X, y, groups=groups)
    assert_array_equal(pipeline[-1].cv_losses_, expected)
