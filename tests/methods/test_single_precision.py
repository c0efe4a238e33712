"""Wide training matrices in single precision give the fits of double precision, without a copy."""

import gc
import tracemalloc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hdlss import methods
from hdlss.methods.contract import Training
from hdlss.methods.shared.centroids import ClassMoments

pytestmark = pytest.mark.filterwarnings("error")

NAMES = [
    name
    for name in methods.list_methods()
    if name != "custom" and not hasattr(methods.load_method(name), "TASKS")
]


def simulate_samples(sizes, p, seed=0):
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(2, len(y), p)) + rng.normal(size=(2, len(y), 3)) @ rng.normal(size=(3, p))
    X[:, :, :60] += rng.normal(size=(len(sizes), 60))[y]
    return X[0].astype(np.float32), y, X[1]


def fit_grid(name, training, unit_of=None):
    method = methods.load_method(name)
    if not method.PARAMETER:
        return method.fit(training, [None], balance=True)
    unit = method.unit(unit_of or training, balance=True)
    return method.fit(training, [unit * value for value in method.GRID], balance=True)


@pytest.mark.parametrize("kind", ["two classes", "three classes", "offset", "copies"])
@pytest.mark.parametrize("name", NAMES)
def test_single_precision_gives_the_scores_of_double(name, kind):
    X, y, new = simulate_samples((9, 12, 15) if kind == "three classes" else (14, 22), 500)
    if kind == "offset":
        X, new = X + np.float32(30), new + 30
    if kind == "copies":
        X[1], X[:, 100:110], X[:, -1] = X[0], X[:, :10], 3
    single, double = Training.from_arrays(X, y), Training.from_arrays(X.astype(float), y)
    assert single.X is X
    for actual, exact in zip(fit_grid(name, single, double), fit_grid(name, double), strict=True):
        expected = exact.scores(new)
        assert_allclose(actual.scores(new), expected, rtol=0, atol=1e-3 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("name", "copies"),
    [("dwd", 0), ("svm", 0), ("sparse_dwd", 0), ("shrunken_centroids", 0), ("rda", 1)],
)
def test_the_matrix_is_not_copied_to_double_precision(name, copies):
    X, y, _ = simulate_samples((80, 80), 8000)
    tracemalloc.start()
    fit_grid(name, Training.from_arrays(X, y))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (copies + 1) * X.nbytes


def test_methods_share_moments_and_release_matrix():
    X, y, _ = simulate_samples((14, 22), 500)
    training, matrix = Training.from_arrays(X, y), weakref.ref(X)
    moments = ClassMoments.from_training(training)
    before = moments.means.copy(), moments.squares.copy()
    gc.disable()
    try:
        for name in "rda", "shrunken_centroids", "diagonal_lda", "sparse_dwd", "dwd", "svm":
            fit_grid(name, training)
        assert ClassMoments.from_training(training) is moments
        assert_array_equal((moments.means, moments.squares), before)
        del X, training, moments
        assert matrix() is None
    finally:
        gc.enable()
