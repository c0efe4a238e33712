"""AdaBoost and its trees against scikit-learn's."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier
from support import reference_data

from hdlss import AdaBoost
from hdlss.errors import InputError, SmallClassWarning
from hdlss.methods import adaboost
from hdlss.methods.contract import Training
from hdlss.solvers import trees


def make_reference_tree():
    return DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7, random_state=0)


def make_noisy_classes(n_classes, p, decimals=3):
    """In single precision, as scikit-learn's trees see them."""
    rng, y = np.random.default_rng(n_classes), np.arange(300) % n_classes
    X = rng.normal(size=(300, p)) + rng.normal(size=(n_classes, p))[y] / 2
    return X.round(decimals).astype(np.float32).astype(float), y


@pytest.mark.parametrize("decimals", [0, 3], ids=["ties", "distinct"])
@pytest.mark.parametrize("n_classes", [2, 3, 5, 7, 11])
def test_split_impurity_matches_scikit_learn(n_classes, decimals):
    """Equally good splits abound, so each node is compared with a stump on its own samples."""
    X, y = make_noisy_classes(n_classes, 6, decimals)
    weights = np.random.default_rng(0).lognormal(sigma=2, size=len(y))
    tree, fitted = trees.TreeBuilder.from_samples(X, y, np.ones(len(y)), 20, 7).grow_tree(weights)

    def compute_impurity(rows):
        totals = np.bincount(y[rows], weights[rows])
        return totals.sum() - totals @ totals / totals.sum()

    reach = {0: np.arange(len(y))}
    for node, (gene, threshold, (left, right), label) in enumerate(zip(*tree, strict=True)):
        rows = reach[node]
        stump = make_reference_tree().set_params(max_depth=1).fit(X[rows], y[rows], weights[rows])
        leaves = stump.apply(X[rows])
        reference = sum(compute_impurity(rows[leaves == leaf]) for leaf in set(leaves))
        if left == node:
            assert compute_impurity(rows) == pytest.approx(reference, abs=1e-9)
            assert label == np.bincount(y[rows], weights[rows]).argmax()
            assert_array_equal(fitted[rows], label)
        else:
            above = X[rows, gene] > threshold
            reach[left], reach[right] = rows[~above], rows[above]
            assert compute_impurity(reach[left]) + compute_impurity(reach[right]) == pytest.approx(
                reference
            )
    assert len(reach) > 15


@pytest.mark.parametrize("skew", [0, 3, 15])
@pytest.mark.parametrize("n_classes", [2, 5, 40])
def test_split_gain_respects_bound(n_classes, skew):
    X, y = make_noisy_classes(n_classes, 150)
    shares = np.random.default_rng(0).lognormal(sigma=skew, size=len(y))
    shares /= shares.sum()
    priors, grower = (
        np.bincount(y, shares),
        trees.TreeBuilder.from_samples(X, y, np.ones(len(y)), 20, 7),
    )
    rows, classes = np.arange(len(y)), np.arange(n_classes)
    bounds = trees._bound_gains(grower, grower.order, 0, rows, shares, priors, classes)

    by_place = (np.eye(n_classes)[y] * shares[:, None])[X.T.argsort(axis=1)]
    below, above = by_place.cumsum(axis=1), by_place[:, ::-1].cumsum(axis=1)[:, ::-1]
    purity = [(side**2).sum(axis=2) / side.sum(axis=2) for side in (below[:, 6:-7], above[:, 7:-6])]
    gains = (sum(purity) - priors @ priors).max(axis=1)
    assert (gains <= bounds).all()
    if shares.min() > 1e-12:  # where a side can weigh next to nothing, rounding raises the bound
        assert_allclose(bounds, gains, atol=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3, 7])
def test_votes_equal_scikit_learns(n_classes):
    X, y = make_noisy_classes(n_classes, 1)  # one gene, so that no two genes tie
    weights = np.random.default_rng(0).uniform(1, 1.001, len(y))  # nor two classes in a leaf
    reference = AdaBoostClassifier(make_reference_tree(), n_estimators=25, random_state=0).fit(
        X, y, weights
    )
    ours = AdaBoost(25).fit(X, y, weights)
    assert_allclose(ours.model_.votes, reference.estimator_weights_)
    new = np.random.default_rng(1).normal(size=(500, 1))
    assert_array_equal(ours.predict(new), reference.predict(new))


def make_tied_data(kind, seed):
    """Leaves whose classes tie; nodes all but pure, where rounding is large; genes much alike."""
    rng = np.random.default_rng(seed)
    n, p, n_classes, signal = {
        "mixed leaves": (150, 100, 3, 0.1),
        "nearly pure nodes": (640, 2000, 5, 0.5),
        "binary genes": (60, 2000, 2, 0.05),
    }[kind]
    y = np.arange(n) % n_classes
    X = rng.normal(size=(n, p)) + signal * rng.standard_t(5, size=(n_classes, p))[y]
    return (X > 0.8) * 1.0 if kind == "binary genes" else X, y


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["mixed leaves", "nearly pure nodes", "binary genes"])
def test_ties_ignore_the_order_of_samples_genes_and_classes(kind, seed):
    X, y = make_tied_data(kind, seed)
    new = np.random.default_rng(0).permuted(X, axis=0)
    (model,) = adaboost.fit(Training.from_arrays(X, y), [20])
    (mirrored,) = adaboost.fit(Training.from_arrays(X[::-1, ::-1], y.max() - y[::-1]), [20])
    assert_allclose(mirrored.scores(new[:, ::-1])[:, ::-1], model.scores(new), atol=1e-9)


def test_a_grid_equals_single_fits():
    X, y, _ = reference_data("breast")
    training, sizes = Training.from_arrays(X, (y > 0).astype(int)), [12, 1, 5]
    for size, model in zip(sizes, adaboost.fit(training, sizes), strict=True):
        assert len(model.votes) == size
        assert_array_equal(model.scores(X), adaboost.fit(training, [size])[0].scores(X))


def test_boosting_stops_at_a_tree_without_error():
    low, high = 1.0, np.nextafter(1.0, 2)  # no threshold lies between them
    model = AdaBoost().fit(np.repeat([[low], [high]], 20, axis=0), np.repeat([0, 1], 20))
    assert model.n_trees_ == 1
    assert model.predict([[low], [high]]).tolist() == [0, 1]


def test_thousands_of_rounds_stay_finite():
    X, y, _ = reference_data("breast")
    model = AdaBoost(3000, balance=False).fit(X[:, :3], y)
    assert np.isfinite(model.decision_function(X[:, :3])).all()
    assert model.score(X[:, :3], y) == 1


def test_ignored_minority_class_warns():
    y = np.repeat([0, 1], [10, 50])
    X = np.random.default_rng(0).normal(size=(60, 1000))
    with pytest.warns(SmallClassWarning):
        AdaBoost().fit(X, y)


@pytest.mark.parametrize("count", [0, 2.5, np.inf, "3"])
def test_invalid_tree_count_raises(count):
    with pytest.raises(InputError, match="give a whole number"):
        AdaBoost(count).fit([[0], [1]], [0, 1])


def test_trees_compile_where_no_cache_can_be_written():
    scope = {}
    exec("def double(x): return 2 * x", scope)  # a function without a file has no cache folder
    assert trees._jit_compile(scope["double"])(4) == 8


def test_the_method_loads_without_numba():
    """So a saved model predicts without waiting for it."""
    code = "import sys, hdlss.methods.adaboost; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
