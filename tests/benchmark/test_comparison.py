import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hdlss.benchmark.comparison import Comparison, compare_methods


@pytest.fixture
def errors():
    """Rounded, so that there are ties."""
    values = np.random.default_rng(0).normal([0.3, 0.2, 0.21, 0.25], 0.03, (14, 4)).round(2)
    return pd.DataFrame(values, columns=list("abcd"))


def test_friedman_and_wilcoxon_match_scipy(errors):
    comparison = compare_methods(errors, higher_is_better=False)
    assert comparison.friedman_p == pytest.approx(stats.friedmanchisquare(*errors.T.values).pvalue)
    assert comparison.mean_ranks.index[-1] == "a"
    for row in comparison.tests.itertuples():
        differences = np.rint(100 * (errors[row.first] - errors[row.second]))
        assert row.p_value == pytest.approx(stats.wilcoxon(differences[differences != 0]).pvalue)
        assert (row.wins, row.losses) == ((differences < 0).sum(), (differences > 0).sum())
        interval = stats.ttest_rel(errors[row.first], errors[row.second]).confidence_interval()
        assert (row.low_difference, row.high_difference) == pytest.approx(interval)


def test_critical_difference_matches_published_value(errors):
    """Demšar's example of four methods on 14 data sets gives 1.25."""
    assert compare_methods(errors, False).critical_difference == pytest.approx(1.25, abs=0.005)


def test_ranks_follow_direction_of_metric(errors):
    expected = compare_methods(errors, higher_is_better=False).mean_ranks
    assert compare_methods(1 - errors, higher_is_better=True).mean_ranks.equals(expected)


def test_cliques_are_maximal():
    comparison = Comparison(pd.Series([1.0, 1.5, 2.2, 2.4, 5.0]), 0, 1.0, pd.DataFrame())
    assert comparison.cliques == [(0, 1), (1, 3)]


def test_identical_methods_do_not_differ(errors):
    comparison = compare_methods(errors.assign(b=errors["a"])[["a", "b"]], False)
    assert (comparison.friedman_p, comparison.tests["p_adjusted"].item()) == (1, 1)
