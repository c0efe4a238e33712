"""The samples, genes and folds of each repeat, and the splits that follow from them.

Each outer fold is held out once. The other folds are its inner folds, so the split without folds
i and j serves as an inner split of both: k folds need k (k + 1) / 2 fits, not k².
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from hdlss.remarks import Remark
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Ints

OUTER = -1


def get_tuning_level(has_test_set: bool) -> int:
    """Return the `inner_of` of the splits that tune the final model."""
    return 0 if has_test_set else OUTER


@dataclass(frozen=True)
class Split:
    """The training and test samples of one fit."""

    repeat: int
    train: Ints
    test: Ints
    fold: Ints  # of each test sample
    inner_of: Ints  # the outer fold that each test sample tunes, or OUTER
    genes: Ints | None = None
    index: int = 0  # among the splits of the plan


@dataclass(frozen=True)
class Subset(Stored):
    """Rows and columns of a dataset."""

    samples: Ints
    genes: Ints | None = None  # None for all


@dataclass(frozen=True)
class Repeat(Stored):
    """One assignment of samples to folds."""

    subset: Subset
    folds: Ints  # of each sample of the subset
    outer_folds: int  # the number of leading folds that are tested; any others only tune
    nested: bool

    def iter_splits(self, repeat_index: int) -> Iterator[Split]:
        """Yield each outer split, followed by its inner splits that were not yet yielded."""
        samples, genes, folds = self.subset.samples, self.subset.genes, self.folds
        for i in range(self.outer_folds):
            test = folds == i
            outer = np.full(test.sum(), OUTER)
            yield Split(repeat_index, samples[~test], samples[test], folds[test], outer, genes)
            for j in range(i + 1, folds.max() + 1) if self.nested else ():
                train = (folds != i) & (folds != j)
                test = ~train if j < self.outer_folds else folds == j
                inner_of = i + j - folds[test]
                yield Split(
                    repeat_index, samples[train], samples[test], folds[test], inner_of, genes
                )


@dataclass(frozen=True)
class CrossValidationPlan(Stored):
    """The folds that all methods share."""

    repeats: list[Repeat]
    units: Ints  # of each sample; the samples of a unit are always in the same fold
    remarks: list[Remark] = field(default_factory=list)
    clusters: Ints | None = None  # coarser than `units`, if too few for the folds to respect

    @property
    def independent_units(self) -> Ints:
        """The groups of samples that a significance test may treat as independent."""
        return self.units if self.clusters is None else self.clusters

    @property
    def has_test_set(self) -> bool:
        """Whether fold 0 is a fixed test set, and the only outer fold."""
        return self.repeats[0].outer_folds == 1

    @property
    def splits(self) -> list[Split]:
        splits = (split for i, repeat in enumerate(self.repeats) for split in repeat.iter_splits(i))
        return [replace(split, index=index) for index, split in enumerate(splits)]
