"""What the outputs with one continuous score have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from hdlss.metrics.intervals import Interval
from hdlss.model.held_out import HeldOutMetrics
from hdlss.model.outputs.contract import Output, ParsedTarget, format_interval_lines
from hdlss.remarks import Remark
from hdlss.storage.archive import require
from hdlss.tasks import load_task_class
from hdlss.tasks.contract import Columns, Targets, Task
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.text_format import format_count, join_with_and


@dataclass(frozen=True)
class ContinuousOutput(Output):
    """On another platform the score only ranks the samples, until it is recalibrated there."""

    min_validation_size = 5
    ranking_metrics: ClassVar[tuple[str, ...]]  # those that do not depend on the score's scale

    is_calibrated: bool = True
    slope: float = 1.0  # with `intercept`, the recalibration of an adapted model
    intercept: float = 0.0
    held_out: HeldOutMetrics | None = field(default=None, kw_only=True)

    def check(self) -> None:
        require(0 < self.slope < np.inf, "the slope is not positive")

    @property
    def task(self) -> Task:
        return load_task_class(self.task_name)()

    def add_held_out(self, scores: Floats, y: np.ndarray, metrics: Any) -> Self:
        return replace(self, held_out=HeldOutMetrics.from_intervals(metrics.intervals))

    def mark_adapted(self) -> Self:
        return replace(self, is_calibrated=False, slope=1.0, intercept=0.0)

    def recalibrate(self, scores: Floats, targets: Targets) -> Self:
        self.task.validate_target(targets.y)
        slope, [intercept] = self.task.fit_calibration(scores, targets)
        output = replace(self, is_calibrated=True, slope=slope, intercept=float(intercept))
        return output.calibrate(scores, targets)

    def compute_predicted(self, scores: Floats) -> Floats:
        return self.slope * scores[:, 0] + self.intercept

    def compute_contrast(self, sample_scores: Floats) -> Floats:
        """Point towards the side of the mean on which `sample_scores` lies."""
        assert self.reference
        return np.where(sample_scores < self.reference.scores.mean(), -self.slope, self.slope)

    def describe_results(self, is_adapted: bool) -> list[Remark]:
        if self.is_calibrated:
            return []
        options = join_with_and(f"--{role}" for role in self.roles)
        text = (
            "After adaptation the results only rank the samples: their level does not carry over "
            f"to another laboratory. For absolute results, give that laboratory's outcomes with "
            f"{options}, and keep the recalibrated model with --save."
        )
        return [Remark("ranking_only", text, warning=True)]

    def check_column_names(self, columns: Columns, names: Mapping[str, str]) -> None:
        known = {role: list(filter(None, columns[role])) for role in self.roles}
        self.task.check_column_names(known, names)

    def parse_target(self, columns: Columns) -> ParsedTarget:
        is_known = np.all([np.array(columns[role], object) != "" for role in self.roles], axis=0)
        if not is_known.any():
            return ParsedTarget(np.zeros(len(is_known)), is_known, [])
        rows = np.flatnonzero(is_known).tolist()
        known_columns = {role: [columns[role][row] for row in rows] for role in self.roles}
        known_y = self.task.parse_target(known_columns)
        y = np.zeros(len(is_known), known_y.dtype)
        y[rows] = known_y
        return ParsedTarget(y, is_known, self.describe_target(known_columns))

    def describe_target(self, columns: Columns) -> list[Remark]:
        """Report how the outcomes in `columns` were read."""
        return []

    def compute_metrics(self, scores: Floats, y: np.ndarray, units: Ints) -> Any:
        return self.task.compute_metrics(self.compute_predicted(scores)[:, None], y, units)

    def get_intervals(self, metrics: Any) -> dict[str, Interval]:
        names = metrics.intervals if self.is_calibrated else self.ranking_metrics
        return {name: metrics.intervals[name] for name in names}

    def format_metrics(self, metrics: Any, scores: Floats, y: np.ndarray) -> list[str]:
        heading = f"On {format_count(len(y), 'sample')} with an outcome (95% intervals):"
        return [heading, *format_interval_lines(self.get_intervals(metrics))]
