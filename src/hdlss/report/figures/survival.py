"""Figures of a survival model's predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from hdlss.metrics.survival import fit_kaplan_meier
from hdlss.report.figures.canvas import (
    Drawing,
    add_legend,
    create_axes,
    create_figure,
    draw_unit_square,
    set_role,
)
from hdlss.report.style import format_number
from hdlss.utils.arrays import Floats, Ints

RISK_COLORS = ("#0072B2", "#B07A00", "#B2182B")  # of the low, intermediate and high risk groups
RISK_LINE_STYLES = ("-", "--", "-")


def plot_kaplan_meier(y: np.ndarray, groups: Ints, names: Sequence[str], label: str) -> Drawing:
    """Plot the survival of each of `groups`, above the numbers at risk at the ticks of time."""
    present, end = np.unique(groups), y["time"].max() or 1
    ticks = [t for t in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, end) if 0 <= t <= end]
    figure = create_figure(2.9 + 0.17 * len(present))
    ax, table = figure.subplots(2, height_ratios=[2.2, 0.17 * len(present)])
    for row, group in enumerate(present):
        members, color = y[groups == group], RISK_COLORS[group]
        curve = fit_kaplan_meier(members)
        time, survival = np.r_[0, curve.time], np.r_[1, curve.survival]
        limits = (np.r_[1, limit] for limit in (curve.low, curve.high))
        ax.fill_between(time, *limits, step="post", color=color, alpha=0.12, linewidth=0)
        line_style = RISK_LINE_STYLES[group]
        ax.step(time, survival, where="post", color=color, linestyle=line_style, linewidth=1.2)
        censored = np.unique(members["time"][~members["event"]])
        ax.plot(censored, curve.evaluate(censored), "|", color=color, markersize=4, mew=0.7)
        for tick in ticks:
            at_risk = np.count_nonzero(members["time"] >= tick)
            table.text(tick, row, f"{at_risk:,}", ha="center", va="center", color=color)
    set_role("risk_count", table.texts)
    time_range = -0.05 * end, 1.03 * end
    ax.set(xlim=time_range, ylim=(0, 1.03), xlabel=label, ylabel="Fraction without an event")
    ax.set_xticks(ticks, list(map(format_number, ticks)))
    table.set(xlim=time_range, ylim=(len(present) - 0.5, -0.5), xticks=[], title="Number at risk")
    table.set_yticks(range(len(present)), [names[group] for group in present])
    table.tick_params(length=0)
    table.spines[:].set_visible(False)
    return Drawing(figure)


def plot_cumulative_hazards(
    y: np.ndarray, groups: Ints, names: Sequence[str], label: str
) -> Drawing:
    """Plot each group's log cumulative hazard. Under proportional hazards, they are parallel."""
    figure, ax = create_axes(2.6)
    for group in (present := np.unique(groups)):
        curve = fit_kaplan_meier(y[groups == group])
        hazard = np.cumsum(curve.events / curve.at_risk)
        style: dict[str, Any] = {"color": RISK_COLORS[group], "linestyle": RISK_LINE_STYLES[group]}
        ax.step(curve.time[hazard > 0], np.log(hazard[hazard > 0]), where="post", **style)
    ax.set(xlabel=label, ylabel="Log cumulative hazard")
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    add_legend(figure, ax.lines, [names[group] for group in present])
    return Drawing(figure)


def plot_survival_calibration(
    predicted: Floats, observed: Floats, groups: Ints, names: Sequence[str], time: float
) -> Drawing:
    """Plot the `observed` survival of `groups` at `time` (value, low, high) against `predicted`."""
    figure, ax = create_axes(3.0)
    draw_unit_square(ax)
    points = []
    for group, x, (value, low, high) in zip(groups, predicted, observed, strict=True):
        ax.vlines(x, low, high, color := RISK_COLORS[group], linewidth=1)
        points += ax.plot(x, value, "os^"[group], color=color, clip_on=False, zorder=3)
    ax.set(xlabel=f"Predicted survival at {format_number(time)}", ylabel="Observed survival")
    add_legend(figure, points, [names[group] for group in groups])
    return Drawing(figure)
