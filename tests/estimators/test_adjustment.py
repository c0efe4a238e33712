import cvxpy as cp
import numpy as np
import pytest
import sklearn
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from hdlss import DWDBatchAdjustment, MeanDifference
from hdlss.errors import InputError


def make_batches(sizes, genes=30, seed=0):
    rng, batch = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    return rng.normal(size=(len(batch), genes)) + rng.normal(0, 3, (len(sizes), genes))[
        batch
    ], batch


def test_scikit_learn_checks():
    check_estimator(DWDBatchAdjustment())


def test_the_shift_is_along_the_direction_of_the_published_cone_program():
    X, batch = make_batches([10, 10])
    w, b, slack = cp.Variable(30), cp.Variable(), cp.Variable(20, nonneg=True)
    margins = cp.multiply(2 * batch - 1, X @ w + b) + slack
    cost = 100 / np.median(cdist(X[:10], X[10:])) ** 2
    objective = cp.sum(cp.inv_pos(margins)) + cost * cp.sum(slack)
    cp.Problem(cp.Minimize(objective), [cp.norm(w) <= 1]).solve()
    adjusted = DWDBatchAdjustment().fit_transform(X, batches=batch)
    shift = (X[10:].mean(axis=0) - X[:10].mean(axis=0)) @ w.value * w.value
    np.testing.assert_allclose(X - adjusted, np.outer(batch, shift), atol=0.01)


def test_known_new_and_unstated_batches():
    X, batch = make_batches([20, 15, 10, 12])
    old, new = batch < 3, batch == 3
    adjustment = DWDBatchAdjustment().fit(X[old], batches=batch[old])
    adjusted = adjustment.transform(X, batches=batch)
    means = np.array([adjusted[batch == k].mean(axis=0) for k in range(4)])
    assert cdist(means, means).max() < 0.15 * np.linalg.norm(X[new].mean(0) - X[old].mean(0))
    np.testing.assert_array_equal(adjustment.transform(X[old]), adjusted[old])
    with pytest.raises(InputError, match="one for each of 57 rows"):
        adjustment.transform(X, batches=batch[1:])


def test_pipeline_routes_batches():
    X, batch = make_batches([21, 21, 21], genes=200)
    y = np.arange(63) % 2
    X[:, :20] += 1.2 * y[:, None]
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(DWDBatchAdjustment(), MeanDifference())
        adjusted = cross_val_score(pipeline, X, y, params={"batches": batch})
    assert adjusted.mean() > 0.9 > cross_val_score(MeanDifference(), X, y).mean()
