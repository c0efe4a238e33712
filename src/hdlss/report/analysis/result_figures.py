"""The figures of the primary metric and of the supplementary tables, for every task."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from hdlss.metrics.intervals import Interval
from hdlss.report.analysis.tasks.contract import TaskView
from hdlss.report.figures import performance, supplements
from hdlss.report.figures.canvas import Drawing
from hdlss.report.page import list_records
from hdlss.utils.method_names import get_display_name
from hdlss.validation.pipeline import BEST


@dataclass(frozen=True)
class ResultFigures:
    """Each method ``plot_<name>`` draws the figure of that name in `analysis.files`."""

    view: TaskView
    noun: str

    @property
    def best_label(self) -> str:
        return "Panel" if self.view.state.genes.panel else get_display_name(BEST)

    @property
    def covariate_labels(self) -> list[str]:
        return ["Covariates alone", f"{self.noun.capitalize()}s alone", "Both"]

    def plot_permutation_test(self) -> Drawing:
        """Plot the permutation distribution of the test statistic."""
        evidence = self.view.state.evidence
        statistics, label = evidence.test.statistics, evidence.wording.statistic
        return performance.plot_permutations(
            statistics[0], statistics[1:], f"Cross-validated {label}"
        )

    def plot_methods(self) -> Drawing:
        """Plot the primary metric of the reported model and of each method."""
        by_method = self.view.state.summary.performances
        labels = [self.best_label, *map(get_display_name, list(by_method)[1:])]
        return self._plot_intervals(labels, self._get_primaries(by_method.values()))

    def plot_panel_curve(self) -> Drawing:
        """Plot the primary metric against the size of the panel."""
        state = self.view.state
        assert state.genes.panel
        task, saved_size = state.cohort.task, len(state.genes.panel.genes)
        curve = {size: task.get_primary(metrics) for size, metrics in state.panel_curve.items()}
        return performance.plot_panel_curve(curve, task.primary_metric, saved_size, self.noun)

    def plot_cohorts(self) -> Drawing:
        """Plot the primary metric overall and in each held-out cohort."""
        state = self.view.state
        labels = ["All cohorts", *(cohort.name for cohort in state.cohorts)]
        metrics = [state.best, *(cohort.performance for cohort in state.cohorts)]
        return self._plot_intervals(labels, self._get_primaries(metrics))

    def plot_covariates(self) -> Drawing:
        """Plot the primary metric of the covariates, the genes, and both."""
        assert self.view.state.covariates
        intervals = self._get_primaries(self.view.state.covariates.performances.values())
        return self._plot_intervals(self.covariate_labels, intervals, highlighted=2)

    def plot_subgroups(self) -> Drawing:
        """Plot the primary metric overall and in each subgroup."""
        state = self.view.state
        rows = list_records(self.view.tables["subgroups"])
        rows = [row for row in rows if row["metric"] == state.cohort.task.primary_metric]
        labels = ["All samples", *(f"{row['variable']}: {row['group']}" for row in rows)]
        intervals = [*self._get_primaries([state.best]), *map(_read_interval, rows)]
        return self._plot_intervals(labels, intervals)

    def plot_signatures(self) -> Drawing:
        """Plot the primary metric of the model without covariates, and of each signature."""
        state, rows = self.view.state, list_records(self.view.tables["signatures"])
        baseline = state.covariates.performances["genes_only"] if state.covariates else state.best
        labels = [self.best_label, *(row["signature"] for row in rows)]
        intervals = [*self._get_primaries([baseline]), *map(_read_interval, rows)]
        return self._plot_intervals(labels, intervals)

    def plot_learning_curve(self) -> Drawing:
        """Plot the primary metric against the number of training samples."""
        return supplements.plot_learning_curve(self.view.tables["learning_curve"])

    def plot_decision_curve(self) -> Drawing:
        """Plot the net benefit against the threshold probability."""
        return supplements.plot_decision_curves(self.view.tables["decision_curve"])

    def _get_primaries(self, metrics: Iterable[Any]) -> list[Interval]:
        return list(map(self.view.state.cohort.task.get_primary, metrics))

    def _plot_intervals(
        self, labels: list[str], intervals: list[Interval], highlighted: int = 0
    ) -> Drawing:
        """Plot `intervals` of the primary metric, in rows named by `labels`."""
        metric, chance = self.view.state.cohort.task.primary_metric, self.view.chance_level
        rows = list(zip(labels, intervals, strict=True))
        return performance.plot_intervals(rows, metric, chance, highlighted)


def _read_interval(row: dict[str, Any]) -> Interval:
    return Interval(row["value"], row["low"], row["high"])
