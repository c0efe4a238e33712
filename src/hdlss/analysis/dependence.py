"""Dependence between samples, found once for the folds, splits, cohorts and permutations."""

import re
from dataclasses import dataclass

import numpy as np

from hdlss.analysis.confounding.columns import Column
from hdlss.analysis.screening import Pairs, find_outliers, find_replicates
from hdlss.analysis.strata import encode_strata, parse_columns
from hdlss.analysis.targets import build_target
from hdlss.analysis.targets.contract import Target
from hdlss.data.subjects import MIN_SIMILARITY_Z_SCORE, GroupSimilarity
from hdlss.errors import InputError
from hdlss.remarks import Remark
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.text_format import format_count, format_quoted_list, join_with_and, quote_text
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.folds import (
    MIN_UNITS_PER_STRATUM,
    check_split_independence,
    find_independent_units,
)

MAX_LISTED_SETS = 5
# Columns that divide a class biologically: new samples come from the same categories.
SUBTYPE_NAME = re.compile(
    r"(?i)type|class|histolog|patholog|diagnos|disease|tissue|organ(?!oid)|stage|grade|lineage"
    r"|tumou?r|cancer|condition|treatment|dose|timepoint|fab|status|characteristics|source.name|label"
)


@dataclass(frozen=True)
class Dependence:
    units: Ints  # of each sample; a unit is never divided between folds
    clusters: Ints | None  # coarser units, if there are too few of them for the folds
    excluded: Mask  # the samples of a fixed test set that have a replicate in the training set
    remarks: list[Remark]


def find_dependence(dataset: AnalysisDataset, values: Floats) -> Dependence:
    """Combine the groups of `dataset` with the replicates that its normalised `values` reveal."""
    target, is_test = build_target(dataset), dataset.test_mask
    declared = find_independent_units(values, dataset.columns.get("group"))
    check_split_independence(dataset, declared, np.arange(len(declared)))
    replicates = find_replicates(values, target.levels, encode_strata(dataset))
    replicates = [(i, j) for i, j in replicates if declared[i] != declared[j]]
    columns = _find_cluster_columns(dataset, target, declared)
    pairs = replicates + [pair for column in columns for pair in _link_levels(column.levels)]

    clusters = _merge_units(declared, pairs)
    scarce = _find_scarce_samples(dataset, clusters) & ~_find_scarce_samples(dataset, declared)
    units = _merge_units(declared, [(i, j) for i, j in pairs if not (scarce[i] or scarce[j])])
    excluded = is_test & np.isin(units, units[~is_test])

    remarks = []
    if merged := [(i, j) for i, j in replicates if units[i] == units[j]]:
        names, samples = _list_sets(dataset, merged)
        text = f"Samples that look like replicates are never parted: {names}."
        remarks.append(Remark("copies", text, values={"samples": samples}))
    if scarce.any():
        remarks.append(_describe_scarce_clusters(dataset, target, columns, replicates))
    elif columns:
        names = join_with_and(column.name for column in columns)
        text = f"Samples that share a value of {names} resemble each other, and are never parted."
        remarks.append(Remark("groups", text))
    if excluded.any():
        remarks.append(_describe_excluded(dataset, excluded, units))
    if outliers := [dataset.samples[i] for i in find_outliers(values, clusters)]:
        text = (
            "Some samples lie far from all others, and can spoil every model: "
            f"{format_quoted_list(outliers)}. Check their scale and quality."
        )
        remarks.append(Remark("outlier", text, warning=True, values={"samples": outliers}))
    return Dependence(units, clusters if scarce.any() else None, excluded, remarks)


