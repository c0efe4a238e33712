"""Random subsets of samples and genes, and stratified group k-fold assignment."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from hdlss.data.duplicates import label_duplicate_rows
from hdlss.errors import InputError
from hdlss.solvers.permutations import encode_items
from hdlss.tasks.contract import Task
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.plan import Repeat, Subset

MIN_UNITS_PER_STRATUM = 4  # two remain when an outer and an inner fold are held out


def draw_subset(
    shape: tuple[int, ...], rng: Generator, samples: int | None = None, genes: int | None = None
) -> Subset:
    """Draw `samples` rows and `genes` columns of a matrix of `shape`. None means all."""

    def draw_indices(count: int, available: int, noun: str) -> Ints:
        if count > available:
            raise InputError(f"cannot draw {count} {noun} from data that have {available}")
        return np.sort(rng.choice(available, count, replace=False))

    rows = draw_indices(samples or shape[0], shape[0], "samples")
    return Subset(rows, draw_indices(genes, shape[1], "genes") if genes else None)


def find_independent_units(values: Floats, groups: Sequence[str] | None) -> Ints:
    """Assign a unit index to each row of `values`.

    Rows share a unit if they have the same value in `groups`, or are identical.
    """
    units = np.arange(len(values)) if groups is None else encode_items(groups)
    labels = label_duplicate_rows(values)
    duplicates = [np.flatnonzero(labels == k) for k in np.flatnonzero(np.bincount(labels) > 1)]
    for rows in duplicates:
        linked = units[rows]
        units[np.isin(units, linked)] = linked.min()
    return np.unique(units, return_inverse=True)[1]


def build_repeat(
    dataset: AnalysisDataset,
    units: Ints,
    subset: Subset,
    fold_count: int,
    nested: bool,
    rng: Generator,
) -> Repeat:
    """Assign the samples of `subset` to folds. A fixed test set is the only outer fold."""
    check_split_independence(dataset, units, subset.samples)
    is_test = dataset.test_mask[subset.samples]
    train, has_test_set = subset.samples[~is_test], is_test.any()
    context = " of the training part" if has_test_set else ""
    folds = np.zeros(len(is_test), int)
    folds[~is_test] = has_test_set + assign_folds(
        dataset.y[train], units[train], dataset.task, fold_count, rng, context
    )
    return Repeat(subset, folds, 1 if has_test_set else int(folds.max()) + 1, nested)


def assign_folds(
    y: np.ndarray, units: Ints, task: Task, fold_count: int, rng: Generator, context: str = ""
) -> Ints:
    """Assign each sample to a fold, stratified by its target `y` and together with its unit.

    There are fewer than `fold_count` folds if a required set of `task` has fewer units than that.
    `context` says in an error message which samples these are.
    """
    required = task.get_required_sets(y)
    units, strata = np.unique(units, return_inverse=True)[1], task.get_strata(y)
    fold_count = min(
        fold_count,
        _check_coverage(task, required, units, f"independent samples or groups{context}"),
    )
    contents = np.zeros((units.max() + 1, strata.max() + 1))
    np.add.at(contents, (units, strata), 1)
    order = rng.permutation(len(contents))
    sizes = _compute_stratum_fractions(contents)[order].sum(axis=1)
    folds = distribute_units(contents, order[np.argsort(-sizes, kind="stable")], fold_count)[units]
    _check_coverage(task, required, folds, "folds", min(fold_count, MIN_UNITS_PER_STRATUM))
    return folds


def distribute_units(contents: Floats, order: Ints, fold_count: int) -> Ints:
    """Assign each unit, in `order`, to the fold that has least of its strata; then the smallest.

    `contents` (units x strata) counts the samples of each unit. Returns the fold of each unit.
    """
    fractions = _compute_stratum_fractions(contents)
    fold_fractions, fold_sizes = np.zeros((fold_count, contents.shape[1])), np.zeros(fold_count)
    folds = np.empty(len(contents), int)
    for unit in order:
        overlaps = (fold_fractions @ fractions[unit]).round(12)
        fold = folds[unit] = np.lexsort((fold_sizes, overlaps))[0]
        fold_fractions[fold] += fractions[unit]
        fold_sizes[fold] += contents[unit].sum()
    return folds


def assign_folds_by_size(sizes: Ints, fold_count: int) -> Ints:
    """Assign batches or cohorts of these `sizes` to folds, round-robin from the largest."""
    return np.argsort(-sizes, kind="stable").argsort() % fold_count


def check_split_independence(dataset: AnalysisDataset, units: Ints, rows: Ints) -> None:
    """Raise an InputError if one of `units` has `rows` in both parts of a fixed split."""
    is_test = dataset.test_mask
    for unit in np.intersect1d(units[rows[is_test[rows]]], units[rows[~is_test[rows]]]):
        test, train = (
            dataset.samples[np.argmax((units == unit) & part)] for part in (is_test, ~is_test)
        )
        raise InputError(
            f"the test sample {test!r} and the training sample {train!r} are identical or of one "
            "group; put them in the same part of the split column"
        )


def _compute_stratum_fractions(contents: Floats) -> Floats:
    """Compute the fraction of each stratum (column) that each unit (row) holds."""
    return contents / np.maximum(contents.sum(axis=0), 1)


def _check_coverage(
    task: Task,
    required: dict[str, Mask],
    parts: Ints,
    noun: str,
    minimum: int = MIN_UNITS_PER_STRATUM,
) -> int:
    """Return the least number of `parts` that a `required` set spans; it must reach `minimum`."""
    counts = {name: len(np.unique(parts[members])) for name, members in required.items()}
    if small := [name for name, count in counts.items() if count < minimum]:
        raise InputError(
            f"{small[0]} is too small for nested cross-validation: it is in {counts[small[0]]} "
            f"{noun}, and {minimum} are needed. {task.suggest_remedy(len(small))}"
        )
    return min(counts.values())
