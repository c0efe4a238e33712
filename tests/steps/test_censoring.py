import numpy as np
import pytest

from hdlss import analyze
from hdlss.steps import normalize
from hdlss.steps.contract import Samples

Y = np.tile([0, 1], 20)


def simulate_logs(seed, gene_count=400):
    rng = np.random.default_rng(seed)
    return rng.normal(25, 2.5, gene_count) + rng.normal(0, 0.7, (len(Y), gene_count))


def fit_and_apply(logs):
    samples = Samples(logs, np.arange(logs.shape[1]), scale="log")
    step = normalize.fit(samples)
    return step, step.apply(samples).values


@pytest.mark.parametrize("seed", range(3))
def test_values_missing_at_random_are_not_censored(seed):
    logs = simulate_logs(seed)
    logs[np.random.default_rng(seed + 100).random(logs.shape) < 0.1] = np.nan
    step, normalized = fit_and_apply(logs)
    assert step.detection_limit is None
    np.testing.assert_array_equal(np.isnan(normalized), np.isnan(logs))


@pytest.mark.parametrize("seed", range(3))
def test_common_limit_removes_difference_between_batch_limits(seed):
    logs = simulate_logs(seed)
    limits = np.where(Y, 23.0, 21.0)[:, None]
    _, normalized = fit_and_apply(np.where(logs < limits, np.nan, logs))
    shares_at_limit = (normalized == np.nanmin(normalized)).mean(axis=1)
    assert (logs < limits)[Y == 1].mean() > 2 * (logs < limits)[Y == 0].mean()
    assert shares_at_limit[Y == 1].mean() == pytest.approx(shares_at_limit[Y == 0].mean(), rel=0.05)


@pytest.mark.parametrize("options", [{}, {"panel": 3}])
def test_markers_below_detection_in_one_class_are_found(options):
    logs = simulate_logs(0)
    logs[:, -10:] += 23 - logs[:, -10:].mean(axis=0) - 7 * (Y[:, None] == 0)
    X = np.where(logs < 20, np.nan, 2**logs)
    result = analyze(X, Y, repeats=1, cores=1, **options)
    assert result.verdict.finding == "separable"
    assert result.summary["balanced_error"][0] <= 0.05
    assert np.mean(result.model.predict(X) == Y) >= 0.95
