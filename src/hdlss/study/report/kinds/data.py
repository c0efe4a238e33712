"""Errors on real data: along each method's grid, and at the value that inner folds chose."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hdlss.report.style import GREY, SeriesStyle, set_plain_ticks
from hdlss.study.report.formatting import ErrorRate
from hdlss.study.report.kinds._plotting import plot_mean, set_percent_ticks
from hdlss.study.report.pipeline_labels import format_parameter, format_value
from hdlss.study.report.results import ExperimentResult, select_parameter
from hdlss.utils.text_format import format_percent, join_with_and

SPACING = {"wspace": 0.08, "hspace": 0.06}


@dataclass(frozen=True)
class MethodErrors:
    style: SeriesStyle
    name: str  # for the middle of a sentence
    parameter: str
    curve: dict[float | None, ErrorRate]  # by grid value
    final: ErrorRate | None  # None if no inner folds chose among the values
    chosen: list[float | None]  # the values that inner folds selected
    gene_count: float | None  # the median of the final models
    repeat_errors: list[float]

    @property
    def is_tuned(self) -> bool:
        return len(self.curve) > 1

    @property
    def minimum(self) -> float:
        return min(error.mean for error in self.curve.values())

    @property
    def best_setting(self) -> str:
        """The grid values at which the curve has its minimum."""
        best = [v for v, error in self.curve.items() if np.isclose(error.mean, self.minimum)]
        if not self.parameter:
            return "no parameter"
        values = [format_value(value) for value in sorted(best, key=lambda value: value or 0)]
        if len(values) > 2:
            return f"{self.parameter} = {values[0]} to {values[-1]} ({len(values)} values tie)"
        return f"{self.parameter} = {' or '.join(values)}"

    @property
    def finite_values(self) -> list[float]:
        return sorted(value for value in self.curve if value is not None and np.isfinite(value))


def _summarize_method(experiment: ExperimentResult, method: str) -> MethodErrors:
    def estimate_error(splits: pd.DataFrame) -> ErrorRate:
        return ErrorRate(splits["wrong"].sum() / splits["samples"].sum(), experiment.test_size)

    pipeline, final = experiment.pipelines[method], experiment.select_final_splits(method)
    return MethodErrors(
        experiment.get_style(method),
        experiment.format_method(method),
        format_parameter(pipeline),
        {v: estimate_error(experiment.select_splits(method, v)) for v in pipeline["grid"]},
        estimate_error(final) if len(final) else None,
        [value for value in pipeline["grid"] if len(select_parameter(final, value))],
        final["genes"].median() if final["genes"].notna().any() else None,
        [estimate_error(splits).mean for _, splits in final.groupby("repeat")],
    )


def _has_draws(experiment: ExperimentResult) -> bool:
    return bool(experiment.config["draw"]) and experiment.config["repeats"] > 1


def draw_figure(experiment: ExperimentResult) -> Figure:
    """Draw each tuned method's error curve above a comparison of all methods."""
    methods = [_summarize_method(experiment, method) for method in experiment.pipelines]
    tuned = [method for method in methods if len(method.finite_values) > 1]
    column_count = len(tuned) if 0 < len(tuned) <= 3 else 2 if len(tuned) <= 4 else 3
    shape = -(-len(tuned) // column_count), column_count
    heights = [1.85 * shape[0], 1.1 + (0.4 if _has_draws(experiment) else 0.25) * len(methods)]
    figure = Figure(figsize=(7, sum(heights)))
    if experiment.uses_review_subset:
        figure.suptitle("Data: the review’s own draw from UCI’s RNA-Seq set", size=9, color=GREY)
    if not tuned:
        _plot_comparison(figure.subplots(), methods, experiment)
        return figure
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=heights).ravel()
    panels = top.subplots(*shape, sharey=True, squeeze=False, gridspec_kw=SPACING).ravel()
    for axes, method in zip(panels, tuned, strict=False):
        _plot_curve(axes, method)
    for axes in panels[len(tuned) :]:
        axes.remove()
    _set_square_root_scale(panels[0])
    top.supylabel("Error (square-root scale)", size=10)
    _plot_comparison(bottom.subplots(), methods, experiment)
    return figure


