"""The margin tree, with each junction's margin."""

from typing import Any

from matplotlib.figure import Figure

from hdlss.report.style import get_method_style
from hdlss.study.report.results import ExperimentResult
from hdlss.utils.text_format import join_with_and

TUMOURS = {
    "BL": "Burkitt lymphoma",
    "EWS": "Ewing sarcoma",
    "NB": "Neuroblastoma",
    "RMS": "Rhabdomyosarcoma",
}


def draw_figure(experiment: ExperimentResult) -> Figure:
    """Draw the tree. Heights show only the order, as margins need not be monotonic."""
    rows = experiment.tables["junctions"].to_dict("records")
    junctions = {frozenset([*row["left"], *row["right"]]): row for row in rows}
    figure = Figure(figsize=(7, 2.6))
    axes = figure.subplots()
    color = get_method_style("margin_tree").color
    leaves: list[str] = []

    def draw_subtree(classes: frozenset[str]) -> tuple[float, float]:
        """Draw the subtree of `classes`, and return the coordinates of its root."""
        if classes not in junctions:
            leaves.extend(classes)
            return len(leaves) - 1, 0.0
        junction = junctions[classes]
        (x0, y0), (x1, y1) = (draw_subtree(frozenset(junction[side])) for side in ("left", "right"))
        x, y = (x0 + x1) / 2, max(y0, y1) + 1
        axes.plot([x0, x0, x1, x1], [y0, y, y, y1], color=color)
        box = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": color}
        axes.text(x, y, f"margin {junction['margin']:.1f}", ha="center", va="center", bbox=box)
        return x, y

    _, height = draw_subtree(max(junctions, key=len))
    axes.set_xticks(range(len(leaves)), [f"{leaf}\n{TUMOURS[leaf]}" for leaf in leaves])
    axes.set(yticks=[], ylim=(0, height + 0.3), xlim=(-0.5, len(leaves) - 0.5))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


def build_context(experiment: ExperimentResult) -> dict[str, Any]:
    junctions = experiment.tables["junctions"].to_dict("records")
    root = junctions[0]
    return {
        "junctions": junctions,
        "summary": (
            f"The tree first separates {join_with_and(root['left'])} from "
            f"{join_with_and(root['right'])}, by a margin of {root['margin']:.1f}."
        ),
    }
