"""Plotting helpers that several kinds of experiment share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from hdlss.metrics.comparison import compute_corrected_t
from hdlss.report.style import SeriesStyle, format_number
from hdlss.utils.blocks import make_strided_slice


def _compute_t_interval(fractions: pd.Series) -> np.ndarray:
    return np.clip(compute_corrected_t(fractions, 0).compute_interval(), 0, 1)


def plot_mean(axes: Axes, x: Any, y: Any, style: SeriesStyle, **options: Any) -> None:
    """Plot the mean of `y` at each `x`, by default with the t interval of its replicates."""
    defaults = {"errorbar": _compute_t_interval, "err_kws": {"lw": 0}, "legend": False, "mew": 1}
    colors = {"color": style.color, "markeredgecolor": style.color}
    sns.lineplot(x=x, y=y, marker=style.marker, ax=axes, **colors, **(defaults | options))


def set_dimension_axis(axes: Axes, dimensions: Sequence[int], max_ticks: int = 6) -> None:
    """Make the x axis logarithmic, with up to `max_ticks` of the `dimensions` as ticks."""
    ticks = dimensions[make_strided_slice(len(dimensions), max_ticks)]
    axes.set(xscale="log", xlabel="Features, d (log scale)")
    axes.set_xticks(ticks, list(map(format_number, ticks)))
    axes.xaxis.set_minor_locator(NullLocator())


def set_percent_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda fraction, _: f"{round(100 * fraction, 6):g}%"))
