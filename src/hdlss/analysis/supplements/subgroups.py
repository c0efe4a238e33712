"""The metrics in each subgroup of the samples, and a test of their heterogeneity."""

from typing import Any

import numpy as np
from scipy.special import chdtrc, ndtri

from hdlss.analysis.covariate_columns import MAX_NUMERIC_CATEGORIES
from hdlss.analysis.options import Options
from hdlss.analysis.out_of_fold import OutOfFoldPredictions
from hdlss.analysis.strata import find_batches
from hdlss.analysis.summary import assess_best
from hdlss.errors import InputError
from hdlss.metrics.intervals import ALPHA, Interval
from hdlss.model.covariates import find_column
from hdlss.tasks.shared.cells import parse_numbers
from hdlss.utils.text_format import format_quoted_list, quote_text
from hdlss.validation.dataset import AnalysisDataset

MAX_GROUPS = 50


def get_subgroups(dataset: AnalysisDataset, options: Options) -> dict[str, list[str]]:
    """Return each sample's group for `options.subgroups` and any batches; "" if it is unknown."""
    roles = {role: dataset.columns[role] for role in ("batch", "cohort") if role in dataset.columns}
    available, subgroups = roles | dataset.sheet, {}
    for name in options.subgroups or []:
        if (column := find_column(name, available)) is None:
            raise InputError(
                f"there is no column {quote_text(name)} to form subgroups by; apart from the "
                f"outcome and the groups, there are {format_quoted_list(available, 20) or 'none'}"
            )
        subgroups[column] = _split_at_median(available[column])
        if not 2 <= (group_count := len(set(subgroups[column]) - {""})) <= MAX_GROUPS:
            raise InputError(
                f"subgroups need a column of numbers, or with 2 to {MAX_GROUPS} distinct values, "
                f"but {quote_text(column)} has {group_count:,}"
            )
    if batches := find_batches(dataset):
        subgroups.setdefault(batches.column or "batch", batches.labels)
    return subgroups


def _split_at_median(cells: list[str]) -> list[str]:
    """Divide a measurement, such as age, at its median. Other `cells` stay as they are."""
    numbers = parse_numbers(cells)
    known = numbers[np.isfinite(numbers)]
    if len(np.unique(known)) <= MAX_NUMERIC_CATEGORIES or len(known) < sum(map(bool, cells)):
        return cells
    median = min(np.quantile(known, 0.5, method="lower"), known[known < known.max()].max())
    labels = f"up to {median:g}", f"over {median:g}"
    return [labels[bool(x > median)] if np.isfinite(x) else "" for x in numbers]


def build_subgroup_table(
    subgroups: dict[str, list[str]], out_of_fold: OutOfFoldPredictions
) -> list[dict[str, Any]]:
    """Build a row for each variable of `subgroups`, group and metric of BEST."""
    task, table = out_of_fold.task, []
    required_sets = task.get_required_sets(out_of_fold.y).values()
    for variable, cells in subgroups.items():
        groups = np.where(out_of_fold.is_scored, np.array(cells)[out_of_fold.sample], "")
        masks = {group: groups == group for group in np.unique(groups).tolist() if group}
        intervals = {
            group: task.get_intervals(assess_best(out_of_fold, rows))
            for group, rows in masks.items()
        }
        sizes = {group: len(np.unique(out_of_fold.sample[rows])) for group, rows in masks.items()}
        # Without some class, a group's metrics are not comparable with the others'.
        complete = [g for g, rows in masks.items() if all(s[rows].any() for s in required_sets)]
        for group, by_metric in intervals.items():
            table += [
                {
                    "variable": variable,
                    "group": group,
                    "samples": sizes[group],
                    "metric": metric,
                    **by_metric[metric]._asdict(),
                    "p_value": compute_heterogeneity_p(
                        [intervals[g][metric] for g in complete], [sizes[g] for g in complete]
                    ),
                }
                for metric in dict.fromkeys([task.primary_metric, *by_metric])
            ]
    return table


def compute_heterogeneity_p(intervals: list[Interval], sizes: list[int]) -> float:
    """Test by Cochran's Q whether the estimates of independent groups of these `sizes` differ.

    A rate near 0 or 1 has a narrow interval, which would make the test liberal. So a variance is at
    least the pooled one for the group's size.
    """
    groups = zip(intervals, sizes, strict=True)
    usable = [(v, high - low, n) for (v, low, high), n in groups if 0 < high - low < np.inf]
    if len(usable) < 2:
        return np.nan
    values, widths, counts = np.transpose(usable)
    z = ndtri(1 - ALPHA / 2)
    variances = (widths / (2 * z)) ** 2 * (1 + z**2 / counts)  # a score interval is shrunk by this
    precisions = 1 / np.maximum(variances, np.average(variances * counts, weights=counts) / counts)
    q = precisions @ (values - np.average(values, weights=precisions)) ** 2
    return float(chdtrc(len(values) - 1, q))
