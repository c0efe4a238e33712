"""The spread of distances, and the share of support vectors, against dimension."""

from typing import Any

from matplotlib.figure import Figure

from hdlss.report.style import INK, SeriesStyle, format_number
from hdlss.study.demos import geometry as demo
from hdlss.study.report.formatting import get_study_style
from hdlss.study.report.kinds._plotting import plot_mean, set_dimension_axis, set_percent_ticks
from hdlss.study.report.results import ExperimentResult
from hdlss.utils.text_format import format_percent

PANELS = {  # by column: the title and the y label
    "spread": ("Distances in a class", "Coefficient of variation"),
    "supporting": ("Gaussian samples", "Support vectors"),
    "outliers_supporting": ("Outliers", "Support vectors"),
}
SVM_STYLES = {
    "svm": get_study_style("svm", standardized=True),
    "svm_unscaled": get_study_style("svm"),
}


def draw_figure(experiment: ExperimentResult) -> Figure:
    fits = experiment.tables["replicates"]
    figure = Figure(figsize=(7, 2.9))
    for axes, column in zip(figure.subplots(1, len(PANELS)), PANELS, strict=True):
        is_svm = column != "spread"
        for method, style in (SVM_STYLES if is_svm else {"svm": SeriesStyle("", INK, "o")}).items():
            rows = fits[fits["method"] == method]
            plot_mean(axes, rows["dimension"], rows[column], style, label=style.name, clip_on=False)
        title, label = PANELS[column]
        axes.set(title=title, ylabel=label, ylim=(0, 1.03 if is_svm else None))
        set_dimension_axis(axes, fits["dimension"].unique().tolist(), max_ticks=3)
        set_percent_ticks(axes.yaxis)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def build_context(experiment: ExperimentResult) -> dict[str, Any]:
    fits = experiment.tables["replicates"]
    table = fits.groupby(["dimension", "method"])[list(PANELS)].agg(["mean", "sem"])
    largest = fits["dimension"].max()
    outliers = table["outliers_supporting", "mean"][largest]
    return {
        "table": table,
        "dimensions": fits["dimension"].unique().tolist(),
        "replicates": fits["replicate"].nunique(),
        "demo": demo,
        "summary": (
            f"With {format_number(largest)} features, {format_percent(outliers['svm'], 0)} of the "
            "outliers are support vectors if the features are standardised, and "
            f"{format_percent(outliers['svm_unscaled'], 0)} if they are not."
        ),
    }
