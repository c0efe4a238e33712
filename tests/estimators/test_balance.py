"""The balanced rule is right both among many features and among few, skewed ones."""

import numpy as np
import pytest
from sklearn.base import clone
from support import reference_data

from hdlss import (
    DWD,
    DWDCV,
    MaximalDataPiling,
    MeanDifference,
    RegularizedDiscriminant,
    RidgeLogistic,
)


def compute_recalls(model, X, y):
    return np.bincount(y, model.predict(X) == y) / np.bincount(y)


@pytest.mark.parametrize(
    "model",
    [
        DWD(),
        RidgeLogistic(lam=0.01, balance=True),
        MaximalDataPiling(balance=True),
        RegularizedDiscriminant(gamma=0.6, balance=True),
        RegularizedDiscriminant(alpha=0.3, gamma=0.6, balance=True),
    ],
    ids=repr,
)
def test_balancing_keeps_accuracy_on_skewed_data(model):
    X, signs, _ = reference_data("breast")
    y, rng = (signs > 0).astype(int), np.random.default_rng(0)
    gains = []
    for _ in range(10):
        train = rng.random(len(y)) < 0.7
        both = model, clone(model).set_params(balance=False)
        ours, textbook = (
            compute_recalls(m.fit(X[train], y[train]), X[~train], y[~train]) for m in both
        )
        gains.append(ours.mean() - textbook.mean())
    assert np.mean(gains) > -0.005


@pytest.mark.parametrize("model", [DWD(), MaximalDataPiling(balance=True)], ids=repr)
def test_discrete_feature_ties_are_not_duplicates(model):
    counts = [32, 8, 40, 160]
    X, y = np.repeat([[0], [1], [0], [1]], counts, axis=0), np.repeat([0, 0, 1, 1], counts)
    assert model.fit(X, y).predict([[0], [1]]).tolist() == [0, 1]


def test_balanced_dwd_recalls_minority_class():
    y, found = np.repeat([0, 1, 0, 1], [10, 50, 200, 200]), []
    for seed in range(20):
        X = np.random.default_rng(seed).normal(size=(len(y), 1000))
        X[:, 0] += 2.2 * (2 * y - 1)
        models = DWD(), DWD(balance=False)
        found.append(
            [compute_recalls(model.fit(X[:60], y[:60]), X[60:], y[60:]) for model in models]
        )
    balanced, textbook = np.mean(found, axis=0)
    assert balanced.min() >= 0.65
    assert textbook[0] < 0.05


def make_patient_data(seed, sizes=(10, 50)):
    """Three much alike samples from each patient, and 200 new patients of each class."""
    rng, count = np.random.default_rng(seed), sum(sizes)
    classes = np.arange(len(sizes))
    patient = np.append(np.arange(count).repeat(3), count + np.arange(200 * len(sizes)))
    y = np.append(classes.repeat(sizes), classes.repeat(200))[patient]
    X = rng.normal(size=(patient[-1] + 1, 1000))[patient] + 0.4 * rng.normal(size=(len(y), 1000))
    X += 1.2 * (np.arange(1000) // 10 == y[:, None])
    train = patient < count
    return (X[train], y[train], None, patient[train]), (X[~train], y[~train])


@pytest.mark.parametrize("sizes", [(10, 50), (10, 20, 40)])
@pytest.mark.parametrize(
    "model", [DWD(), DWDCV(), RidgeLogistic(), MaximalDataPiling(), MeanDifference()], ids=repr
)
def test_grouped_fit_recalls_minority_class(model, sizes):
    found = []
    for seed in range(4):
        training, (new, truth) = make_patient_data(seed, sizes)
        found.append(compute_recalls(model.fit(*training), new, truth))
    assert np.mean(found, axis=0).min() > 0.6
    decisions = np.squeeze(new @ model.coef_.T + model.intercept_)
    np.testing.assert_allclose(decisions, model.decision_function(new), atol=1e-9)


@pytest.mark.parametrize("balance", [False, True])
def test_grouped_dwd_is_calibrated(balance):
    excesses = []
    for seed in range(5):
        training, (new, truth) = make_patient_data(seed, (25, 25))
        model = DWD(balance=balance).fit(*training)
        excesses.append(model.predict_proba(new).max(axis=1).mean() - model.score(new, truth))
    assert abs(np.mean(excesses)) < 0.05


@pytest.mark.parametrize("groups", [[0] * 6 + [1] * 6, [0] * 6 + [1, 1, 2, 2, 3, 3]])
def test_single_group_class_keeps_ungrouped_threshold(groups):
    X, y = np.random.default_rng(0).normal(size=(12, 30)), np.repeat([0, 1], 6)
    assert DWD().fit(X, y, groups=groups).intercept_ == DWD().fit(X, y).intercept_
