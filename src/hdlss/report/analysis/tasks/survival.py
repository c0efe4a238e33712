"""The figures and tables of a survival analysis."""

from functools import cached_property

import numpy as np

from hdlss.analysis.tables import Columns
from hdlss.metrics.survival import estimate_median_follow_up
from hdlss.report.analysis.samples import SampleView
from hdlss.report.analysis.tasks._continuous import SingleScoreView
from hdlss.report.analysis.tasks.contract import SampleGroups
from hdlss.report.figures import survival as figures
from hdlss.report.figures.canvas import Drawing
from hdlss.report.figures.samples import plot_scores
from hdlss.report.labels import truncate_label
from hdlss.report.style import format_number
from hdlss.utils.arrays import Ints


class SurvivalView(SingleScoreView):
    metrics = ("c_index", "c_index_uno")
    direction_headings = "High with earlier events", "High with later events"

    @property
    def title(self) -> str:
        return "Prediction of survival"

    @property
    def target_columns(self) -> Columns:
        return {role: self.state.cohort.y[role] for role in ("time", "event")}

    @property
    def median_follow_up(self) -> float:
        return estimate_median_follow_up(self.state.cohort.y)

    @cached_property
    def sample_groups(self) -> SampleGroups:
        """Each sample's status at the median time of the events."""
        y = self.state.cohort.y
        median = np.quantile(y["time"][y["event"]], 0.5, method="lower")
        statuses = np.where(y["time"] > median, 1, np.where(y["event"], 0, 2))
        present, codes = np.unique(statuses, return_inverse=True)
        names = [
            f"{('event', 'no event', 'censored')[k]} by {format_number(median)}" for k in present
        ]
        return SampleGroups("status", names, codes)

    def plot_scores(self, samples: SampleView) -> Drawing:
        """Plot the out-of-fold risk scores in a row per status."""
        (risk,) = self.get_predictions("risk")
        groups, label = samples.tested_groups, "Risk score (log hazard ratio)"
        names, line = self.sample_groups.names, (0, "average")
        return samples.link_points(
            plot_scores(risk[samples.tested_rows], groups, names, label, line)
        )

    def plot_kaplan_meier(self, samples: SampleView) -> Drawing:
        """Plot the survival of the out-of-fold risk groups."""
        return figures.plot_kaplan_meier(*self._describe_risk_groups())

    def plot_proportional_hazards(self, samples: SampleView) -> Drawing:
        """Plot the log cumulative hazards of the out-of-fold risk groups."""
        return figures.plot_cumulative_hazards(*self._describe_risk_groups())

    def plot_calibration(self, samples: SampleView) -> Drawing:
        """Plot the observed survival of each risk group against the predicted."""
        table, names = self.tables["risk_groups"], self.state.model.output.categories
        observed = np.transpose([table[f"{p}observed_survival"] for p in ("", "low_", "high_")])
        groups = np.array([names.index(name) for name in table["risk_group"]])
        predicted, time = table["predicted_survival"], table["time"][0]
        return figures.plot_survival_calibration(predicted, observed, groups, names, time)

    def _describe_risk_groups(self) -> tuple[np.ndarray, Ints, list[str], str]:
        """Return the held-out targets, their risk groups, the groups' names and the axis label."""
        names = self.state.model.output.categories
        groups = np.array([names.index(name) for name in self.tables["predictions"]["risk_group"]])
        y = self.state.cohort.y[self.state.out_of_fold.samples]
        return y, groups, names, truncate_label(self.source.get("time", "Time"), 44)


VIEW = SurvivalView
