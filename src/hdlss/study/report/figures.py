"""A figure for each experiment, as PNG, PDF and SVG."""

from pathlib import Path

from joblib import Parallel, delayed
from matplotlib import rc_context

from hdlss.report.style import use_report_style
from hdlss.study.report.kinds import KINDS
from hdlss.study.report.protocols import get_figure_name
from hdlss.study.report.results import ExperimentResult, Results

MIN_FIGURES_PER_PROCESS = 4  # which repay its imports


def save_figures(results: Results, directory: Path, max_processes: int = 1) -> None:
    """Save each finished experiment's figure in the new `directory`."""
    directory.mkdir()
    experiments = [experiment for experiment in results.finished if experiment.kind in KINDS]
    process_count = min(max_processes, len(experiments) // MIN_FIGURES_PER_PROCESS) or 1
    Parallel(process_count)(
        delayed(save_figure)(experiment, directory.absolute()) for experiment in experiments
    )


def save_figure(experiment: ExperimentResult, directory: Path) -> None:
    name = get_figure_name(experiment)
    with use_report_style():
        figure = KINDS[experiment.kind].draw_figure(experiment)
        figure.savefig(directory / f"{name}.png")
        figure.set_layout_engine("none")  # reuse the layout of the PNG
        figure.savefig(directory / f"{name}.pdf", metadata={"CreationDate": None})
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
            figure.savefig(directory / f"{name}.svg", metadata={"Date": None})
