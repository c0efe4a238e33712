import numpy as np
import pytest

from hdlss import methods
from hdlss.methods.contract import Training
from hdlss.solvers import products
from hdlss.solvers.products import adjust_lazily, combine_rows, compute_gram, compute_inner_products


def assert_close(actual, expected, tolerance):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-13)])
@pytest.mark.parametrize("rank", [0, 3])
@pytest.mark.parametrize("row_count", [1, 2, 25])
def test_lazy_matrix_matches_dense(dtype, tolerance, rank, row_count):
    rng = np.random.default_rng(0)
    n, p = 30, 20_001
    X, factors, rows = rng.normal(size=(n, p)).astype(dtype), rng.random(p), rng.random(n)
    loadings, offsets = rng.normal(size=(n, rank)), rng.normal(size=(rank, p))
    weights, points = rng.normal(size=(row_count, n)), rng.normal(size=(row_count, p))
    expected = rows[:, None] * (X - loadings @ offsets) * factors
    matrix = adjust_lazily(X, factors, (loadings, offsets), rows)

    assert not isinstance(matrix, np.ndarray)
    assert_close(np.asarray(matrix), expected, tolerance)
    assert_close(matrix[[4, 2], 7:90], expected[[4, 2], 7:90], tolerance)
    assert_close(matrix[-1], expected[-1], tolerance)
    for each in matrix, np.asarray(matrix):
        assert_close(combine_rows(weights, each), weights @ expected, tolerance)
        assert_close(combine_rows(weights[0], each), weights[0] @ expected, tolerance)
        assert_close(compute_inner_products(points, each), points @ expected.T, tolerance)
        assert_close(compute_gram(each), expected @ expected.T, tolerance)
        assert_close(compute_gram(each, float), expected @ expected.T, tolerance)


@pytest.mark.parametrize("name", ["rda", "weighted_dwd", "aligned_dwd"])
@pytest.mark.parametrize("flaw", ["none", "copies", "near copies", "offset", "low rank"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-3), (np.float64, 1e-6)])
def test_methods_match_on_lazy_matrix(monkeypatch, name, flaw, dtype, tolerance):
    rng = np.random.default_rng(1)
    y, batches = np.arange(36) % 3, np.arange(36) // 9
    X = rng.normal(size=(36, 400)) + rng.normal(size=(3, 400))[y] / 2
    if "copies" in flaw:
        X[3] = X[0] + 1e-3 * rng.normal(size=400) * (flaw == "near copies")
    if flaw == "low rank":
        X = X[:, :5] @ rng.normal(size=(5, 400))
    X = (X + (100 if flaw == "offset" else 0)).astype(dtype)
    method = methods.load_method(name)

    def scores(X):
        training = Training.from_arrays(X, y, 1.0 + np.arange(36) % 2, batches)
        values = [method.unit(training) * value for value in (0.9, 0.01)]
        return np.array([rule.scores(X) for rule in method.fit(training, values, balance=True)])

    expected = scores(X.astype(float))
    monkeypatch.setattr(products, "_BLOCK_SIZE", 1_000)
    assert_close(scores(X), expected, tolerance)
