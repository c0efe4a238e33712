"""Accuracy against time, for the three solvers of DWD."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from hdlss.report.style import get_method_style, set_plain_ticks
from hdlss.study.demos.solvers import PENALTIES, SHAPES
from hdlss.study.report.claims.solvers import TOLERANCE
from hdlss.study.report.results import ExperimentResult
from hdlss.utils.text_format import join_with_and

SOLVER_NAMES = {"newton": "Newton", "socp": "Cone program (2007)", "mm": "MM (2017)"}
PROBLEM_COLUMNS = ["samples", "dimension", "penalty"]
MIN_GAP = 1e-16  # smaller gaps are rounding error


def _prepare_runs(experiment: ExperimentResult) -> pd.DataFrame:
    runs = experiment.tables["runs"]
    return runs.assign(
        name=runs["solver"].map(SOLVER_NAMES),
        gap=runs["gap"].clip(MIN_GAP),
        milliseconds=1000 * runs["seconds"],
    )


def draw_figure(experiment: ExperimentResult) -> Figure:
    problems = _prepare_runs(experiment).groupby(PROBLEM_COLUMNS, sort=False)
    figure = Figure(figsize=(7, 5))
    panels = figure.subplots(len(SHAPES), len(PENALTIES), sharex=True, sharey=True).ravel()
    line = {"color": get_method_style("dwd").color, "markers": True, "ms": 7, "sort": False}
    for axes, ((n, d, penalty), runs) in zip(panels, problems, strict=True):
        distinct = runs.drop_duplicates(["solver", "steps"])
        sns.lineplot(distinct, x="milliseconds", y="gap", style="name", ax=axes, **line)
        axes.set(title=f"{n} × {d}, relative λ = {penalty:g}", xlabel="", ylabel="")
        axes.legend().remove()
    axes.set(xscale="log", yscale="log")
    set_plain_ticks(axes.xaxis)
    set_plain_ticks(axes.yaxis)
    figure.supxlabel("CPU time (ms, log scale)", size=10)
    figure.supylabel("Relative duality gap (log scale)", size=10)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def build_context(experiment: ExperimentResult) -> dict[str, Any]:
    runs = _prepare_runs(experiment).query(f"tolerance == {TOLERANCE}")
    runs["gap"] = [float(f"{gap:.0e}") for gap in runs["gap"]]
    wins = runs.loc[runs.groupby(PROBLEM_COLUMNS)["seconds"].idxmin(), "name"].value_counts()
    winners = join_with_and(f"{name} on {count}" for name, count in wins.items())
    return {
        "runs": runs.to_dict("records"),
        "tolerance": TOLERANCE,
        "summary": (
            f"At high accuracy, the fastest solver was {winners} of the {wins.sum()} problems."
        ),
    }
