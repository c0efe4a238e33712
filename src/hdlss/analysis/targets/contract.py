"""What the permutation test and the confounding checks need to know of a target."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from hdlss.analysis.confounding.columns import Column
from hdlss.analysis.linear_models import compute_fractional_ranks
from hdlss.storage.archive import Stored
from hdlss.tasks.contract import Task
from hdlss.utils.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Wording(Stored):
    """Phrases for the sentences that all tasks share, each in lower case."""

    noun: str  # "class"
    values: str  # "labels"
    subject: str  # "the classes are", followed by "confounded with"
    association: str  # "the classes differ in", followed by a variable
    claim: str  # "the classes differ"; may have the field {features}
    signal: str  # "the difference between the classes"
    remedy: str  # the samples that would resolve complete confounding
    model: str  # "classifier"
    result: str  # "error"
    statistic: str  # of the permutation test: "AUC"


@dataclass(frozen=True)
class Target(ABC):
    task: Task
    y: np.ndarray

    wording: ClassVar[Wording]

    @cached_property
    def codes(self) -> Ints:
        """An integer per sample, equal for equal targets. Permutations exchange these."""
        return np.unique(self.y, return_inverse=True)[1]

    @cached_property
    def contrasts(self) -> Floats:
        """The ranks of the residuals (samples x outputs), scaled to the range from 0 to 1.

        For classes these are the indicators.
        """
        residuals = self.task.compute_residuals(self.y).round(12)
        ranks = np.column_stack([compute_fractional_ranks(column) for column in residuals.T])
        return (ranks - ranks.min(axis=0)) / np.ptp(ranks, axis=0).clip(1e-12)

    def get_contrasts(self, codes: Ints) -> Floats:
        """Return the contrasts of permuted `codes`, as permutations x outputs x samples."""
        first_rows = np.unique(self.codes, return_index=True)[1]
        return self.contrasts[first_rows].astype(np.float32)[codes].transpose(0, 2, 1)

    @property
    @abstractmethod
    def levels(self) -> Ints:
        """A few groups of samples with similar targets, numbered from 0."""

    @property
    @abstractmethod
    def level_names(self) -> list[str]:
        """The `levels` as they stand in a sentence."""

    def find_equivalent(self, codes: Ints) -> Mask:
        """Find the rows of permuted `codes` that no test can distinguish from the target."""
        return (codes == self.codes).all(axis=1)

    @abstractmethod
    def is_separated_by(self, column: Column) -> bool:
        """Test whether some targets cannot be compared among samples that agree in `column`."""

    @abstractmethod
    def describe_separation(self, column: Column, value_name: str) -> tuple[str, list[str]]:
        """Describe a separating `column`, and list the affected classes if there are any."""

    @abstractmethod
    def is_restated_by(self, column: Column) -> bool:
        """Test whether `column` is another encoding of the target."""

    def is_risk_factor(self, column: Column, retained_fraction: float) -> bool:
        """Test whether `column` is a rival predictor, and no confounder.

        Adjusting for it leaves `retained_fraction` of the signal, which is not significant.
        """
        return False

    def is_nearly_restated_by(self, column: Column) -> bool:
        """Test whether the target can be read from `column` for nearly all samples."""
        return False
