import numpy as np
import pytest
from scipy import stats

from hdlss.metrics.comparison import adjust_holm, compute_corrected_t


def test_corrected_t_without_overlap_matches_t_test():
    values = np.random.default_rng(0).normal(0.3, 1, 20)
    actual, expected = compute_corrected_t(values, 0), stats.ttest_1samp(values, 0)
    assert actual.p == pytest.approx(expected.pvalue)
    assert actual.compute_interval() == pytest.approx(tuple(expected.confidence_interval()))


def test_corrected_t_applies_overlap_correction():
    values = [0.1, 0.2, 0.0, 0.1, 0.1]
    t = 0.1 / np.sqrt((1 / 5 + 1 / 4) * 0.005)
    assert compute_corrected_t(values, 1 / 4).p == pytest.approx(2 * stats.t.sf(t, 4))


def test_corrected_t_handles_degenerate_input():
    assert compute_corrected_t([0, 0, 0], 0.5).p == 1
    assert compute_corrected_t([0.1 + 0.2 - 0.3] * 3, 0.5).p == 1
    assert compute_corrected_t([0.4], 0).p == 1
    assert compute_corrected_t([0.4], 0).compute_interval() == (-np.inf, np.inf)


def test_adjust_holm_preserves_order():
    assert adjust_holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert adjust_holm([0.6, 0.7]).tolist() == [1, 1]
    assert adjust_holm([]).size == 0
