"""Test error against dimension."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hdlss.metrics.comparison import Estimate, compute_corrected_t
from hdlss.report.style import SeriesStyle, format_number
from hdlss.study.report.kinds._plotting import plot_mean, set_dimension_axis, set_percent_ticks
from hdlss.study.report.pipeline_labels import format_setting
from hdlss.study.report.protocols import PROTOCOLS, follows_protocol
from hdlss.study.report.published import REVIEW_ERRORS
from hdlss.study.report.results import ExperimentResult, compute_split_errors
from hdlss.utils.text_format import format_percent, join_with_and


@dataclass(frozen=True)
class Curve:
    """The errors of one method at one grid value, by dimension."""

    method: str
    style: SeriesStyle
    setting: str  # empty if the method has only one
    grid_index: int
    splits: pd.DataFrame
    published: dict[int, float]

    @cached_property
    def errors(self) -> dict[Any, Estimate]:
        groups = self.splits.groupby("dimension")
        return {d: compute_corrected_t(compute_split_errors(rows), 0) for d, rows in groups}

    def differs_from_published(self, d: int) -> bool:
        """Test whether the published error at `d` is outside the 95% range of one replicate.

        The review kept one training set, so each of its errors is much like one replicate.
        """
        if d not in self.published:
            return False
        error = self.errors[d]
        # The binomial SD is a lower bound, for few replicates that happen to agree.
        binomial_sd = np.sqrt(error.mean * (1 - error.mean) / self.splits["samples"].max())
        sd = max(error.se * np.sqrt(error.df + 2), binomial_sd)
        low, high = Estimate(error.mean, sd, error.df).compute_interval()
        return not low <= self.published[d] <= high


def _iter_curves(experiment: ExperimentResult) -> Iterator[Curve]:
    for method, pipeline in experiment.pipelines.items():
        reported = REVIEW_ERRORS.get(experiment.name, {}).get(method, {})
        is_comparable = reported and follows_protocol(experiment, method)
        for index, value in enumerate(pipeline["grid"]):
            matches = is_comparable and [value] == PROTOCOLS[experiment.name].methods[method].grid
            yield Curve(
                method,
                experiment.get_style(method),
                format_setting(pipeline, value) if len(pipeline["grid"]) > 1 else "",
                index,
                experiment.select_splits(method, value),
                {
                    d: reported[d]
                    for d in experiment.config["dimensions"]
                    if matches and d in reported
                },
            )


def draw_figure(experiment: ExperimentResult) -> Figure:
    curves = list(_iter_curves(experiment))
    has_published = any(curve.published for curve in curves)
    figure = Figure(figsize=(7, 3.7 + 0.2 * (len(curves) // 4)))
    panels = figure.subplots(1, 2 if has_published else 1, sharey=True, squeeze=False)[0]
    labels = [", ".join(filter(None, [curve.style.name, curve.setting])) for curve in curves]
    for curve, label in zip(curves, labels, strict=True):
        splits, index = curve.splits, curve.grid_index
        line = {
            "linestyle": (0, (4, 1.2, *(1, 1.2) * (index - 1))) if index else "-",
            "zorder": 3 if curve.method == "dwd" else 2,
            "label": label,
        }
        errors = splits["wrong"] / splits["samples"]
        plot_mean(panels[0], splits["dimension"], errors, curve.style, **line)
        if published := curve.published:
            plot_mean(panels[1], list(published), list(published.values()), curve.style, **line)
    for axes, title in zip(panels, ["This run", "As published"], strict=False):
        set_dimension_axis(axes, list(curves[0].errors))
        axes.set_title(title if has_published else "")
    panels[0].set(ylabel="Mean test error", ylim=(0, None))
    set_percent_ticks(panels[0].yaxis)
    row_count = -(-len(labels) // max(1, 80 // (max(map(len, labels)) + 6)))
    figure.legend(
        panels[0].lines,
        labels,
        loc="outside upper center",
        ncols=-(-len(labels) // row_count),
        handlelength=4 if any(curve.grid_index for curve in curves) else 2,  # to show the dashes
    )
    return figure


def build_context(experiment: ExperimentResult) -> dict[str, Any]:
    curves = list(_iter_curves(experiment))
    dimensions = list(curves[0].errors)
    extreme_dimensions = sorted({dimensions[0], dimensions[-1]})
    return {
        "curves": curves,
        "dimensions": dimensions,
        "compared": sum(len(curve.published) for curve in curves),
        "different": sum(curve.differs_from_published(d) for curve in curves for d in dimensions),
        "summary": " ".join(
            _describe_lowest_error(experiment, curves, d) for d in extreme_dimensions
        ),
    }


def _describe_lowest_error(experiment: ExperimentResult, curves: list[Curve], d: int) -> str:
    lowest = format_percent(min(curve.errors[d].mean for curve in curves))
    best = [curve.method for curve in curves if format_percent(curve.errors[d].mean) == lowest]
    names = join_with_and(map(experiment.format_method, dict.fromkeys(best)))
    return f"With {format_number(d)} features the lowest error is {lowest}, by {names}."
