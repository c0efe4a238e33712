"""Figures of gene values."""

from base64 import b64encode
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from hdlss.report.figures.canvas import (
    Drawing,
    add_legend,
    create_figure,
    get_group_styles,
    set_role,
)
from hdlss.report.figures.samples import create_strip_plot
from hdlss.report.labels import abbreviate_labels, truncate_label
from hdlss.report.style import FAINT, INK
from hdlss.utils.arrays import Floats, Ints

TICK_COUNT, MAX_TITLE_LENGTH = 5, 44
TICK_STEPS = np.array(
    [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15]
)  # between ticks, times a power of ten
LAST_TICK, MISSING = 220, 255  # positions on an axis whose first tick is at 0


@dataclass(frozen=True)
class GeneAxes:
    """Each gene's values, quantised to positions on an axis with round ticks.

    One drawing thus serves all genes: a page's script moves the points and relabels the ticks.
    """

    positions: np.ndarray  # genes x samples, a byte each
    ticks: Floats  # genes x TICKS

    @classmethod
    def from_values(cls, values: Floats) -> Self:
        """Choose the ticks for each column of `values`, and quantise the column."""
        low, high = (np.nan_to_num(f.reduce(values).astype(float)) for f in (np.fmin, np.fmax))
        min_step = np.where(high > low, high - low, 1) / (TICK_COUNT - 1)
        steps = TICK_STEPS[:, None] * 10 ** np.floor(np.log10(min_step))
        starts = np.floor(low / steps) * steps
        first = (starts + (TICK_COUNT - 1) * steps >= high).argmax(axis=0), np.arange(len(low))
        start, step = starts[first], steps[first]
        positions = np.rint((values - start) / ((TICK_COUNT - 1) * step) * LAST_TICK)
        ticks = (start + step * np.arange(TICK_COUNT)[:, None]).T
        return cls(np.nan_to_num(positions, nan=MISSING).astype(np.uint8).T, ticks)

    def serialize(self, count: int) -> dict[str, Any]:
        """Convert the first `count` genes for JSON, with the positions in Base64."""
        starts, seconds = self.ticks[:count, :2].T
        return {
            "starts": starts.round(12).tolist(),
            "steps": (seconds - starts).round(12).tolist(),
            "positions": b64encode(self.positions[:count].tobytes()).decode(),
        }

    def format_ticks(self, gene: int) -> list[str]:
        """Format the tick labels of the gene at index `gene`."""
        return [f"{tick + 0:.8g}".replace("-", "−") for tick in self.ticks[gene].round(12)]


def plot_gene_values(
    axes: GeneAxes, name: str, groups: Ints, names: list[str], unit: str
) -> Drawing:
    """Plot the first gene of `axes` in a row per group, with the medians."""
    positions = axes.positions[0].astype(float)
    figure, ax, points = create_strip_plot(positions, groups, names)
    measured = (positions[members][positions[members] != MISSING] for members in points)
    medians = [np.median(members) if len(members) else MISSING for members in measured]
    bars = ax.plot(medians, np.unique(groups), "|", color=INK, markersize=14, markeredgewidth=1.5)
    ticks, labels = np.linspace(0, LAST_TICK, TICK_COUNT).tolist(), axes.format_ticks(0)
    if (axes.positions == MISSING).any():
        ticks, labels = [*ticks, MISSING], [*labels, "NA"]
    ax.set_xticks(ticks, labels)
    ax.set_xlim(-8, ticks[-1] + 14)
    figure.supxlabel(unit, size=8)
    set_role("medians", bars)
    set_role("tick", ax.get_xticklabels()[:TICK_COUNT])
    set_role("title", [figure.suptitle(truncate_label(name, MAX_TITLE_LENGTH), size=8)])
    return Drawing(figure, points)


def plot_heat_map(values: Floats, genes: list[str], groups: Ints, names: list[str]) -> Drawing:
    """Plot the z-scores of `values` with a row per gene, and the samples sorted by group."""
    styles, order = get_group_styles(names), np.argsort(groups, kind="stable")
    masked = np.ma.masked_invalid(values[order])
    z = ((masked - masked.mean(axis=0)) / masked.std(axis=0)).T

    figure = create_figure(0.85 + 0.125 * len(genes))
    group_ax, ax, colorbar_ax = figure.subplots(3, height_ratios=[1, len(genes), 0.7])
    colors = ListedColormap([style.color for style in styles])
    limits = {"vmin": -0.5, "vmax": len(styles) - 0.5}
    group_ax.imshow(groups[None, order], colors, aspect="auto", interpolation="none", **limits)
    group_ax.set_axis_off()
    image = ax.imshow(z, "RdBu_r", aspect="auto", interpolation="none", vmin=-3, vmax=3)
    ax.set_yticks(range(len(genes)), abbreviate_labels(genes), size=7)
    ax.set(xticks=[], facecolor=FAINT)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    figure.colorbar(image, colorbar_ax, orientation="horizontal", label="z-score", ticks=[-3, 0, 3])
    patches = [Patch(color=style.color) for style in styles]
    add_legend(figure, patches, [style.name for style in styles])
    return Drawing(figure)
