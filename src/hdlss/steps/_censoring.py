"""Detection of left-censoring: values that are missing because they are below a detection limit."""

import numpy as np

from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import compute_column_means, count_by_column

MIN_GENES = 30  # to compare the missing rates of low and high genes
MIN_RATE_RATIO = 3  # of the lowest third of the genes to the highest third
MIN_Z_SCORE = 3
LIMIT_QUANTILE = 0.9  # of the samples' own detection limits


def fit_censoring(logs: Floats) -> tuple[float | None, Ints]:
    """Return a detection limit for all samples of `logs`, and the columns that are censored at it.

    Data are censored if low genes are missing far more often than high ones; otherwise the result
    is None and no column. The limit is near the highest of the samples' own limits, so raising all
    values to it removes differences between those limits. A column is censored if it is missing
    more often than the high genes, whose values are missing at random.
    """
    missing_counts = count_by_column(np.isnan(logs))
    observed = np.flatnonzero(missing_counts < len(logs))
    if len(observed) < MIN_GENES:
        return None, np.zeros(0, int)
    by_level = observed[np.argsort(compute_column_means(logs)[observed], kind="stable")]
    low, _, high = np.array_split(missing_counts[by_level], 3)
    standard_error = np.sqrt(low.var() / len(low) + high.var() / len(high))
    random_count = high.mean()
    if low.mean() <= max(
        MIN_RATE_RATIO * random_count, random_count + MIN_Z_SCORE * standard_error
    ):
        return None, np.zeros(0, int)
    limit = np.nanquantile(np.fmin.reduce(logs, axis=1), LIMIT_QUANTILE)
    return float(limit), np.flatnonzero(missing_counts > random_count + 2 * np.sqrt(random_count))
