"""Mean ranks and paired tests across data sets, after Demšar (2006)."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from hdlss.metrics.comparison import adjust_holm, compute_corrected_t
from hdlss.metrics.intervals import ALPHA

TIE_DIGITS = 9
TEST_COLUMNS = [
    *("first", "second", "difference", "low_difference", "high_difference"),
    *("wins", "ties", "losses", "p_value", "p_adjusted"),
]


@dataclass(frozen=True)
class Comparison:
    mean_ranks: pd.Series  # by method, best first
    friedman_p: float  # NaN with one method or one data set
    critical_difference: float  # Nemenyi's, of two mean ranks
    tests: pd.DataFrame  # TEST_COLUMNS for each pair; `first` has the better mean rank

    @property
    def cliques(self) -> list[tuple[int, int]]:
        """The first and last position of each maximal run of methods that do not differ."""
        ranks = self.mean_ranks.to_numpy()
        ends = ranks.searchsorted(ranks + self.critical_difference) - 1
        starts = np.unique(ends, return_index=True)[1]
        return [(int(i), int(ends[i])) for i in starts if ends[i] > i]


def compare_methods(values: pd.DataFrame, higher_is_better: bool) -> Comparison:
    """Compare the methods in the columns of `values`, which has a row for each data set."""
    values, (n, k) = values.round(TIE_DIGITS), values.shape
    ranks = values.rank(axis=1, ascending=not higher_is_better, na_option="bottom")
    mean_ranks = ranks.mean().sort_values(kind="stable")
    rows = []
    for first, second in combinations(mean_ranks.index, 2):
        differences = (values[first] - values[second]).round(TIE_DIGITS).dropna()
        estimate = compute_corrected_t(differences, 0)
        outcomes = np.sign(ranks[second] - ranks[first])
        counts = [int((outcomes == sign).sum()) for sign in (1, 0, -1)]
        p = stats.wilcoxon(differences[differences != 0]).pvalue if differences.any() else 1.0
        rows.append([first, second, estimate.mean, *estimate.compute_interval(), *counts, p, p])
    tests = pd.DataFrame(rows, columns=TEST_COLUMNS).replace([np.inf, -np.inf], np.nan)
    tests["p_adjusted"] = adjust_holm(tests["p_value"])
    if k < 2:
        return Comparison(mean_ranks, np.nan, np.nan, tests)

    # Friedman's statistic with the correction for ties. SciPy's needs three methods.
    squares = ((ranks.to_numpy() - (k + 1) / 2) ** 2).sum()
    statistic = (k - 1) * n**2 * ((mean_ranks - (k + 1) / 2) ** 2).sum() / (squares or 1)
    friedman_p = float(stats.chi2.sf(statistic, k - 1)) if n > 1 else np.nan
    quantile = stats.studentized_range.ppf(1 - ALPHA, k, np.inf)
    return Comparison(mean_ranks, friedman_p, quantile * np.sqrt(k * (k + 1) / (12 * n)), tests)
