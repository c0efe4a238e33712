import numpy as np
import pytest
from scipy import optimize, special

from hdlss.solvers.calibration import fit_softmax_calibration, fit_temperature, softmax


@pytest.mark.parametrize("n_classes", [2, 3, 6])
@pytest.mark.parametrize("margin", [0.7, 3, 50])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_temperature_minimises_the_smoothed_cross_entropy(n_classes, margin, scale):
    rng = np.random.default_rng(n_classes)
    y, weights = np.arange(90) % n_classes, rng.uniform(0.5, 2, 90)
    own = np.eye(n_classes)[y]
    scores = rng.normal(size=own.shape) + margin * own
    smoothing = 1 / (np.bincount(y, weights)[y, None] + 2)
    targets = own * (1 - smoothing) + (1 - own) * smoothing / (n_classes - 1)

    def loss(log_t):
        return -weights @ (targets * special.log_softmax(np.exp(log_t) * scores, axis=1)).sum(1)

    expected = np.exp(optimize.minimize_scalar(loss).x)
    assert fit_temperature(scale * scores, y, weights) * scale == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("margin", [0, -1])
def test_uninformative_scores_give_uniform_probabilities(margin):
    y = np.arange(20) % 2
    scores = margin * np.eye(2)[y]
    t = fit_temperature(scores, y, np.ones(20))
    assert t > 0
    assert softmax(t * scores) == pytest.approx(0.5, abs=1e-3)


def test_softmax_does_not_overflow():
    scores = np.array([[1e4, 0, -1e4], [1, 2, 3]])
    assert softmax(scores) == pytest.approx(special.softmax(scores, axis=1))


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("margin", [1, 50])
def test_offsets_minimise_cross_entropy(n_classes, margin):
    rng = np.random.default_rng(n_classes)
    y = np.arange(100) % n_classes
    own, smoothing = np.eye(n_classes)[y], 1 / (100 / n_classes + 2)
    scores = rng.exponential(size=own.shape) * (1 + margin * own) + rng.normal(size=n_classes)
    targets = own * (1 - smoothing) + (1 - own) * smoothing / (n_classes - 1)

    def logits(point):
        return point[0] * scores + point[1:]

    best = optimize.minimize(
        lambda point: -np.sum(targets * special.log_softmax(logits(point), axis=1)),
        np.zeros(n_classes + 1),
    )
    t, offsets = fit_softmax_calibration(scores, y, np.ones(100))
    assert softmax(t * (scores + offsets)) == pytest.approx(softmax(logits(best.x)), abs=1e-5)
