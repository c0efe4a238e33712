"""The figures of a regression model's predictions."""

import numpy as np

from hdlss.report.figures import regression as figures
from hdlss.report.figures.canvas import Drawing
from hdlss.report.figures.samples import subsample_by_group
from hdlss.report.prediction.tasks.contract import TaskView
from hdlss.utils.arrays import Floats


class RegressionView(TaskView):
    metrics = ("r2", "rmse", "mae", "correlation", "rank_correlation", "calibration_slope")

    @property
    def score_axis(self) -> tuple[str, None]:
        return "Predicted value" if self.limits else "Relative score (SD)", None

    @property
    def limits(self) -> tuple[Floats, Floats] | None:
        """Each sample's prediction interval. None if the model gives only a ranking."""
        if not self.output.is_calibrated:
            return None
        return np.asarray(self.columns["low_predicted"]), np.asarray(self.columns["high_predicted"])

    @property
    def covered_count(self) -> int:
        """The number of scored samples whose response lies within its prediction interval."""
        assert self.validation and self.limits
        (low, high), y = self.limits, self.validation.y
        return int(np.sum(self.validation.scored & (low <= y) & (y <= high)))

    def plot_observed(self) -> Drawing:
        """Plot the response of the scored samples against its prediction."""
        assert self.validation
        rows = np.flatnonzero(self.validation.scored)
        rows = rows[subsample_by_group(np.zeros_like(rows))]
        limits = (self.limits[0][rows], self.limits[1][rows]) if self.limits else None
        predicted, y = self.prediction.predicted[rows], self.validation.y[rows]
        drawing = figures.plot_observed(predicted, y, limits, np.zeros_like(rows), [""])
        drawing.points = []  # they are not the page's plotted samples
        return drawing

    def plot_calibration(self) -> Drawing:
        """Plot the mean response of the scored samples against the mean prediction, in bins."""
        scores, y = self.scored
        return figures.plot_calibration(self.output.compute_predicted(scores), y)


VIEW = RegressionView