def _find_cluster_columns(dataset: AnalysisDataset, target: Target, units: Ints) -> list[Column]:
    """Find the sheet columns that divide each target level into groups of similar samples.

    Technical columns are left to the confounding checks. Without declared groups, a column with
    enough categories for the folds is left to the reader, whose choice the user can override.
    """
    rows = np.unique(units * (target.levels.max() + 1) + target.levels, return_index=True)[1]
    columns = []
    for name, column in parse_columns(dataset, target).items():
        if column.technical or SUBTYPE_NAME.search(name) or not column.is_nested_in(target.levels):
            continue
        if (
            "group" not in dataset.columns
            and not _find_scarce_samples(dataset, column.levels).any()
        ):
            continue
        similarity = GroupSimilarity(dataset.values[rows], target.levels[rows])
        groups = np.unique(column.levels[rows], return_inverse=True)[1]
        if similarity.compute_excess_correlation(groups)[1] > MIN_SIMILARITY_Z_SCORE:
            columns.append(column)
    return columns


def _link_levels(levels: Ints) -> Pairs:
    """Link each sample to the first one that shares its value of `levels`."""
    _, first_rows, indices = np.unique(levels, return_index=True, return_inverse=True)
    return list(enumerate(first_rows[indices].tolist()))


def _merge_units(units: Ints, pairs: Pairs) -> Ints:
    """Merge the `units` that `pairs` of samples link."""
    units = units.copy()
    for i, j in pairs:
        units[units == max(units[i], units[j])] = min(units[i], units[j])
    return np.unique(units, return_inverse=True)[1]


def _find_scarce_samples(dataset: AnalysisDataset, units: Ints) -> Mask:
    """Find the samples of the required sets, such as classes, with too few training `units`."""
    is_training, scarce = ~dataset.test_mask, np.zeros(len(units), bool)
    for members in dataset.task.get_required_sets(dataset.y).values():
        if len(np.unique(units[members & is_training])) < MIN_UNITS_PER_STRATUM:
            scarce |= members
    return scarce


def _list_sets(dataset: AnalysisDataset, pairs: Pairs) -> tuple[str, list[list[str]]]:
    """List the sets of samples that `pairs` link, as a phrase and in full."""
    labels = _merge_units(np.arange(len(dataset.samples)), pairs)
    sets = [
        [dataset.samples[i] for i in np.flatnonzero(labels == label)]
        for label in np.flatnonzero(np.bincount(labels) > 1)
    ]
    phrases = [format_quoted_list(samples, 4) for samples in sets[:MAX_LISTED_SETS]]
    if omitted_count := len(sets[MAX_LISTED_SETS:]):
        phrases.append(f"and {format_count(omitted_count, 'more set')}")
    return "; ".join(phrases), sets


def _describe_scarce_clusters(
    dataset: AnalysisDataset, target: Target, columns: list[Column], replicates: Pairs
) -> Remark:
    names = [column.name for column in columns]
    if columns:
        opening = f"Samples that share a value of {join_with_and(names)} resemble each other"
    else:
        opening = f"The samples form clusters of replicates ({_list_sets(dataset, replicates)[0]})"
    text = (
        f"{opening}. The permutation test counts each cluster once. There are too few clusters to "
        f"hold them out whole, so the {target.wording.result} is optimistic for new ones."
    )
    if columns:
        text += " If they are biological subtypes, put 'subtype' in the column's name."
    return Remark("subgroups", text, warning=True, values={"columns": names})


def _describe_excluded(dataset: AnalysisDataset, excluded: Mask, units: Ints) -> Remark:
    """Name the `excluded` test samples, or raise an InputError if no others are left."""
    is_test, names = dataset.test_mask, dataset.samples
    pairs = [
        [names[i], names[np.argmax((units == units[i]) & ~is_test)]]
        for i in np.flatnonzero(excluded)
    ]
    listed = "; ".join(" of ".join(map(quote_text, pair)) for pair in pairs[:MAX_LISTED_SETS])
    listed += "; and more" if pairs[MAX_LISTED_SETS:] else ""
    if (excluded == is_test).all():
        raise InputError(
            f"every test sample looks like a replicate of a training sample ({listed}); put the "
            "samples of one subject in the same part of the split column"
        )
    text = (
        f"Left {format_count(len(pairs), 'test sample')} out of the estimate, as each looks like a "
        f"replicate of a training sample: {listed}."
    )
    return Remark("near_copies", text, warning=True, values={"pairs": pairs})
