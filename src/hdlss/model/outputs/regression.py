"""From scores to predicted values with prediction intervals."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hdlss.metrics.intervals import ALPHA
from hdlss.model.outputs._continuous import ContinuousOutput
from hdlss.storage.archive import require
from hdlss.tasks.contract import Targets, Task
from hdlss.utils.arrays import Floats
from hdlss.utils.text_format import format_percent

CALIBRATION_PARAMETERS = 2  # the slope and the intercept


@dataclass(frozen=True)
class RegressionOutput(ContinuousOutput, kind="regression_output"):
    """The score is the predicted response."""

    task_name = "regression"
    ranking_metrics = ("correlation", "rank_correlation")

    half_width: float = 0.0  # of the 95% prediction interval

    def check(self) -> None:
        super().check()
        require(0 <= self.half_width < np.inf, "half_width is negative")

    def calibrate(self, scores: Floats, targets: Targets) -> Self:
        """Fit the prediction interval to the residuals of `scores`.

        It is the wider of the conformal one, which holds for any distribution but needs 19
        independent samples, and Student's, which holds for few samples of normal errors.
        """
        from scipy.special import stdtrit

        errors, n = abs(targets.y - self.compute_predicted(scores)), targets.unit_count
        level = min(1, (1 - ALPHA) * (n + 1) / n)
        conformal = np.quantile(errors, level, weights=targets.weights, method="inverted_cdf")
        degrees_of_freedom = max(n - CALIBRATION_PARAMETERS, 1)
        variance = np.average(errors**2, weights=targets.weights) * n / degrees_of_freedom
        variance *= 1 + CALIBRATION_PARAMETERS / n
        student = stdtrit(degrees_of_freedom, 1 - ALPHA / 2) * np.sqrt(variance)
        return replace(
            super().calibrate(scores, targets), half_width=float(max(conformal, student))
        )

    def compute_predicted(self, scores: Floats) -> Floats:
        """Return the predicted values or, if they only rank, standard deviations from the mean."""
        if self.is_calibrated:
            return super().compute_predicted(scores)
        assert self.reference
        return (scores[:, 0] - self.reference.scores.mean()) / (self.reference.scores.std() or 1)

    def compute_interval(self, scores: Floats) -> tuple[Floats, Floats]:
        """Compute the lower and upper 95% prediction limits for `scores`."""
        predicted = self.compute_predicted(scores)
        return predicted - self.half_width, predicted + self.half_width

    def build_columns(self, scores: Floats) -> dict[str, Any]:
        predicted = self.compute_predicted(scores)
        if not self.is_calibrated:
            return {"predicted": predicted, "scale": ["relative"] * len(scores)}
        low, high = self.compute_interval(scores)
        return {"predicted": predicted, "low_predicted": low, "high_predicted": high}

    def format_metrics(self, metrics: Any, scores: Floats, y: np.ndarray) -> list[str]:
        lines = super().format_metrics(metrics, scores, y)
        if self.is_calibrated:
            low, high = self.compute_interval(scores)
            coverage = format_percent(np.mean((low <= y) & (y <= high)))
            lines.append(f"The 95% prediction intervals cover {coverage} of them.")
        return lines


def build_output(task: Task) -> RegressionOutput:
    """Build the output, which needs nothing of `task`."""
    return RegressionOutput()
