"""Paths, the genes that they select, and the balanced cut."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from support import reference_data

from hdlss import LassoLogistic, SparseDWD, SparseDWDCV, sparse_dwd_path
from hdlss.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::hdlss.errors.ConvergenceWarning")


@pytest.mark.parametrize("name", ["breast", "two", "four"])
def test_the_path_starts_where_the_first_gene_enters(name):
    X, y, weights = reference_data(name)
    first = sparse_dwd_path(X, y, sample_weight=weights).l1s[0]
    path = sparse_dwd_path(X, y, [first, first * (1 - 1e-6)], sample_weight=weights)
    assert [np.count_nonzero(coef) for coef in path.coef] == [0, 1]
    assert SparseDWD(balance=False).fit(X, y, weights).l1_ == pytest.approx(first / 10)


@pytest.mark.parametrize("name", ["two", "four"])
def test_a_path_in_any_order_equals_single_fits(name):
    X, y, _ = reference_data(name)
    l1s = [0.05, 10.0, 0.002, 0.2, 0.05]
    path = sparse_dwd_path(X, y, l1s, l2=0.01)
    for l1, coef, intercept in zip(l1s, path.coef, path.intercept, strict=True):
        single = SparseDWD(l1, 0.01, balance=False).fit(X, y)
        assert_allclose(coef, single.coef_.squeeze(), atol=1e-6)
        assert_allclose(intercept, single.intercept_.squeeze(), atol=1e-6)


@pytest.mark.parametrize("kind", [SparseDWD, LassoLogistic])
def test_each_of_many_classes_is_fitted_against_the_rest(kind):
    X, y, _ = reference_data("four")
    model = kind(0.05, balance=False).fit(X, y)
    for k in range(4):
        alone = kind(0.05, balance=False).fit(X, y == k)
        assert_allclose(model.decision_function(X)[:, k], alone.decision_function(X), atol=1e-6)


def test_duplicate_genes_share_coefficient():
    X, y, _ = reference_data("two")
    coef = SparseDWD(0.1).fit(X, y).coef_[0]
    tripled = SparseDWD(0.1).fit(np.hstack([X, 7 - X, X]), y).coef_[0]
    assert_allclose(tripled, np.concatenate([coef, -coef, coef]) / 3, atol=1e-6)


def test_the_choice_of_l1_is_that_of_a_grid_search():
    X, y, _ = reference_data("two")
    l1s, folds = [0.6, 0.3, 0.1, 0.01], StratifiedKFold(5)
    search = GridSearchCV(SparseDWD(), {"l1": l1s}, cv=folds, scoring="balanced_accuracy").fit(X, y)
    model = SparseDWDCV(l1s, cv=folds).fit(X, y)
    assert_allclose(model.cv_losses_, 1 - search.cv_results_["mean_test_score"])
    assert_array_equal(model.coef_, search.best_estimator_.coef_)


@pytest.mark.parametrize("kind", [SparseDWD, LassoLogistic])
def test_balanced_threshold_recalls_minority_class_with_dense_signal(kind):
    y = np.repeat([0, 1, 0, 1], [10, 50, 200, 200])
    recalls = {False: [], True: []}
    for seed in range(12):
        X = np.random.default_rng(seed).normal(size=(len(y), 1000))
        X[:, :25] += 0.44 * (2 * y[:, None] - 1)
        for balance, found in recalls.items():
            predicted = kind(0.03, balance=balance).fit(X[:60], y[:60]).predict(X[60:])
            found.append((predicted == y[60:]).reshape(2, 200).mean(axis=1))
    assert np.mean(recalls[False], axis=0)[0] < 0.5  # the published rule misses most of it
    assert np.mean(recalls[True], axis=0).min() > 0.6


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SparseDWD(0), "l1 penalty is 0"),
        (SparseDWD(np.nan), "l1 penalty is nan"),
        (SparseDWD("0.1"), "l1 penalty is '0.1'"),
        (SparseDWD(l2=-1), "l2 is -1"),
        (SparseDWDCV([0.1, -1]), "l1 penalty is -1"),
        (LassoLogistic(0.1, l2=np.inf), "l2 is inf"),
    ],
)
def test_invalid_penalty_raises(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*reference_data("two")[:2])


def test_an_empty_path_is_refused():
    with pytest.raises(InputError, match="l1s is empty"):
        sparse_dwd_path(*reference_data("two")[:2], [])


@pytest.mark.parametrize("estimator", [SparseDWD, SparseDWDCV, LassoLogistic])
def test_no_gene_is_selected_for_rounding(estimator):
    X = np.random.default_rng(0).normal(size=(30, 80))
    y = np.arange(30) % 2
    assert not estimator().fit(np.vstack([X, X]), np.append(y, 1 - y)).support_.any()
