"""The interface through which shared code handles the predicted outcome.

A target `y` is a one-dimensional array with an element per sample. Scores have a row per sample
and a column per output; calibrated scores are the task's predictions.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from hdlss.metrics.intervals import Interval
from hdlss.remarks import Remark
from hdlss.storage.archive import Stored
from hdlss.tasks import get_roles
from hdlss.utils.arrays import Floats, Ints, Mask

Columns = Mapping[str, Sequence[str]]  # the sheet's cells by role
COVARIATE_PRIOR_SD = 2.5  # of the effect between two categories, or over two SD of a number
SLOPE_PRIOR_SD = 0.5  # of the calibration slope of a single score, around 1
MIN_SLOPE = 1e-3  # so that calibration never reverses or erases a ranking


@dataclass(frozen=True)
class Targets(Stored):
    """The targets of out-of-fold predictions. A sample has a row for each of its predictions."""

    y: np.ndarray
    sample: Ints
    unit: Ints  # shared by dependent samples, such as those of one patient
    cohort: Ints  # constant unless there are several cohorts

    def select_rows(self, rows: Ints | Mask) -> Targets:
        """Return the targets of `rows`."""
        return Targets(self.y[rows], self.sample[rows], self.unit[rows], self.cohort[rows])

    def compute_cached[T](self, compute: Callable[[Targets], T]) -> T:
        """Return ``compute(self)``, which is evaluated only once."""
        if compute not in self._cache:
            self._cache[compute] = compute(self)
        return self._cache[compute]

    @cached_property
    def _cache(self) -> dict[Callable, Any]:
        return {}

    @cached_property
    def weights(self) -> Floats:
        """Row weights that sum to 1 for each sample, however often it was held out."""
        return 1 / np.bincount(self.sample)[self.sample]

    @cached_property
    def unit_count(self) -> int:
        return len(np.unique(self.unit))

    @cached_property
    def is_grouped(self) -> bool:
        return self.unit_count < len(np.unique(self.sample))


class Selection(NamedTuple):
    """A selected candidate. Its predictions are ``slope * (scores + offsets[position])``."""

    position: int
    offsets: Floats  # candidates x outputs
    slope: float


@dataclass(frozen=True)
class Task(Stored, ABC):
    """All that depends on the kind of outcome: its parsing, strata, losses and metrics."""

    name: ClassVar[str]
    primary_metric: ClassVar[str]  # the column of the summary that ranks the methods
    higher_is_better: ClassVar[bool] = True
    # Whether a metric's variance is estimated from each unit's mean over the repeats. The
    # correction for overlapping training sets must then not credit the repeats again.
    variance_averages_repeats: ClassVar[bool] = True
    chance_value: ClassVar[float]  # of the primary metric, if that does not depend on the target

    @classmethod
    def from_columns(cls, columns: Columns) -> Self:
        """Build the task for the target in `columns`."""
        return cls()

    @property
    def roles(self) -> tuple[str, ...]:
        return get_roles(self.name)

    @property
    def output_count(self) -> int:
        return 1

    @abstractmethod
    def parse_target(self, columns: Columns) -> np.ndarray:
        """Convert the cells of `columns` to a target. Invalid cells raise an InputError."""

    @abstractmethod
    def validate_target(self, y: np.ndarray) -> None:
        """Raise an InputError if no model can be trained on `y`."""

    def check_column_names(self, columns: Columns, names: Mapping[str, str]) -> None:
        """Raise an InputError if the headers `names`, by role, make `columns` ambiguous."""

    def describe_target(self, columns: Columns) -> list[Remark]:
        """Report how the target in `columns` was read, and what is unusual about it."""
        return []

    def align_target(self, y: np.ndarray, cohorts: Ints) -> np.ndarray:
        """Remove from the training target `y` what differs between `cohorts` as a whole."""
        return y

    @abstractmethod
    def get_strata(self, y: np.ndarray) -> Ints:
        """Return the stratum of each sample. Folds take equal shares of each stratum."""

    @abstractmethod
    def get_required_sets(self, y: np.ndarray) -> dict[str, Mask]:
        """Return the sets of samples that every fold must draw on, keyed by their description."""

    def suggest_remedy(self, small_set_count: int) -> str:
        """Advise a user of whose required sets `small_set_count` are too small."""
        return "Add samples"

    def compute_weights(self, y: np.ndarray) -> Floats:
        """Compute the weight of each element of `y` in a loss. The mean weight is 1."""
        return np.ones(len(y))

    @abstractmethod
    def compute_residuals(self, y: np.ndarray) -> Floats:
        """Compute the residuals (samples x outputs) of the model without genes."""

    @abstractmethod
    def compute_loss(self, scores: Floats, targets: Targets) -> float:
        """Compute the mean negative log likelihood of calibrated `scores`, up to a constant."""

    @abstractmethod
    def compute_row_losses(self, scores: Floats, targets: Targets) -> Floats:
        """Compute a proper loss for each row of calibrated `scores`, to compare two models.

        On its scale, explaining 1% of the outcome's variance gains about 0.005.
        """

    def compute_row_errors(self, scores: Floats, targets: Targets) -> Floats:
        """Compute each row's contribution to the error on which methods are compared."""
        return self.compute_row_losses(scores, targets)

    @abstractmethod
    def fit_calibration(
        self, scores: Floats, targets: Targets, recentering: float = 1.0
    ) -> tuple[float, Floats]:
        """Fit the slope and intercepts that calibrate `scores`.

        The slope is positive. `recentering` is the fraction of the estimated shift between the
        outputs that is applied; it has no effect on a single output.
        """

    def compute_shrinkage(self, scores: Floats, targets: Targets) -> tuple[float, Floats]:
        """Compute a slope of at most 1 and intercepts for `scores` calibrated on few `targets`."""
        return 1.0, np.zeros(self.output_count)

    def select_candidate(self, candidates: Floats, targets: Targets, balanced: bool) -> Selection:
        """Select the best of `candidates` (candidates x rows x outputs), and calibrate it.

        `balanced` says whether `compute_weights` applies, or all samples count equally.
        """
        fits = [self.fit_calibration(scores, targets) for scores in candidates]
        losses = [
            self.compute_loss(slope * scores + intercept, targets)
            for scores, (slope, intercept) in zip(candidates, fits, strict=True)
        ]
        index = int(np.argmin(np.round(losses, 9)))
        offsets = np.array([intercept / slope for slope, intercept in fits])
        return Selection(index, offsets, fits[index][0])

    @abstractmethod
    def fit_covariates(
        self, scores: Floats, covariates: Floats, targets: Targets
    ) -> tuple[float, Floats, Floats]:
        """Regress `targets` on `scores` and `covariates` (rows x columns), with a weak prior.

        Returns the non-negative factor of `scores`, the coefficients (outputs x columns) and the
        intercepts.
        """

    @abstractmethod
    def compute_metrics(
        self,
        scores: Floats,
        y: np.ndarray,
        units: Ints,
        split: Ints | None = None,
        inflation: float = 1.0,
        strata: Ints | None = None,
    ) -> Any:
        """Compute the metrics of calibrated `scores`. Their `intervals` has each one by name.

        Rows that share a value of `units` are dependent, and ranks are compared only within a
        `split`. `inflation` multiplies the variances. With `strata`, such as cohorts, differences
        between the strata do not count towards the primary metric.
        """

    def count_samples(self, y: np.ndarray) -> dict[str, int]:
        """Count the kinds of samples in `y` that a table reports, keyed by column name."""
        return {}

    def get_intervals(self, metrics: Any) -> dict[str, Interval]:
        """Return all that the summary reports of `metrics`, keyed by column name."""
        return metrics.intervals

    def get_primary(self, metrics: Any) -> Interval:
        """Return the primary metric of `metrics`, a result of `compute_metrics`."""
        return metrics.intervals[self.primary_metric]
