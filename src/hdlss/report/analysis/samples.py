"""The figures and the table of the samples of an analysis."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hdlss.analysis.confounding.summaries import TechnicalSummary
from hdlss.analysis.setup import compute_log_values
from hdlss.analysis.strata import Batches, find_batches
from hdlss.model.covariates import find_column
from hdlss.report.analysis.principal_components import compute_principal_components
from hdlss.report.analysis.tasks.contract import TaskView
from hdlss.report.color_schemes import build_categorical_scheme, build_column_scheme
from hdlss.report.figures import samples as figures
from hdlss.report.figures.canvas import Drawing, plot_placeholder
from hdlss.report.labels import truncate_label
from hdlss.report.payload import Payload, encode_table, encode_within_budget
from hdlss.utils.arrays import Floats, Ints


@dataclass(frozen=True)
class SampleView:
    view: TaskView

    @cached_property
    def plotted(self) -> Ints:
        """The samples in the figures. The page's scripts index them in this order."""
        strata = 2 * self.view.sample_groups.codes + self.view.state.cohort.test_mask
        return figures.subsample_by_group(strata)

    @cached_property
    def _tested(self) -> tuple[Ints, Ints]:
        """The plotted samples with a prediction: indices in `plotted`, and in predictions.tsv."""
        samples = self.view.state.out_of_fold.samples
        return np.intersect1d(self.plotted, samples, return_indices=True)[1:]

    @property
    def tested_rows(self) -> Ints:
        """The rows of predictions.tsv that are plotted."""
        return self._tested[1]

    @property
    def tested_groups(self) -> Ints:
        """The group of each of `tested_rows`."""
        return self.groups[self._tested[0]]

    def link_points(self, drawing: Drawing) -> Drawing:
        """Convert the points of `drawing` from indices in `tested_rows` to those in `plotted`."""
        drawing.points = [self._tested[0][series] for series in drawing.points]
        return drawing

    @cached_property
    def groups(self) -> Ints:
        """The group of each plotted sample."""
        return self.view.sample_groups.codes[self.plotted]

    @cached_property
    def values(self) -> Floats:
        """The normalised values of the plotted samples. Cohorts are aligned as in the model."""
        state = self.view.state
        dataset, model = state.cohort, state.model
        if state.cohorts and model.genes == dataset.genes:
            return model.scorer.normalization.apply(dataset.select_unlabelled(self.plotted)).values
        values = compute_log_values(dataset)
        return values if len(values) == len(self.plotted) else values[self.plotted]

    @property
    def technical_measures(self) -> list[TechnicalSummary]:
        """The technical summaries that vary by more than rounding error."""
        summaries = self.view.state.evidence.summaries
        return [summary for summary in summaries if np.ptp(summary.values) > 1e-4]

    @cached_property
    def batches(self) -> Batches | None:
        return find_batches(self.view.state.cohort)

    def count_by_batch(self) -> dict[str, Ints]:
        """Count the samples of each group in each batch. The result is empty without batches."""
        groups = self.view.sample_groups
        batches = np.array(self.batches.labels if self.batches else [], object)
        return {
            name: np.bincount(groups.codes[batches == name], minlength=len(groups.names))
            for name in sorted(set(batches))
        }

    def plot_map(self) -> Drawing:
        """Plot the samples on their first two principal components."""
        coordinates, ratios = compute_principal_components(self.values)
        names = self.view.sample_groups.names
        return figures.plot_sample_map(coordinates, ratios, self.groups, names)

    def plot_technical_measure(self) -> Drawing:
        """Plot the first technical measure that is associated with the outcome, else the first."""
        if not self.technical_measures:
            return plot_placeholder("No technical measure varies between the samples.")
        associated = [difference.kind for difference in self.view.state.evidence.differences]
        summary = min(self.technical_measures, key=lambda summary: summary.kind not in associated)
        label, values = _convert_to_display_unit(summary)
        names = self.view.sample_groups.names
        return figures.plot_technical_measure(values[self.plotted], self.groups, names, label)

    def encode_color_schemes(self) -> Payload:
        """Encode the samples' names, and a colour scheme for each of `sheet_columns`."""
        dataset, groups = self.view.state.cohort, self.view.sample_groups
        names = [truncate_label(dataset.samples[i], 80) for i in self.plotted]
        columns = list(self.sheet_columns.items())
        for label, values in map(_convert_to_display_unit, self.technical_measures):
            columns.append((label, [f"{value:.3g}" for value in values]))
        schemes = [
            build_categorical_scheme(groups.title, groups.names, self.groups.tolist()),
            *(build_column_scheme(n, [cells[i] for i in self.plotted]) for n, cells in columns),
        ]

        def take_schemes(count: int) -> dict[str, Any]:
            return {"names": names, "schemes": schemes[: max(count, 1)]}

        return encode_within_budget(take_schemes, len(schemes), len(names), budget=300_000)

    def encode_table(self) -> Payload:
        """Encode predictions.tsv with a row for every sample, and with the samples' roles."""
        dataset, rows = self.view.state.cohort, self.view.state.out_of_fold.samples
        columns: dict[str, Any] = {"sample": dataset.samples} | self._role_columns
        columns |= self.view.target_columns
        for name, cells in self.view.tables["predictions"].items():
            if name not in columns and not name.startswith("repeat"):
                blank = "" if isinstance(cells[0], str) else np.nan
                columns[name] = np.full(len(dataset.samples), blank, object)
                columns[name][rows] = cells
        return encode_table(columns)

    @property
    def sheet_columns(self) -> dict[str, list[str]]:
        """The columns of the sample sheet that the page holds: those used or requested, by name."""
        dataset, options = self.view.state.cohort, self.view.state.options
        columns = {
            self.view.source.get(role, role): cells
            for role, cells in self._role_columns.items()
            if role not in dataset.task.roles
        }
        used = [*(options.covariates or []), *(options.subgroups or [])]
        used += [self.batches.column] if self.batches and self.batches.column else []
        names = [find_column(name, dataset.sheet) for name in used + (options.report_columns or [])]
        return columns | {name: dataset.sheet[name] for name in names if name}

    @cached_property
    def _role_columns(self) -> dict[str, list[str]]:
        """The columns with a role. Groups are numbered, as their cells may identify patients."""
        columns = dict(self.view.state.cohort.columns)
        if "group" in columns:
            numbers = {cell: n for n, cell in enumerate(dict.fromkeys(columns["group"]), 1)}
            columns["group"] = [f"no. {numbers[cell]}" for cell in columns["group"]]
        return columns


def _convert_to_display_unit(summary: TechnicalSummary) -> tuple[str, Floats]:
    """Return the label of `summary` with its unit, and its values in that unit."""
    name = summary.name.removeprefix("the ").capitalize()
    if summary.is_fraction:
        return f"{name} (%)", 100 * summary.values
    return f"{name} (median = 1)", summary.values / (np.median(summary.values) or 1)
