"""Folds that the analyses of all assays share."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hdlss.analysis.options import Options
from hdlss.analysis.setup import build_plan
from hdlss.errors import InputError
from hdlss.model.assays import name_assay_in_errors
from hdlss.utils.arrays import Ints
from hdlss.utils.seeds import derive_rng
from hdlss.utils.text_format import quote_text
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.folds import distribute_units
from hdlss.validation.plan import CrossValidationPlan, Repeat, Subset

type Datasets = Mapping[str, AnalysisDataset]


def index_samples(datasets: Datasets) -> tuple[list[str], dict[str, Ints]]:
    """Return the sorted ids of all samples, and for each assay its samples' indices among them."""
    ids = sorted({sample for dataset in datasets.values() for sample in dataset.samples})
    index = {sample: i for i, sample in enumerate(ids)}
    return ids, {name: np.array([index[s] for s in d.samples]) for name, d in datasets.items()}


def build_shared_plans(datasets: Datasets, options: Options) -> dict[str, CrossValidationPlan]:
    """Build a plan for each assay, in which a sample has the same fold and unit as in the others.

    Samples that are dependent in any assay stay together in all. The folds balance each assay's
    strata, so an assay that few samples have is spread over all of them.
    """
    plans = {name: _build_own_plan(name, dataset, options) for name, dataset in datasets.items()}
    ids, rows = index_samples(datasets)
    _check_overlap(datasets, rows)
    units = merge_groupings([(rows[name], plan.units) for name, plan in plans.items()], len(ids))
    is_test, is_excluded = np.zeros((2, len(ids)), bool)
    for name, plan in plans.items():
        is_test[rows[name]] = datasets[name].test_mask
        is_excluded[np.delete(rows[name], plan.repeats[0].subset.samples)] = True
    is_excluded |= ~is_test & np.isin(units, units[is_test & ~is_excluded])

    is_training = ~is_test & ~is_excluded
    contents = np.hstack(
        [_count_strata(d, rows[n], units, is_training) for n, d in datasets.items()]
    )
    has_test_set = bool(is_test.any())
    fold_count = min(int(plan.repeats[0].folds.max()) for plan in plans.values()) + 1
    rng, assignments = derive_rng(options.seed, options.experiment, "folds"), []
    for _ in range(min(len(plan.repeats) for plan in plans.values())):
        order = rng.permutation(len(contents))
        sizes = (contents / contents.sum(axis=0).clip(1)).sum(axis=1)
        order = order[np.argsort(-sizes[order], kind="stable")]
        folds = distribute_units(contents, order, fold_count - has_test_set)[units]
        assignments.append(np.where(is_test, 0, folds + has_test_set))

    for name, plan in plans.items():
        subset = Subset(np.flatnonzero(~is_excluded[rows[name]]))
        own_folds = [folds[rows[name][subset.samples]] for folds in assignments]
        if any(len(np.unique(folds)) < fold_count for folds in own_folds):
            raise InputError(
                f"the assay {quote_text(name)} has too few independent samples for {fold_count} "
                "folds; omit that assay"
            )
        own_units, clusters = np.unique_inverse(units[rows[name]]).inverse_indices, plan.clusters
        if clusters is not None:
            indices = np.arange(len(own_units))
            clusters = merge_groupings([(indices, own_units), (indices, clusters)], len(indices))
        outer_folds = 1 if has_test_set else fold_count
        repeats = [Repeat(subset, folds, outer_folds, nested=True) for folds in own_folds]
        plans[name] = replace(plan, repeats=repeats, units=own_units, clusters=clusters)
    return plans


def _build_own_plan(name: str, dataset: AnalysisDataset, options: Options) -> CrossValidationPlan:
    """Build the plan of the assay `name` alone, which validates it and finds its dependence."""
    with name_assay_in_errors(name):
        return build_plan(dataset, options)


def _check_overlap(datasets: Datasets, rows: Mapping[str, Ints]) -> None:
    """Raise an InputError unless all assays have one task, and each shares samples with another."""
    first_name, first = next(iter(datasets.items()))
    assay_counts = np.bincount(np.concatenate(list(rows.values())))
    for name, dataset in datasets.items():
        if dataset.task != first.task:
            raise InputError(
                f"the assays {quote_text(first_name)} and {quote_text(name)} have different "
                "classes; select the shared ones with --classes"
            )
        if assay_counts[rows[name]].max() == 1:
            raise InputError(
                f"the assay {quote_text(name)} shares no sample id with another; assays of "
                "different samples cannot be combined"
            )


def merge_groupings(groupings: list[tuple[Ints, Ints]], sample_count: int) -> Ints:
    """Label the samples that any of `groupings`, each (sample indices, groups), connects."""
    links = []
    for samples, groups in groupings:
        _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
        links.append([samples, samples[first][inverse]])
    start, end = np.hstack(links)
    graph = coo_array((np.ones(len(start)), (start, end)), shape=(sample_count, sample_count))
    return connected_components(graph, directed=False)[1].astype(int)


def _count_strata(
    dataset: AnalysisDataset, rows: Ints, units: Ints, is_training: np.ndarray
) -> np.ndarray:
    """Count the training samples of `dataset` by unit (row) and stratum (column)."""
    is_counted = is_training[rows]  # the quantiles that define strata must not see a test set
    strata = dataset.task.get_strata(dataset.y[is_counted])
    counts = np.zeros((units.max() + 1, strata.max() + 1))
    np.add.at(counts, (units[rows[is_counted]], strata), 1)
    return counts
