import numpy as np
from numpy.testing import assert_allclose

from hdlss.solvers.space import Space, compute_span_coordinates


def test_span_coordinates_keep_inner_products_under_an_offset():
    train, test = np.random.default_rng(0).normal(size=(2, 12, 9000))
    mean = train.mean(axis=0)
    inside, projected = compute_span_coordinates(train + 1e6, test + 1e6)
    assert_allclose(inside @ inside.T, (train - mean) @ (train - mean).T, atol=1e-6)
    assert_allclose(projected @ inside.T, (test - mean) @ (train - mean).T, atol=1e-6)


def test_coordinates_have_no_rounding_axis():
    for seed in range(300):
        X = np.random.default_rng(seed).normal(size=(8, 1000))
        X[-1] = X[0]
        assert Space(X).coordinates.shape == (8, 6)
