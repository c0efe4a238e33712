import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import pdist

from hdlss import DWD, MeanDifference, diproperm
from hdlss.errors import InputError
from hdlss.solvers import batched_solver
from hdlss.solvers.permutations import permute_labels

pytestmark = pytest.mark.filterwarnings("error")


def make_data(sizes, p, shift=0.0, seed=0):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], sizes)
    return rng.normal(size=(len(y), p)) + rng.normal(size=(len(y), 1)) / 2 + shift * y[:, None], y


@pytest.mark.parametrize(("sizes", "p"), [((15, 15), 200), ((8, 30), 200), ((30, 40), 3)])
@pytest.mark.parametrize(
    "options", [{}, {"C": 50}, {"statistic": "t"}, {"direction": "mean_difference"}]
)
def test_every_statistic_equals_that_of_a_refit(sizes, p, options):
    X, y = make_data(sizes, p, shift=0.3)
    test = diproperm(X, y, 12, random_state=0, **options)
    assert pytest.approx(options.get("C", 100 / np.median(pdist(X)) ** 2)) == test.C
    model = MeanDifference(False) if "direction" in options else DWD(C=test.C, balance=False)
    expected, rows = [], np.arange(len(y))
    for labels in permute_labels(y, rows, 0 * rows, 12, np.random.default_rng(0)):
        coef = model.fit(X, labels).coef_[0]
        high, low = (X[labels == k] @ coef / np.linalg.norm(coef) for k in (1, 0))
        t = stats.ttest_ind(high, low, equal_var=False).statistic
        expected.append(t if "statistic" in options else high.mean() - low.mean())
    observed, null = expected[0], np.array(expected[1:])
    assert_allclose([test.statistic, *test.null_statistics], expected, rtol=1e-3)
    assert test.p_value == (1 + np.sum(null >= observed)) / 13
    assert test.z_score == pytest.approx((observed - null.mean()) / null.std(), abs=1e-2)


def test_newton_fallback_matches_batched_solver(monkeypatch):
    X, y = make_data((10, 14), 50)
    expected = diproperm(X, y, 9, 0).null_statistics
    monkeypatch.setattr(batched_solver, "_MAX_STEPS", 1)
    assert_allclose(diproperm(X, y, 9, 0).null_statistics, expected, rtol=1e-3)


def assert_nominal(p_values):
    for level in 0.05, 0.2, 0.5:
        rejections = int(np.sum(np.array(p_values) <= level + 1e-9))
        assert stats.binomtest(rejections, len(p_values), level).pvalue > 0.001


@pytest.mark.parametrize("runs", [200, pytest.param(2000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("sizes", [(12, 12), (6, 20)])
def test_rejects_at_the_nominal_rate_under_no_signal(sizes, runs):
    assert_nominal([diproperm(*make_data(sizes, 100, seed=i), 19, i).p_value for i in range(runs)])


def test_groups_control_type_one_error():
    grouped, naive = [], []
    for seed in range(200):
        (X, y), rng = make_data((8, 8), 100, seed=seed), np.random.default_rng([seed, 1])
        patient = np.arange(16).repeat(rng.integers(1, 4, 16))
        X, y = X[patient] + 0.3 * rng.normal(size=(len(patient), 100)), y[patient]
        grouped.append(diproperm(X, y, 19, seed, groups=patient).p_value)
        naive.append(diproperm(X, y, 19, seed, direction="mean_difference").p_value)
    assert_nominal(grouped)
    assert np.mean(np.array(naive) <= 0.05) > 0.2


def test_paired_design_detects_within_patient_shift():
    rng = np.random.default_rng(0)
    patient, y = np.arange(30) // 2, np.arange(30) % 2
    X = 0.1 * rng.normal(size=(30, 100)) + rng.normal(size=(15, 100))[patient] + 0.1 * y[:, None]
    assert diproperm(X, y, 99, 0, groups=patient).p_value == 0.01
    assert diproperm(X, y, 99, 0).p_value > 0.5


def test_frames_names_scale_and_offset_change_nothing():
    X, y = make_data((10, 14), 50, shift=0.4)
    plain = diproperm(X, y, 99, 0)
    other = diproperm(pd.DataFrame(2500 * X + 1e6), pd.Series(np.array(["z", "a"])[y]), 99, 0)
    assert other.p_value == plain.p_value
    assert_allclose(other.projections, -2500 * plain.projections, atol=1)
    assert_array_equal(diproperm(X, y, 99, 0).null_statistics, plain.null_statistics)


def test_labels_that_cannot_change_give_no_evidence():
    X, y = make_data((5, 5), 30, shift=3)
    assert diproperm(X, y, 50, 0, groups=y).p_value == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": np.arange(9) % 3}, "compares two"),
        ({"X": np.ones((9, 20))}, "all samples are equal"),
        ({"n_permutations": 0}, "whole number"),
        ({"groups": [1, 2]}, "one for each of 9"),
        ({"direction": "svm"}, "'dwd' or"),
        ({"statistic": "auc"}, "or 't'"),
        ({"C": 0}, "positive"),
    ],
)
def test_invalid_input_raises(changes, message):
    X, y = make_data((4, 5), 20)
    with pytest.raises(InputError, match=message):
        diproperm(**{"X": X, "y": y} | changes)
