"""The batches of a data set, declared or recognised, and the strata that they form."""

from dataclasses import dataclass

import numpy as np

from hdlss.analysis.confounding.columns import Column
from hdlss.analysis.targets import build_target
from hdlss.analysis.targets.contract import Target
from hdlss.data.readers.names import is_batch_title
from hdlss.data.subjects import GroupSimilarity
from hdlss.solvers.permutations import encode_items
from hdlss.utils.arrays import Ints
from hdlss.validation.dataset import AnalysisDataset


@dataclass(frozen=True)
class Batches:
    column: str | None  # the sheet column that was recognised; None if the user named the batches
    labels: list[str]  # of each sample


def parse_columns(dataset: AnalysisDataset, target: Target) -> dict[str, Column]:
    """Parse the columns of the sheet of `dataset` that neither are constant nor hold ids."""
    target_cells = dataset.columns[dataset.task.roles[0]]
    return {
        name: column
        for name, cells in dataset.sheet.items()
        if (column := Column.from_cells(name, cells, target_cells, target.levels))
    }


def find_batches(dataset: AnalysisDataset) -> Batches | None:
    """Return the declared batches of `dataset`, or else those of a technical sheet column.

    Of several columns, one that is named like a batch comes first, and then the one with the
    strongest effect. None is recognised beside cohorts, or if it only repeats the groups.
    """
    if "batch" in dataset.columns:
        return Batches(None, dataset.columns["batch"])
    if "cohort" in dataset.columns:
        return None
    target, groups = (
        build_target(dataset),
        encode_items(dataset.columns.get("group", dataset.samples)),
    )
    candidates = {
        name: column
        for name, column in parse_columns(dataset, target).items()
        if column.technical
        and column.numbers is None
        and len(set(dataset.sheet[name]) - {""}) > 1
        and not np.array_equal(column.levels, groups)
    }
    if not candidates:
        return None
    names = sorted(filter(is_batch_title, candidates)) or sorted(candidates)
    name = names[0]
    if len(names) > 1:
        similarity = GroupSimilarity(dataset.values, target.levels)
        name = max(
            names, key=lambda n: similarity.compute_excess_correlation(candidates[n].levels)[1]
        )
    return Batches(name, dataset.sheet[name])


def encode_strata(dataset: AnalysisDataset) -> Ints:
    """Number the combinations of batch, cohort and part of a fixed split in `dataset`."""
    batches, count = find_batches(dataset), len(dataset.samples)
    labels = batches.labels if batches else [""] * count
    cohorts = dataset.columns.get("cohort", [""] * count)
    return encode_items(zip(labels, cohorts, dataset.test_mask, strict=True))
