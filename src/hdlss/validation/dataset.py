"""The samples of one experiment, in a format that its jobs can memory-map."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from hdlss.data.dataset import Dataset
from hdlss.errors import InputError
from hdlss.steps.contract import Samples
from hdlss.tasks import build_task
from hdlss.tasks.contract import Task
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.validation.detection_bias import find_biased_genes

IS_TEST_BY_SPLIT_NAME = {"train": False, "training": False, "test": True, "testing": True}


@dataclass(frozen=True)
class AnalysisDataset(Dataset):
    """Unprocessed values with their target.

    Samples and genes are sorted by id, so no result depends on their order in the input files.
    """

    scale: str | None = None  # in an analysis, the scale that is assumed
    detected: str | None = None  # the scale that was detected
    file_order: list[str] = field(default_factory=list)  # the samples as the user gave them
    listed: Ints | None = None  # the only genes to learn from, if not all
    reference: Ints | None = None  # the genes to normalise by, if the user names them
    log_quantiles: Floats | None = None  # of a typical sample, if the values are ranks

    @classmethod
    def from_dataset(cls, dataset: Dataset, classes: list[str] | None = None) -> Self:
        """Sort `dataset`, keeping the samples of `classes` or by default all."""
        samples, labels = dataset.samples, dataset.columns.get("label", [])
        if absent := sorted(set(classes or []) - set(labels)):
            raise InputError(
                f"no sample has the class {absent[0]!r}; the classes are {sorted(set(labels))}"
            )
        rows = [i for i in range(len(samples)) if not classes or labels[i] in classes]
        columns = np.argsort(np.array(dataset.genes, object)).tolist()
        subset = dataset.subset(sorted(rows, key=samples.__getitem__), columns)
        return cls(**vars(subset), file_order=[samples[i] for i in rows])

    @cached_property
    def task(self) -> Task:
        return build_task(self.columns)

    @cached_property
    def y(self) -> np.ndarray:
        return self.task.parse_target(self.columns)

    @cached_property
    def classes(self) -> list[str]:
        """The sorted labels. A task without labels has none."""
        return sorted(set(self.columns.get("label", [])))

    @cached_property
    def cohort_indices(self) -> Ints:
        """The index of each sample's cohort, in order of name."""
        return np.unique(self.columns["cohort"], return_inverse=True)[1]

    @property
    def test_mask(self) -> Mask:
        """The samples that a `split` column excludes from all training."""
        parts = [part.lower() for part in self.columns.get("split", ["train"] * len(self.samples))]
        if unknown := sorted(set(parts) - set(IS_TEST_BY_SPLIT_NAME)):
            raise InputError(
                f"the split column has {unknown[0]!r}; it may hold only train and test"
            )
        is_test = np.array([IS_TEST_BY_SPLIT_NAME[part] for part in parts])
        if "split" in self.columns and is_test.all() == is_test.any():
            raise InputError(
                f"the split column says {parts[0]!r} for all samples; it needs both parts"
            )
        return is_test

    def select_unlabelled(self, rows: Ints, genes: Ints | None = None) -> Samples:
        """Return `rows` and `genes` as a step sees held-out samples: without their target."""
        values = self.values[rows] if genes is None else self.values[np.ix_(rows, genes)]
        columns = {
            role: [cells[i] for i in rows]
            for role, cells in self.columns.items()
            if role not in self.task.roles
        }
        genes = np.arange(len(self.genes)) if genes is None else genes
        return Samples(
            values, genes, self.genes, self.scale, columns, None, self.listed, self.reference
        )

    def select_training(self, rows: Ints, genes: Ints | None = None) -> Samples:
        """Return `rows` and `genes` with their target. Technically biased genes are not listed."""
        y = self.get_training_target(rows)
        training = replace(self.select_unlabelled(rows, genes), y=y)
        if (biased := find_biased_genes(training, self.task.compute_residuals(y))).any():
            listed = training.genes if self.listed is None else self.listed
            if len(unbiased := np.setdiff1d(listed, training.genes[biased])):
                return replace(training, listed=unbiased)
        return training

    def get_training_target(self, rows: Ints) -> np.ndarray:
        """Return the target on which a model of `rows` is fitted."""
        if "cohort" not in self.columns:
            return self.y[rows]
        return self.task.align_target(self.y[rows], self.cohort_indices[rows])

    def save(self, path: Path) -> None:
        """Write the dataset to the new directory `path`."""
        path.mkdir()
        np.save(path / "values.npy", self.values)
        Dataset.save(replace(self, values=np.zeros(0)), path / "about.npz")

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the directory `path`. The values are memory-mapped, so concurrent jobs share
        them.
        """
        values = np.asarray(np.load(path / "values.npy", mmap_mode="r"))
        return replace(super().load(path / "about.npz"), values=values)
