"""From log hazards to risk groups and survival probabilities."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self

import numpy as np

from hdlss.errors import InputError
from hdlss.metrics.survival import evaluate_step, fit_baseline_hazard
from hdlss.model.outputs._continuous import ContinuousOutput
from hdlss.remarks import Remark
from hdlss.storage.archive import require
from hdlss.tasks.contract import Columns, Targets, Task
from hdlss.utils.arrays import Floats, Ints

RISK_GROUPS = ("low", "intermediate", "high")
MIN_RECALIBRATION_EVENTS = 10


@dataclass(frozen=True)
class SurvivalOutput(ContinuousOutput, kind="survival_output"):
    """The score is the risk: a log hazard ratio, which is higher for an earlier event."""

    task_name = "survival"
    option_names = ("times",)
    ranking_metrics = ("c_index", "c_index_uno", "hazard_ratio")

    cuts: Annotated[Floats, "2"] = field(default_factory=lambda: np.zeros(2))  # between the groups
    # Breslow's cumulative hazard at a risk of 0, at each event time and at the end of follow-up.
    baseline_times: Annotated[Floats, "steps"] = field(default_factory=lambda: np.zeros(1))
    baseline_hazards: Annotated[Floats, "steps"] = field(default_factory=lambda: np.zeros(1))
    times: Annotated[Floats, "times"] = field(default_factory=lambda: np.zeros(0))  # to report

    def check(self) -> None:
        super().check()
        require(len(self.baseline_times), "the baseline hazard is empty")
        for values in (self.baseline_times, self.baseline_hazards):
            require((np.diff(values, prepend=0) >= 0).all(), "the baseline hazard decreases")

    @property
    def categories(self) -> list[str]:
        return list(RISK_GROUPS)

    def calibrate(self, scores: Floats, targets: Targets) -> Self:
        """Fit the baseline hazard to `scores`, and cut them at their tertiles."""
        risk, y = self.compute_predicted(scores), targets.y
        times, hazards = fit_baseline_hazard(risk, y, targets.weights)
        is_kept = np.diff(hazards, prepend=0) > 0
        is_kept[-1] = True
        return replace(
            super().calibrate(scores, targets),
            cuts=np.quantile(risk, [1 / 3, 2 / 3]),
            baseline_times=times[is_kept],
            baseline_hazards=hazards[is_kept],
            times=_select_default_times(y["time"][y["event"]], times[-1]),
        )

    def recalibrate(self, scores: Floats, targets: Targets) -> Self:
        if (event_count := targets.y["event"].sum()) < MIN_RECALIBRATION_EVENTS:
            raise InputError(
                f"recalibration needs {MIN_RECALIBRATION_EVENTS} events among the samples with a "
                f"call, and there are {event_count}; omit the outcomes for a model that only ranks"
            )
        return super().recalibrate(scores, targets)

    def configure(self, **options: Any) -> Self:
        """Return a copy that reports survival at `times`, in the unit of the training times."""
        if "times" not in options:
            return self
        if not self.is_calibrated:
            raise InputError(_RANKING_ONLY)
        try:
            times = np.array(options["times"], float).ravel()
        except TypeError, ValueError:
            raise InputError(f"times is {options['times']!r}; give numbers") from None
        if not (len(times) and ((times >= 0) & (times <= self.baseline_times[-1])).all()):
            raise InputError(
                f"times is {times.tolist()}; give times from 0 to {self.baseline_times[-1]:g}, "
                "the longest follow-up in training"
            )
        return replace(self, times=times)

    def assign_calls(self, scores: Floats) -> Ints:
        return (self.compute_predicted(scores)[:, None] > self.cuts).sum(axis=1)

    def compute_survival(self, scores: Floats, times: Floats) -> Floats:
        """Compute, for each row of `scores`, the probability of no event up to each of `times`."""
        hazards = evaluate_step(self.baseline_times, self.baseline_hazards, times, 0.0)
        return np.exp(-np.outer(np.exp(self.compute_predicted(scores)), hazards))

    def compute_probabilities(self, scores: Floats) -> Floats:
        if not self.is_calibrated:
            raise InputError(_RANKING_ONLY)
        return self.compute_survival(scores, self.times)

    def build_columns(self, scores: Floats) -> dict[str, Any]:
        risk = self.compute_predicted(scores)
        if not self.is_calibrated:
            return {"risk": risk}
        groups = np.array(RISK_GROUPS, object)[self.assign_calls(scores)]
        groups[np.isnan(risk)] = None
        survival = zip(self.times, self.compute_probabilities(scores).T, strict=True)
        columns = {"risk": risk, "risk_group": groups.tolist()}
        return columns | {f"survival_{time:.12g}": column for time, column in survival}

    def describe_target(self, columns: Columns) -> list[Remark]:
        return self.task.describe_target(columns)


_RANKING_ONLY = (
    "an adapted model gives no survival probabilities until it is recalibrated on local outcomes; "
    "give them with --time, --event and --save, and apply the saved model"
)


def _select_default_times(event_times: Floats, max_time: float) -> Floats:
    """Select the quartiles of `event_times`, rounded to two digits and at most `max_time`."""
    quartiles = np.quantile(event_times, [0.25, 0.5, 0.75]) if len(event_times) else [max_time]
    return np.unique([min(float(f"{time:.2g}"), max_time) for time in quartiles])


def build_output(task: Task) -> SurvivalOutput:
    """Build the output, which needs nothing of `task`."""
    return SurvivalOutput()
