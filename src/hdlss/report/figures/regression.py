"""Figures of a regression model's predictions."""

from collections.abc import Sequence

import numpy as np

from hdlss.report.figures.canvas import REFERENCE_LINE, Drawing, create_axes, get_group_styles
from hdlss.report.figures.samples import plot_points
from hdlss.report.style import INK
from hdlss.utils.arrays import Floats, Ints

MAX_BINS, MIN_BIN_SIZE = 10, 10


def plot_observed(
    predicted: Floats,
    observed: Floats,
    limits: tuple[Floats, Floats] | None,
    groups: Ints,
    names: Sequence[str],
) -> Drawing:
    """Plot `observed` against `predicted`, in front of each sample's prediction `limits`."""
    figure, ax = create_axes(3.0)
    if limits:
        ax.vlines(predicted, *limits, "#d5dae0", linewidth=0.8, zorder=0)
        diagonal = predicted.min(), predicted.max()
        ax.plot(diagonal, diagonal, **REFERENCE_LINE)
    _, points = plot_points(ax, predicted, observed, groups, get_group_styles(names))
    ax.set(xlabel="Predicted", ylabel="Observed")
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    return Drawing(figure, points)


def plot_residuals(
    predicted: Floats, observed: Floats, groups: Ints, names: Sequence[str]
) -> Drawing:
    """Plot `observed` minus `predicted` against `predicted`."""
    figure, ax = create_axes(3.0)
    ax.axhline(0, **REFERENCE_LINE)
    _, points = plot_points(ax, predicted, observed - predicted, groups, get_group_styles(names))
    ax.set(xlabel="Predicted", ylabel="Observed − predicted")
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    return Drawing(figure, points)


def plot_calibration(predicted: Floats, observed: Floats) -> Drawing:
    """Plot the mean of `observed` against that of `predicted`, in bins of equal size."""
    bin_count = int(np.clip(len(predicted) // MIN_BIN_SIZE, 1, MAX_BINS))
    bins = np.array_split(np.argsort(predicted, kind="stable"), bin_count)
    x, y = (np.array([values[rows].mean() for rows in bins]) for values in (predicted, observed))
    figure, ax = create_axes(3.0)
    diagonal = min(x.min(), y.min()), max(x.max(), y.max())
    ax.plot(diagonal, diagonal, **REFERENCE_LINE)
    ax.plot(x, y, "o", color=INK)
    ax.set(xlabel="Mean predicted", ylabel="Mean observed")
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    return Drawing(figure)
