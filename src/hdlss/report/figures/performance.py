"""Figures of a model's performance that apply to every task."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from hdlss.metrics.intervals import Interval
from hdlss.report.figures.canvas import (
    Drawing,
    add_legend,
    create_axes,
    create_row_axes,
    draw_reference_line,
    set_percent_ticks,
)
from hdlss.report.metrics import get_metric_format
from hdlss.report.style import ACCENT, GREY, INK
from hdlss.utils.arrays import Floats

MAX_AXIS_EXTENSION = 1  # below the least estimate, in units of a primary metric


def label_metric_axis(axis: Axis, metric: str) -> None:
    """Set the label and ticks of `axis` for `metric`."""
    metric_format = get_metric_format(metric)
    axis.set_label_text(metric_format.label)
    if metric_format.is_percent:
        set_percent_ticks(axis)
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def plot_intervals(
    rows: Sequence[tuple[str, Interval]], metric: str, chance: float, highlighted: int | None = 0
) -> Drawing:
    """Plot the named intervals `rows` of `metric`, with a line at its `chance` level."""
    figure, ax = create_row_axes([name for name, _ in rows], height=0.24)
    intervals = np.array([(chance,) * 3, *(interval for _, interval in rows)], float)
    # With few samples, the lower limit of R² can be -inf. Such an interval runs off the axis.
    floor = np.nanmin(intervals[:, 0]) - MAX_AXIS_EXTENSION
    left, right = max(np.nanmin(intervals), floor), np.nanmax(intervals)
    margin = 0.12 * (right - left) or 0.1
    for index, (value, low, high) in enumerate(intervals[1:]):
        color = ACCENT if highlighted in (index, None) else GREY
        ax.plot([np.maximum(low, floor - margin), high], [index, index], color=color)
        ax.plot(value, index, "o", color=color, clip_on=False, zorder=3)
    draw_reference_line(ax, chance, "chance")
    ax.set_xlim(0 if get_metric_format(metric).is_percent else left - margin, right + margin)
    label_metric_axis(ax.xaxis, metric)
    return Drawing(figure)


def plot_panel_curve(
    curve: Mapping[int | str, Interval], metric: str, saved_size: int, noun: str
) -> Drawing:
    """Plot `metric` against the panel size. The last entry of `curve` is for all genes."""
    figure, ax = create_axes(2.6)
    sizes, (value, low, high) = np.array(list(curve)[:-1]), np.array(list(curve.values())).T
    ax.fill_between(sizes, low[:-1], high[:-1], color=ACCENT, alpha=0.15, linewidth=0)
    panels = ax.plot(sizes, value[:-1], "o-", color=ACCENT, markersize=3.5, clip_on=False)
    all_genes = ax.axhline(value[-1], color=INK, linewidth=1)
    draw_reference_line(ax, saved_size, "saved panel")
    ax.set(xscale="log", xlabel=f"Number of {noun}s")
    ticks = [tick for tick in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000) if tick <= sizes[-1]]
    ax.set_xticks(ticks, list(map(str, ticks)))
    ax.minorticks_off()
    if get_metric_format(metric).is_percent:
        ax.set_ylim(bottom=0)
    label_metric_axis(ax.yaxis, metric)
    add_legend(figure, [*panels, all_genes], ["Panels", f"All {noun}s"])
    return Drawing(figure)


def plot_permutations(observed: float, permuted: Floats, label: str) -> Drawing:
    """Plot a histogram of the `permuted` statistics, with a line at the `observed` one."""
    figure, ax = create_axes(2.1)
    low, high = np.quantile(np.append(permuted, observed), [0, 1])
    margin = 0.15 * (high - low) or 0.1
    counts, edges = np.histogram(permuted, np.linspace(low - margin, high + margin, 41))
    ax.stairs(counts, edges, fill=True, color=GREY)
    draw_reference_line(ax, observed, "observed", color=ACCENT, linestyle="-", linewidth=2)
    ax.set(xlabel=label, ylabel="Permutations")
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    return Drawing(figure)
