"""The review's Figures 1 and 2, and the data of the explorer that stands for its dashboard."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hdlss.report.style import CLASS_COLORS, GREY, INK, SeriesStyle, format_number
from hdlss.study.demos.piling import COST, PER_CLASS, PLOTTED_DIMENSIONS
from hdlss.study.report.formatting import get_study_style
from hdlss.study.report.results import ExperimentResult
from hdlss.study.simulations import SHIFT
from hdlss.utils.text_format import format_percent

CLASS_STYLES = [
    SeriesStyle("Class −1", CLASS_COLORS[0], "o"),
    SeriesStyle("Class +1", CLASS_COLORS[3], "^"),
]
CLASS_ROWS = [slice(PER_CLASS), slice(PER_CLASS, None)]


def draw_figure(experiment: ExperimentResult) -> Figure:
    explorer = experiment.tables["explorer"]
    figure = Figure(figsize=(7, 5.8))
    for d, (plane_axes, projection_axes) in zip(
        PLOTTED_DIMENSIONS, figure.subplots(len(PLOTTED_DIMENSIONS), 2), strict=True
    ):
        directions = explorer[explorer["dimension"] == d].set_index("method")
        _plot_plane(plane_axes, directions)
        _plot_projections(projection_axes, directions)
        plane_axes.set_title(f"d = {d}: the Bayes–MDP plane")
        projection_axes.set_title(f"d = {d}: scores")
    figure.legend(*plane_axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def _plot_plane(axes: Axes, directions: pd.DataFrame) -> None:
    """Plot the samples in the plane of the Bayes and MDP directions."""
    x, mdp_scores = (directions["projections"][method] for method in ("bayes", "mdp"))
    angle = np.radians(directions["angle"]["mdp"])
    y = (mdp_scores - np.cos(angle) * x) / np.sin(angle)
    for style, rows in zip(CLASS_STYLES, CLASS_ROWS, strict=True):
        axes.scatter(x[rows], y[rows], 14, style.color, marker=style.marker, label=style.name)
    for method, rotation in [("bayes", 0), ("mdp", angle)]:
        style = get_study_style(method)
        direction = np.cos(rotation), np.sin(rotation)
        axes.axline((0, 0), direction, color=style.color, label=f"{style.name} direction", zorder=0)
    axes.set(xlabel="Bayes direction", ylabel="Perpendicular direction")
    axes.set_aspect("equal", "datalim")
    axes.grid(False)


def _plot_projections(axes: Axes, directions: pd.DataFrame) -> None:
    """Plot the samples' scores and the decision boundary along each direction."""
    heights = np.linspace(-0.3, 0.3, PER_CLASS)
    for y, (projections, cut) in enumerate(directions[["projections", "cut"]].to_numpy()):
        for style, rows in zip(CLASS_STYLES, CLASS_ROWS, strict=True):
            axes.scatter(projections[rows], y + heights, 7, style.color, marker=style.marker)
        axes.plot([cut, cut], [y - 0.38, y + 0.38], color=INK, lw=1)
        axes.axhline(y + 0.5, color=GREY, lw=0.3)
    names = [
        f"{get_study_style(str(m)).name}\n{angle:.0f}°" for m, angle in directions["angle"].items()
    ]
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel="Score (position along the direction)")
    axes.grid(False)


def build_context(experiment: ExperimentResult) -> dict[str, Any]:
    fits = experiment.tables["replicates"]
    means = fits.groupby(["dimension", "method"], sort=False)[["angle", "piled", "error"]]
    table = means.agg(["mean", "sem"])
    largest = int(fits["dimension"].max())
    piled = {m: format_percent(table["piled", "mean"][largest, m], 0) for m in ("svm", "dwd")}
    return {
        "table": table,
        "replicates": fits["replicate"].nunique(),
        "per_class": PER_CLASS,
        "shift": SHIFT,
        "cost": COST,
        "shown": PLOTTED_DIMENSIONS,
        "stops": fits["dimension"].unique().tolist(),
        "explorer": _build_explorer_data(experiment.tables["explorer"]),
        "summary": (
            f"With {format_number(largest)} features, unscaled SVM gives {piled['svm']} of the "
            "training samples the very same score as another sample. DWD does so with "
            f"{piled['dwd']}."
        ),
    }


def _round_to_hundredths(lengths: pd.Series) -> Any:
    return np.rint(100 * np.array(lengths.tolist())).astype(int).tolist()


def _build_explorer_data(table: pd.DataFrame) -> dict[str, Any]:
    """Build the explorer's JSON: per method, lists by dimension, lengths in hundredths."""
    methods = [
        {
            "name": get_study_style(str(method)).name,
            "color": get_study_style(str(method)).color,
            "projections": _round_to_hundredths(rows["projections"]),
            "cuts": _round_to_hundredths(rows["cut"]),
            "angles": rows["angle"].round(1).tolist(),
            "piled": rows["piled"].round(3).tolist(),
        }
        for method, rows in table.groupby("method", sort=False)
    ]
    return {
        "first": int(table["dimension"].min()),
        "last": int(table["dimension"].max()),
        "classes": [style.color for style in CLASS_STYLES],
        "samples": 2 * PER_CLASS,
        "methods": methods,
    }