def _plot_curve(axes: Axes, method: MethodErrors) -> None:
    values = method.finite_values
    errors = [method.curve[value] for value in values]
    plot_mean(axes, values, [error.mean for error in errors], method.style, ms=4, clip_on=False)
    low, high = np.transpose([error.compute_interval() for error in errors])
    axes.fill_between(values, low, high, color=method.style.color, alpha=0.2, lw=0)
    axes.set(title=method.style.name, xlabel=method.parameter)
    if values[0] > 0 and np.median(values) < values[-1] / 5:
        axes.set(xscale="log", xlabel=f"{method.parameter} (log scale)")
        axes.locator_params("x", numticks=4)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    set_plain_ticks(axes.xaxis)


def _set_square_root_scale(axes: Axes) -> None:
    """Scale the y axis so that errors of a few percent stay distinct beside one of 50%."""
    top = axes.get_ylim()[1]
    axes.set_yscale("function", functions=(lambda y: np.sign(y) * np.abs(y) ** 0.5, np.square))
    ticks = [0, 0.01, 0.02, 0.05, 0.1] if top < 0.15 else [0, 0.02, 0.1, 0.25, 0.5, 1]
    axes.set_yticks(ticks, [format_percent(tick, 0) for tick in ticks])
    axes.set_ylim(0, top)


def _plot_comparison(axes: Axes, methods: list[MethodErrors], experiment: ExperimentResult) -> None:
    """Plot each method's final error and interval, the minimum of its curve, and its draws."""
    for y, method in enumerate(methods):
        style = method.style
        if method.final:
            axes.plot(method.final.compute_interval(), [y, y], color=style.color)
            axes.plot(method.final.mean, y, color=style.color, marker=style.marker, ms=6)
        if _has_draws(experiment):
            errors, counts = np.unique(method.repeat_errors, return_counts=True)
            sizes = 400 * counts / experiment.config["repeats"]
            axes.scatter(errors, [y] * len(errors), sizes, style.color, alpha=0.25, lw=0)
    if minima := {y: method.minimum for y, method in enumerate(methods) if method.is_tuned}:
        marks = {"marker": "|", "s": 170, "color": GREY, "linewidth": 1.2, "zorder": 3}
        label = "At the best setting"
        sns.scatterplot(x=list(minima.values()), y=list(minima), label=label, ax=axes, **marks)
        sns.move_legend(axes, "lower left", bbox_to_anchor=(0, 1), borderpad=0)
    axes.set_yticks(range(len(methods)), [method.style.name for method in methods])
    right = max(axes.get_xlim()[1], 0.01)
    axes.set(xlim=(-0.03 * right, right), ylim=(len(methods) - 0.4, -0.6))
    axes.set_xlabel("Test error" if experiment.fold_count == 1 else "Cross-validated error")
    set_percent_ticks(axes.xaxis)
    axes.grid(axis="x")
    axes.grid(False, axis="y")


def build_context(experiment: ExperimentResult) -> dict[str, Any]:
    methods = [_summarize_method(experiment, method) for method in experiment.pipelines]
    error_kind = "test" if experiment.fold_count == 1 else "cross-validated"
    return {
        "rows": methods,
        "features": int(experiment.splits["dimension"].iloc[0]),
        "tuned": any(method.is_tuned for method in methods),
        "curves": any(len(method.finite_values) > 1 for method in methods),
        "draws": _has_draws(experiment),
        "format_value": format_value,
        "summary": _describe_error_range(methods, error_kind),
    }


def _describe_error_range(methods: list[MethodErrors], error_kind: str) -> str:
    """State the lowest and highest final error, and DWD's if it is neither."""
    errors = {method.name: method.final.mean for method in methods if method.final}
    if not errors:
        return "Cross-validation was not nested, so every minimum below is optimistic."
    extremes, mentioned = [], []
    for text in dict.fromkeys(map(format_percent, (min(errors.values()), max(errors.values())))):
        names = [name for name, error in errors.items() if format_percent(error) == text]
        names = names if len(names) < 4 else [f"{len(names)} methods"]
        extremes.append(f"{text} ({join_with_and(names)})")
        mentioned += names
    if len(extremes) == 1:
        return f"The {error_kind} error is {extremes[0]}."
    omits_dwd = "DWD" in errors and "DWD" not in mentioned
    dwd = f" DWD’s is {format_percent(errors['DWD'])}." if omits_dwd else ""
    return f"The {error_kind} errors run from {extremes[0]} to {extremes[1]}.{dwd}"
