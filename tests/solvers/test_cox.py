import numpy as np
import pytest
from numpy.testing import assert_allclose
from outcome_support import load_outcome_data, load_outcome_reference

from hdlss.solvers.cox import CoxRisk

pytestmark = pytest.mark.filterwarnings("error")


def compute_efron_loss(f, time, event):
    loss = -f[event].sum()
    for t in np.unique(time[event]):
        tied = np.exp(f[event & (time == t)])
        removed = np.arange(len(tied)) / len(tied) * tied.sum()
        loss += np.log(np.exp(f[time >= t]).sum() - removed).sum()
    return loss / len(f)


def draw_problem(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 30)
    time = rng.integers(0, [1, 4, 10**6][seed % 3], n).astype(float)
    return rng.normal(size=n), time, rng.random(n) < [0.6, 1, 0.3, 0][seed % 4], rng


@pytest.mark.parametrize("seed", range(24))
def test_value_matches_definition_and_weights_repeat_rows(seed):
    f, time, event, rng = draw_problem(seed)
    counts = rng.integers(1, 4, len(f)) if seed >= 12 else np.ones(len(f), int)
    expected = compute_efron_loss(f.repeat(counts), time.repeat(counts), event.repeat(counts))
    actual = CoxRisk(time, event, counts.astype(float)).compute_expansion(f + 1e3).value
    assert actual == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("seed", range(24))
def test_derivatives_match_finite_differences(seed):
    f, time, event, rng = draw_problem(seed)
    risk = CoxRisk(time, event, rng.lognormal(size=len(f)) if seed >= 12 else None)
    value, gradient, curvature = risk.compute_expansion(f)
    identity = np.eye(len(f))
    pairs = [[risk.compute_expansion(f + h * row) for h in (1e-5, -1e-5)] for row in identity]
    hessian = np.array([(above.gradient - below.gradient) / 2e-5 for above, below in pairs])
    root = curvature.multiply_root(identity)
    assert value >= -1e-15
    assert_allclose(gradient, [(a.value - b.value) / 2e-5 for a, b in pairs], atol=1e-9)
    assert_allclose(curvature.multiply(identity), hessian, atol=1e-9)
    assert_allclose(curvature.multiply(f), hessian @ f, atol=1e-9)
    assert_allclose(root @ root.T, hessian, atol=1e-9)


def test_likelihood_and_residuals_match_coxph():
    X, y, _ = load_outcome_data()
    reference = load_outcome_reference("coxph")
    X, expected = X[:, [int(name[1:]) - 1 for name in reference["covariates"]]], reference["efron"]
    expansion = CoxRisk(y["time"], y["event"]).compute_expansion(X @ expected["coefficients"])
    assert -len(X) * expansion.value == pytest.approx(expected["loglik"], abs=1e-8)
    assert_allclose(-len(X) * expansion.gradient, expected["martingale_residuals"], atol=1e-8)
