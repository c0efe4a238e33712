"""The interface between a model and its task."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from hdlss.errors import InputError
from hdlss.metrics.intervals import Interval
from hdlss.model.held_out import ScoreReference
from hdlss.remarks import Remark
from hdlss.storage.archive import Stored
from hdlss.tasks import get_roles
from hdlss.tasks.contract import Columns, Targets
from hdlss.utils.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class ParsedTarget:
    """The true outcomes of new samples."""

    y: np.ndarray  # arbitrary where the outcome is not known
    is_known: Mask
    remarks: list[Remark]


@dataclass(frozen=True)
class Output(Stored):
    """Converts calibrated scores, a row per sample and NaN without a call, into results."""

    task_name: ClassVar[str]
    option_names: ClassVar[tuple[str, ...]] = ()  # the keywords of `configure`
    min_validation_size: ClassVar[int] = 2  # fewer samples give no metrics

    held_out: Any = field(default=None, kw_only=True)  # the analysis's metrics, as `.intervals`
    reference: ScoreReference | None = field(default=None, kw_only=True)

    @property
    def roles(self) -> tuple[str, ...]:
        """The columns that hold the true outcome."""
        return get_roles(self.task_name)

    @property
    def output_count(self) -> int:
        """The number of columns of the scores."""
        return 1

    @property
    def categories(self) -> list[str]:
        """The names of the categories that `assign_calls` indexes."""
        return []

    def calibrate(self, scores: Floats, targets: Targets) -> Self:
        """Return a copy that is fitted to out-of-fold `scores` of the training samples."""
        rows = np.unique(targets.sample, return_index=True)[1]
        classes = targets.y[rows] if self.output_count > 1 else np.zeros(len(rows), int)
        return replace(
            self, reference=ScoreReference.from_scores(scores[rows], classes, "training")
        )

    def recalibrate(self, scores: Floats, targets: Targets) -> Self:
        """Return a copy that is fitted to adapted `scores` and local outcomes, if it needs them."""
        return self

    def refer_to_cohort(self, scores: Floats) -> Self:
        """Return a copy whose percentiles are among the adapted `scores` of a cohort."""
        scores = scores[~np.isnan(scores[:, 0])]
        reference = ScoreReference.from_scores(scores, self.assign_classes(scores), "cohort")
        return replace(self, reference=reference)

    def add_held_out(self, scores: Floats, y: np.ndarray, metrics: Any) -> Self:
        """Return a copy with each held-out sample's mean `scores` and `y`, and their `metrics`."""
        raise NotImplementedError

    def configure(self, **options: Any) -> Self:
        """Return a copy with the user's prediction `options`, each one of `option_names`."""
        return self

    def mark_adapted(self) -> Self:
        """Return a copy without what holds only on the training platform."""
        return self

    def assign_calls(self, scores: Floats) -> Ints:
        """Return the index in `categories` for each row of `scores`; 0 if there are none."""
        return np.zeros(len(scores), int)

    def assign_classes(self, scores: Floats) -> Ints:
        """Return the called class for each row of `scores`; 0 if the task has no classes."""
        return self.assign_calls(scores) if self.output_count > 1 else np.zeros(len(scores), int)

    def compute_predicted(self, scores: Floats) -> np.ndarray:
        """Compute what `TrainedModel.predict` returns for `scores`."""
        raise NotImplementedError

    def compute_probabilities(self, scores: Floats) -> Floats:
        """Compute what `TrainedModel.predict_proba` returns for `scores`."""
        raise InputError(f"a {self.task_name} model has no probabilities; use predict or classify")

    def build_columns(self, scores: Floats) -> dict[str, Any]:
        """Build the task's columns of the table of ``hdlss predict`` from `scores`."""
        raise NotImplementedError

    def compute_contrast(self, sample_scores: Floats) -> Floats:
        """Compute the weights of the outputs whose sum explains one sample's `sample_scores`."""
        raise NotImplementedError

    def describe_results(self, is_adapted: bool) -> list[Remark]:
        """Explain how the results are to be read."""
        return []

    def has_outcomes(self, given_roles: Collection[str]) -> bool:
        """Test whether `given_roles` hold the outcome. Only a part of it is an error."""
        absent = [role for role in self.roles if role not in given_roles]
        if 0 < len(absent) < len(self.roles):
            raise InputError(f"the outcome of a {self.task_name} model also needs --{absent[0]}")
        return not absent

    def check_column_names(self, columns: Columns, names: Mapping[str, str]) -> None:
        """Raise an InputError if the headers `names`, by role, make `columns` ambiguous."""

    def parse_target(self, columns: Columns) -> ParsedTarget:
        """Parse the true outcomes from `columns`, which has all of `roles`."""
        raise NotImplementedError

    def compute_metrics(self, scores: Floats, y: np.ndarray, units: Ints) -> Any:
        """Evaluate `scores` against `y`. Rows with equal `units` are not independent."""
        raise NotImplementedError

    def get_intervals(self, metrics: Any) -> dict[str, Interval]:
        """Return those of `metrics`, a result of `compute_metrics`, that apply to this output."""
        return metrics.intervals

    def format_metrics(self, metrics: Any, scores: Floats, y: np.ndarray) -> list[str]:
        """Format the result of `compute_metrics` for `scores` and `y` as lines of text."""
        raise NotImplementedError


def format_interval_lines(intervals: Mapping[str, Interval]) -> list[str]:
    """Format the named `intervals` as aligned lines, except those whose value is NaN."""
    width = max(map(len, intervals))
    return [
        f"  {name:{width}}  {value:.3f} ({low:.3f} to {high:.3f})"
        for name, (value, low, high) in intervals.items()
        if not np.isnan(value)
    ]
