"""Leave-one-cohort-out splits, with inner folds among the other cohorts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hdlss.errors import InputError
from hdlss.utils.arrays import Ints, Mask
from hdlss.utils.text_format import quote_text
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.folds import assign_folds, assign_folds_by_size, build_repeat
from hdlss.validation.plan import OUTER, Repeat, Split, Subset

UNUSED = -1
MIN_TRAINING_SAMPLES = 3  # of each required set, in an inner split


@dataclass(frozen=True)
class LeaveCohortOutRepeat(Repeat):
    """A repeat whose outer folds are the cohorts, in order of name."""

    inner: Ints  # outer folds x samples: the inner fold of a training sample, else UNUSED

    def iter_splits(self, repeat_index: int) -> Iterator[Split]:
        for cohort, inner in enumerate(self.inner):
            is_used, test = inner != UNUSED, np.flatnonzero(self.folds == cohort)
            outer = np.full(len(test), OUTER)
            yield Split(repeat_index, np.flatnonzero(is_used), test, self.folds[test], outer)
            for fold in range(inner.max() + 1):
                train, test = (
                    np.flatnonzero(is_used & (inner != fold)),
                    np.flatnonzero(inner == fold),
                )
                yield Split(repeat_index, train, test, inner[test], np.full(len(test), cohort))


def build_leave_cohort_out_repeat(
    dataset: AnalysisDataset, units: Ints, fold_count: int, rng: Generator
) -> LeaveCohortOutRepeat:
    """Build splits in which no cohort is tested by a model trained on one of its `units`.

    The inner folds are whole cohorts too, where that leaves enough samples to train on.
    """
    names, cohorts = np.unique(dataset.columns["cohort"], return_inverse=True)
    inner = np.full((len(names), len(cohorts)), UNUSED)
    for k, (name, child_rng) in enumerate(zip(names.tolist(), rng.spawn(len(names)), strict=True)):
        train = ~np.isin(units, units[cohorts == k])
        if unlinked := _find_unlinked_sets(dataset, cohorts, train):
            shared = " and its individuals" if (~train & (cohorts != k)).any() else ""
            raise InputError(
                f"without {quote_text(name)}{shared}, no cohort holds {', '.join(unlinked[:5])} "
                "beside the other classes, so that cohort cannot be left out and tested; give the "
                "classes the same names in all cohorts, choose some with --classes, or train on "
                "one cohort and test the others with `hdlss predict --adapt cohort`"
            )
        folds = _assign_cohort_folds(dataset, cohorts, units, train, fold_count)
        if folds is None:
            y, context = dataset.y[train], f" without the cohort {quote_text(name)}"
            folds = assign_folds(y, units[train], dataset.task, fold_count, child_rng, context)
        inner[k, train] = folds
    return LeaveCohortOutRepeat(Subset(np.arange(len(cohorts))), cohorts, len(names), True, inner)


def build_cohort_split_repeat(
    dataset: AnalysisDataset, units: Ints, subset: Subset, fold_count: int, rng: Generator
) -> Repeat:
    """Build the splits of a fixed test set among several cohorts.

    The inner folds are whole cohorts of the training set, where that leaves enough to train on.
    """
    cohorts = dataset.cohort_indices
    train = ~dataset.test_mask & np.isin(np.arange(len(units)), subset.samples)
    if unlinked := _find_unlinked_sets(dataset, cohorts, train):
        raise InputError(
            f"in the training part, no cohort holds {', '.join(unlinked[:5])} beside the other "
            "classes; give the classes the same names in all cohorts, or choose some with --classes"
        )
    repeat = build_repeat(dataset, units, subset, fold_count, True, rng)
    if (inner := _assign_cohort_folds(dataset, cohorts, units, train, fold_count)) is not None:
        repeat.folds[train[subset.samples]] = 1 + np.unique(inner, return_inverse=True)[1]
    return repeat


def _assign_cohort_folds(
    dataset: AnalysisDataset, cohorts: Ints, units: Ints, train: Mask, fold_count: int
) -> Ints | None:
    """Assign the `train` samples to folds of whole cohorts; None if some fold cannot be spared."""
    sizes = np.bincount(cohorts[train], minlength=cohorts.max() + 1)
    folds = assign_folds_by_size(sizes, fold_count)[cohorts]
    required = dataset.task.get_required_sets(dataset.y).values()
    for fold in np.unique(folds[train]):
        test, rest = train & (folds == fold), train & (folds != fold)
        if (
            min(members[rest].sum() for members in required) < MIN_TRAINING_SAMPLES
            or _find_unlinked_sets(dataset, cohorts, rest)
            or np.isin(units[test], units[rest]).any()
        ):
            return None
    return folds[train]


def _find_unlinked_sets(dataset: AnalysisDataset, cohorts: Ints, rows: Mask) -> list[str]:
    """Find the required sets, such as classes, that are confounded with `cohorts` among `rows`.

    Two sets are linked if they share a cohort. Those outside the largest connected component are
    returned.
    """
    required = dataset.task.get_required_sets(dataset.y)
    if len(required) == 1:
        return []
    indices = np.arange(cohorts.max() + 1)
    present = np.array([np.isin(indices, cohorts[rows & members]) for members in required.values()])
    linked = np.linalg.matrix_power(present @ present.T, len(required))
    largest = linked[linked.sum(axis=1).argmax()]
    return [name for name, is_linked in zip(required, largest, strict=True) if not is_linked]
