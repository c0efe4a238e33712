"""The tables, the critical-difference figure and the page of a benchmark."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hdlss import __version__
from hdlss.benchmark.comparison import Comparison, compare_methods
from hdlss.report.metrics import get_metric_format
from hdlss.report.page import encode_data_uri, render_template
from hdlss.report.style import GREY, INK, get_method_style, use_report_style
from hdlss.storage.tsv import write_tsv
from hdlss.tasks import load_task_class


@use_report_style()
def write_benchmark(table: pd.DataFrame, task_name: str, seed: int, paths: dict[str, Any]) -> None:
    """Compare the methods of `table`, and write each of BENCHMARK_FILES to its entry in `paths`."""
    task = load_task_class(task_name)
    order: Any = {"index": table["dataset"].unique(), "columns": table["method"].unique()}
    values = table.pivot(index="dataset", columns="method", values=task.primary_metric)
    comparison = compare_methods(values.reindex(**order), task.higher_is_better)
    metrics = {name: get_metric_format(name) for name in table.columns if f"low_{name}" in table}
    means = table.groupby("method")[[*metrics, "cpu_seconds"]].mean()
    ranks = comparison.mean_ranks.to_frame("mean_rank").join(means).reset_index()
    write_tsv(table, paths["benchmark"])
    write_tsv(ranks, paths["benchmark_ranks"])
    write_tsv(comparison.tests, paths["benchmark_tests"])

    figure = draw_critical_difference(comparison)
    figure.savefig(png := BytesIO(), format="png")
    figure.savefig(paths["pdf"], format="pdf", metadata={"CreationDate": None})
    figure.savefig(paths["svg"], format="svg", metadata={"Date": None})
    page = render_template(
        "benchmark/report.html",
        comparison=comparison,
        ranks=ranks.to_dict("records"),
        values=values.reindex(index=order["index"], columns=ranks["method"]),
        metrics=metrics,
        task=task,
        image=encode_data_uri(png.getvalue()),
        seed=seed,
        version=__version__,
    )
    Path(paths["page"]).write_text(page, "utf-8")


def draw_critical_difference(comparison: Comparison) -> Figure:
    """Draw each method at its mean rank, and join those within the critical difference."""
    ranks, cliques = comparison.mean_ranks, comparison.cliques
    count, half = len(ranks), -(-len(ranks) // 2)
    first_label_y = 1 + 0.5 * len(cliques)
    figure = Figure(figsize=(7, 1.1 + 0.25 * (first_label_y + half)))
    axes = figure.subplots()
    for index, (method, rank) in enumerate(ranks.items()):
        style, is_left = get_method_style(str(method)), index < half
        x, line = (0.9, index) if is_left else (count + 0.1, count - 1 - index)
        y = first_label_y + line
        axes.plot([rank, rank, x], [0, y, y], color=style.color, clip_on=False)
        label = f" {style.name} ({rank:.2f}) "
        axes.text(x, y, label, ha="right" if is_left else "left", va="center")
    for index, clique in enumerate(cliques):
        ends = ranks.to_numpy()[list(clique)] + np.array([-0.03, 0.03])
        axes.plot(ends, [0.5 * (index + 1)] * 2, color=INK, lw=3.5, clip_on=False)
    axes.set(xlim=(0.9, count + 0.1), ylim=(first_label_y + half - 0.5, 0), yticks=[])
    axes.set_xticks(range(1, count + 1, -(-count // 12)))
    axes.xaxis.set(ticks_position="top", label_position="top")
    suffix = f"; critical difference {comparison.critical_difference:.2f}" if count > 1 else ""
    axes.set_xlabel(f"Mean rank (1 is best{suffix})", color=GREY)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    return figure
