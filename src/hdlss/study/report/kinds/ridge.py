"""Figure 18.1 of Hastie, Tibshirani and Friedman."""

from typing import Any

import seaborn as sns
from matplotlib.figure import Figure

from hdlss.report.style import FAINT, format_number
from hdlss.study.demos import ridge as demo
from hdlss.study.report import published
from hdlss.study.report.results import ExperimentResult
from hdlss.utils.text_format import join_with_and

Y_MAX = 1.5 + demo.SIGNAL_TO_NOISE  # a little above the error of predicting a constant


def draw_figure(experiment: ExperimentResult) -> Figure:
    groups = experiment.tables["replicates"].groupby("dimension")
    figure = Figure(figsize=(7, 3.8))
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for axes, (_, fits) in zip(panels, groups, strict=True):
        # Not sns.boxplot, which passes Matplotlib an argument that is due for removal.
        sns.boxenplot(fits, x="parameter", y="error", color=FAINT, width=0.6, k_depth=3, ax=axes)
        by_penalty = fits.groupby("parameter")
        means = by_penalty["freedom"].mean().reset_index().to_numpy()
        labels = [f"{format_number(lam)}\n({freedom:.0f})" for lam, freedom in means]
        axes.set_xticks(range(len(labels)), labels)
        axes.set(title=f"{format_number(fits['dimension'].iloc[0])} features", xlabel="")
        for index, median in enumerate(by_penalty["error"].median()):
            if median > Y_MAX:
                note = f"↑\nmedian\n{median:,.1f}"
                axes.text(index, Y_MAX, note, ha="center", va="top", size=9, backgroundcolor="w")
    panels[0].set(ylim=(1, Y_MAX), ylabel="Test error / σ²")
    figure.supxlabel("λ (mean effective degrees of freedom)", size=10)
    return figure


def build_context(experiment: ExperimentResult) -> dict[str, Any]:
    fits = experiment.tables["replicates"]
    columns = ["error", "freedom", "significant"]
    table = fits.groupby(["dimension", "parameter"])[columns].agg(["mean", "sem"])
    best = dict(table["error", "mean"].groupby("dimension").idxmin().tolist())
    return {
        "table": table,
        "best": best,
        "replicates": fits["replicate"].nunique(),
        "demo": demo,
        "published": published,
        "summary": (
            f"With {join_with_and(map(format_number, best))} features the lowest mean error is at "
            f"λ = {join_with_and(map(format_number, best.values()))}."
        ),
    }
