import numpy as np
import pytest

from hdlss.methods import dwd, svm
from hdlss.methods.contract import Training
from hdlss.study.simulations import SIMULATIONS, simulate
from hdlss.utils.seeds import derive_rng


@pytest.mark.parametrize("name", SIMULATIONS)
def test_shape_and_seeding(name):
    X, y = simulate(name, derive_rng(1, name, 0), 25, 40)
    assert X.shape == (50, 40)
    assert y.tolist() == [0] * 25 + [1] * 25
    np.testing.assert_array_equal(X, simulate(name, derive_rng(1, name, 0), 25, 40)[0])
    assert not np.array_equal(X, simulate(name, derive_rng(1, name, 1), 25, 40)[0])


@pytest.mark.parametrize(("n", "near", "far"), [(25, 3, 2), (100, 10, 10)])
def test_outlier_counts_are_exact(n, near, far):
    X, y = simulate("outliers", derive_rng(0), n, 10)
    for side in (0, 1):
        first = X[y == side, 0] * (2 * side - 1)
        assert (abs(first - 100) < 8).sum() == near
        assert (abs(first - 500) < 8).sum() == far


def test_wobble_pairs_share_their_coordinate():
    X, y = simulate("marron_wobble", derive_rng(0), 25, 40)
    assert (X[y == 1] == 100).sum() == 5
    np.testing.assert_array_equal(X[y == 1] == 100, X[y == 0] == -100)


@pytest.mark.parametrize(
    ("name", "ratio"), [("spheres", 1 / 49), ("marron_spheres", (1 + 0.22) / (1 - 0.22))]
)
def test_spheres(name, ratio):
    X, y = simulate(name, derive_rng(0), 500, 200)
    np.testing.assert_array_equal(X[:, 100:], X[:, :100] ** 2)
    assert X[y == 1, :100].var() / X[y == 0, :100].var() == pytest.approx(ratio, rel=0.04)


@pytest.mark.parametrize("d", [10, 400])
def test_many_features_preserves_mean_distance(d):
    (spread, y), (single, _) = (
        simulate(name, derive_rng(0), 25, d) for name in ("many_features", "gaussian")
    )
    shift = (spread - single)[y == 1].mean(axis=0) + 2.2 * np.eye(d)[0]
    np.testing.assert_allclose(shift, shift[0])
    assert np.linalg.norm(shift) == pytest.approx(2.2)


@pytest.mark.parametrize(("outliers", "dwd_fails"), [((5, 5), False), ((5, 10), True)])
def test_default_penalty_fails_when_most_pairs_have_outliers(outliers, dwd_fails):
    """The page gives this as a cause. With 5 and 10 in 25, 52% of the pairs have an outlier."""
    rng = derive_rng(0)
    X, y = simulate("gaussian", rng, 25, 100)
    far = np.concatenate([np.arange(25) < count for count in outliers])
    X[far, :2] += np.outer(2 * y[far] - 1, [100, 500])
    X_test, y_test = simulate("marron_outliers", rng, 100, 100)

    def compute_error(method, value):
        [rule] = method.fit(Training.from_arrays(X, y), [value])
        return np.mean(rule.scores(X_test).argmax(axis=1) != y_test)

    assert compute_error(svm, 1000) < 0.15
    assert (compute_error(dwd, None) > 0.3) == dwd_fails
