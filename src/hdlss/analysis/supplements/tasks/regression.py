"""The calibration of a predicted response. Without a risk, there is no decision curve."""

from typing import TYPE_CHECKING

from hdlss.analysis.supplements import tasks
from hdlss.metrics.calibration import estimate_intercept, evaluate_gaussian
from hdlss.validation.pipeline import BEST

if TYPE_CHECKING:
    from hdlss.analysis.state import AnalysisState


def build_tables(state: AnalysisState) -> dict[str, tasks.Rows]:
    """Take the slope of the summary, and the mean residual as intercept."""
    out_of_fold = state.out_of_fold
    y, predicted = out_of_fold.y, out_of_fold.get_scores(BEST)[:, 0]
    arguments = tasks.get_variance_arguments(out_of_fold)
    intercept = estimate_intercept(evaluate_gaussian, y, predicted, **arguments)
    slope = state.best.calibration_slope
    return {"calibration": tasks.tabulate_calibration("response", slope, intercept)}
