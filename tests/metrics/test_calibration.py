"""Calibration and net benefit, against R and direct counts."""

import numpy as np
import pytest
from scipy.special import expit

from hdlss.metrics import calibration

# From R 4.5 on `make_data`: the coefficient of glm(), and its HC0 standard error by unit.
REFERENCE = {
    ("binomial", "slope"): (0.6716283, 0.2193650),
    ("binomial", "intercept"): (0.0194976, 0.2261742),
    ("gaussian", "slope"): (0.8085071, 0.0916671),
    ("gaussian", "intercept"): (0.3718195, 0.0882763),
    ("poisson", "slope"): (0.6664514, 0.0799819),
    ("poisson", "intercept"): (0.0357794, 0.0743022),
}


def make_data(family):
    rng = np.random.default_rng(0)
    predictor, weights = rng.normal(size=120), rng.uniform(0.5, 2, 120)
    true = 0.3 + 0.7 * predictor
    outcomes = {
        "binomial": rng.binomial(1, expit(true)),
        "gaussian": rng.normal(true),
        "poisson": rng.poisson(np.exp(true)),
    }
    return 1.0 * outcomes[family], predictor, weights, np.arange(120) // 2


@pytest.mark.parametrize(("family", "statistic"), REFERENCE)
def test_calibration_matches_r(family, statistic):
    estimate = getattr(calibration, f"estimate_{statistic}")
    value, low, high = estimate(getattr(calibration, f"evaluate_{family}"), *make_data(family))
    t_quantile = 2.000995  # with 59 degrees of freedom
    expected = REFERENCE[family, statistic]
    assert (value, (high - low) / 2 / t_quantile) == pytest.approx(expected, rel=1e-5)


def test_repeated_rows_do_not_narrow_interval():
    data = make_data("binomial")
    once = calibration.estimate_slope(calibration.evaluate_binomial, *data)
    repeated = (np.tile(column, 3) for column in data)
    assert calibration.estimate_slope(calibration.evaluate_binomial, *repeated) == pytest.approx(
        once
    )


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_gaussian_slope_is_scale_invariant(scale):
    y, predictor, *rest = make_data("gaussian")
    expected = calibration.estimate_slope(calibration.evaluate_gaussian, y, predictor, *rest)
    scaled = scale * (y + 100), scale * (predictor + 100)
    actual = calibration.estimate_slope(calibration.evaluate_gaussian, *scaled, *rest)
    assert actual == pytest.approx(expected)


@pytest.mark.parametrize("predictor", [np.linspace(-3, 3, 20), np.zeros(20)])
def test_slope_without_finite_estimate_is_nan(predictor):
    y, family = np.repeat([0.0, 1.0], 10), calibration.evaluate_binomial
    slope = calibration.estimate_slope(family, y, predictor, np.ones(20), np.arange(20))
    assert np.isnan(slope).all()
