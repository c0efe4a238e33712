"""Figures of the learning curve and the decision curves, drawn from their tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hdlss.report.figures.canvas import (
    Drawing,
    add_legend,
    create_axes,
    create_figure,
    draw_reference_line,
)
from hdlss.report.figures.performance import label_metric_axis
from hdlss.report.labels import abbreviate_labels
from hdlss.report.metrics import get_metric_format
from hdlss.report.style import ACCENT, GREY, INK

MAX_DECISION_CURVES = 12
STRATEGY_STYLES: dict[str, tuple[str, dict[str, Any]]] = {
    "model": ("Model", {"color": ACCENT, "zorder": 3}),
    "covariates_only": ("Covariates alone", {"color": "#E69F00"}),
    "treat_all": ("Treat all", {"color": GREY, "linewidth": 1, "linestyle": "--"}),
    "treat_none": ("Treat none", {"color": INK, "linewidth": 1}),
}


def plot_learning_curve(table: Mapping[str, Any]) -> Drawing:
    """Plot the measured and the extrapolated rows of `table`, which is learning_curve.tsv."""
    column = {name: np.asarray(table[name]) for name in table}
    sizes, is_measured = column["training_samples"], ~column["extrapolated"].astype(bool)
    value, low, high = (column[name][is_measured] for name in ("value", "low", "high"))
    figure, ax = create_axes(2.6)
    band = column["fitted_low"], column["fitted_high"]
    ax.fill_between(sizes, *band, color=ACCENT, alpha=0.15, linewidth=0)
    fitted = ax.plot(sizes, column["fitted"], "--", color=ACCENT)
    ax.vlines(sizes[is_measured], low, high, INK, linewidth=0.8)
    measured = ax.plot(sizes[is_measured], value, "o", color=INK, markersize=3.5, clip_on=False)
    draw_reference_line(ax, sizes[is_measured].max(), "now", linestyle=":")
    ax.set_xlabel("Training samples")
    ax.set_xlim(left=0)
    if get_metric_format(metric := str(column["metric"][0])).is_percent:
        ax.set_ylim(bottom=0)
    label_metric_axis(ax.yaxis, metric)
    add_legend(figure, [*measured, *fitted], ["Measured", "Fitted"])
    return Drawing(figure)


def plot_decision_curves(table: Mapping[str, Any]) -> Drawing:
    """Plot the net benefits in `table`, which is decision_curve.tsv, with axes for each outcome."""
    outcomes = list(dict.fromkeys(table["outcome"]))[:MAX_DECISION_CURVES]
    column_count = 1 if len(outcomes) == 1 else 2
    row_count = -(-len(outcomes) // column_count)
    figure = create_figure(2.6 if column_count == 1 else 0.4 + 1.3 * row_count)
    strategies = [name for name in STRATEGY_STYLES if name in table]
    for index, title in enumerate(abbreviate_labels(outcomes, 40 // column_count)):
        ax = figure.add_subplot(row_count, column_count, index + 1)
        rows = np.asarray(table["outcome"], object) == outcomes[index]
        thresholds = np.asarray(table["threshold"], float)[rows]
        benefits = np.array([np.asarray(table[name], float)[rows] for name in strategies])
        for name, values in zip(strategies, benefits, strict=True):
            ax.plot(thresholds, values, **STRATEGY_STYLES[name][1])
        top = max(np.nanmax(benefits), 0.01)
        ax.set(xlim=(0, 1), ylim=(-0.15 * top, 1.08 * top), title=title)
        ax.locator_params(nbins=5 if column_count == 1 else 3, steps=[1, 2, 5, 10])
        if index + column_count >= len(outcomes):
            ax.set_xlabel("Threshold probability")
    figure.supylabel("Net benefit", size=8)
    add_legend(figure, figure.axes[0].lines, [STRATEGY_STYLES[name][0] for name in strategies])
    return Drawing(figure)
