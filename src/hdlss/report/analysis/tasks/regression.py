"""The figures and tables of a regression."""

from functools import cached_property

import numpy as np

from hdlss.analysis.tables import Columns
from hdlss.report.analysis.samples import SampleView
from hdlss.report.analysis.tasks._continuous import SingleScoreView
from hdlss.report.analysis.tasks.contract import SampleGroups
from hdlss.report.figures import regression as figures
from hdlss.report.figures.canvas import Drawing
from hdlss.report.labels import truncate_label
from hdlss.report.style import format_number


class RegressionView(SingleScoreView):
    metrics = ("r2", "rmse", "mae", "correlation")
    direction_headings = "Rising with the response", "Falling with the response"

    @property
    def title(self) -> str:
        return f"Prediction of {truncate_label(self.source.get('response', 'the response'), 50)}"

    @property
    def target_columns(self) -> Columns:
        return {"response": self.state.cohort.y}

    @cached_property
    def sample_groups(self) -> SampleGroups:
        """The tertiles of the response. Ties may leave fewer than three groups."""
        y = self.state.cohort.y
        bins = np.quantile(y, [1 / 3, 2 / 3], method="lower").clip(max=y[y < y.max()].max())
        codes = np.unique(bins.searchsorted(y), return_inverse=True)[1]
        ranges = ((y[codes == k].min(), y[codes == k].max()) for k in range(codes.max() + 1))
        names = [" to ".join(map(format_number, dict.fromkeys(limits))) for limits in ranges]
        return SampleGroups(self.source.get("response", "response"), names, codes)

    def plot_scores(self, samples: SampleView) -> Drawing:
        """Plot the response against its out-of-fold prediction, with the prediction intervals."""
        columns = self.get_predictions("predicted", "response", "low", "high")
        predicted, observed, low, high = (column[samples.tested_rows] for column in columns)
        groups = samples.tested_groups, self.sample_groups.names
        return samples.link_points(figures.plot_observed(predicted, observed, (low, high), *groups))

    def plot_residuals(self, samples: SampleView) -> Drawing:
        """Plot the out-of-fold residuals against the prediction."""
        columns = self.get_predictions("predicted", "response")
        predicted, observed = (column[samples.tested_rows] for column in columns)
        groups = samples.tested_groups, self.sample_groups.names
        return samples.link_points(figures.plot_residuals(predicted, observed, *groups))

    def plot_calibration(self, samples: SampleView) -> Drawing:
        """Plot the mean response against the mean out-of-fold prediction, in bins."""
        return figures.plot_calibration(*self.get_predictions("predicted", "response"))


VIEW = RegressionView
