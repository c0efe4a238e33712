"""Figures with a point per sample, which a page's script can label and recolour."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from hdlss.report.figures.canvas import (
    ColumnFigure,
    Drawing,
    add_legend,
    create_axes,
    create_row_axes,
    draw_reference_line,
    get_group_styles,
    set_role,
)
from hdlss.report.style import INK, SeriesStyle
from hdlss.utils.arrays import Floats, Ints, Mask

MAX_POINTS = 1500


def subsample_by_group(groups: Ints, max_count: int = MAX_POINTS) -> Ints:
    """Select at most `max_count` samples, subsampling the largest of `groups` first."""
    shuffled = np.argsort(np.arange(len(groups)) * 0.618 % 1)  # a low-discrepancy order
    return np.sort(
        shuffled[np.argsort(_rank_within_groups(groups[shuffled]), kind="stable")[:max_count]]
    )


def plot_sample_map(
    coordinates: Floats, variance_ratios: Floats, groups: Ints, names: list[str]
) -> Drawing:
    """Plot the first two principal components, which explain `variance_ratios`."""
    figure, ax = create_axes(2.8)
    styles = get_group_styles(names)
    series, points = plot_points(ax, coordinates[:, 0], coordinates[:, 1], groups, styles)
    xlabel, ylabel = (
        f"PC{i} ({ratio:.0%} of the variance)" for i, ratio in enumerate(variance_ratios, 1)
    )
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.locator_params(nbins=6, steps=[1, 2, 5, 10])
    add_legend(figure, series, [styles[k].name for k in np.unique(groups)])
    return Drawing(figure, points)


def plot_scores(
    values: Floats,
    groups: Ints,
    names: list[str],
    label: str,
    line: tuple[float, str] | None,
    background: tuple[Floats, Ints] | None = None,
    circled: Mask | None = None,
) -> Drawing:
    """Plot `values` in a row per group, with the reference `line` (position, label).

    `background` holds the values and groups of other samples, which are drawn in grey.
    The samples in the mask `circled` get a ring.
    """
    figure, ax, points = create_strip_plot(values, groups, names)
    if background:
        ax.plot(
            background[0],
            _compute_jittered_rows(background[1]),
            "o",
            color="#c3c9d1",
            ms=4,
            mew=0,
            zorder=1,
        )
    if circled is not None:
        heights = _compute_jittered_rows(groups)[circled]
        set_role("circled", ax.plot(values[circled], heights, "o", mfc="none", mec=INK, ms=7.5))
    if line:
        draw_reference_line(ax, *line)
        margin = np.abs(values).max() / 4 or 1
        ax.set_xlim(
            min(ax.get_xlim()[0], line[0] - margin), max(ax.get_xlim()[1], line[0] + margin)
        )
    figure.supxlabel(label, size=8)
    return Drawing(figure, points)


def plot_technical_measure(values: Floats, groups: Ints, names: list[str], label: str) -> Drawing:
    """Plot a technical measure's `values` in a row per group."""
    figure, _, points = create_strip_plot(values, groups, names)
    figure.supxlabel(label, size=8)
    return Drawing(figure, points)


def create_strip_plot(
    values: Floats, groups: Ints, names: list[str]
) -> tuple[ColumnFigure, Axes, list[Ints]]:
    """Create a jittered strip plot of `values`. Also return the samples of each series."""
    figure, ax = create_row_axes(names, height=np.clip(2 / len(names), 0.22, 0.7))
    ax.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    return (
        figure,
        ax,
        plot_points(ax, values, _compute_jittered_rows(groups), groups, get_group_styles(names))[1],
    )


def plot_points(
    ax: Axes, x: Floats, height: Floats, groups: Ints, styles: Sequence[SeriesStyle]
) -> tuple[list[Line2D], list[Ints]]:
    """Draw a series for each group that is present. Return the series and their samples."""
    size, series = 4.5 if len(groups) < 200 else 3.2, []
    points: list[Ints] = []
    for k in np.unique(groups):
        points.append(members := np.flatnonzero(groups == k))
        style = {"color": styles[k].color, "marker": styles[k].marker, "markersize": size}
        series += ax.plot(
            x[members], height[members], ls="", mew=0, alpha=0.85, clip_on=False, **style
        )
    set_role("points", series)
    return series, points


def _compute_jittered_rows(groups: Ints) -> Floats:
    """Compute deterministic, evenly spread vertical positions within each group's row."""
    return groups + 0.7 * ((_rank_within_groups(groups) * 0.618 + 0.5) % 1 - 0.5)


def _rank_within_groups(groups: Ints) -> Ints:
    """Count, for each sample, the preceding samples of its group."""
    order = np.argsort(groups, kind="stable")
    return (np.arange(len(groups)) - np.searchsorted(groups[order], groups[order]))[
        np.argsort(order)
    ]
