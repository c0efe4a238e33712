"""The calibration and decision curve of the risk of an event by the horizon of the analysis."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hdlss.analysis.supplements import tasks
from hdlss.analysis.tasks.survival import get_horizon
from hdlss.metrics.calibration import estimate_intercept, evaluate_poisson
from hdlss.metrics.survival import fit_kaplan_meier
from hdlss.model.outputs import build_output
from hdlss.utils.arrays import Floats

if TYPE_CHECKING:
    from hdlss.analysis.state import AnalysisState

MIN_SURVIVAL, MIN_HAZARD = 1e-300, 1e-12  # keep logarithms finite


def build_tables(state: AnalysisState) -> dict[str, tasks.Rows]:
    """Take the Cox slope, and as intercept the log of observed over expected events."""
    out_of_fold, horizon = state.out_of_fold, get_horizon(state)
    y, outcome = out_of_fold.y, f"event by {horizon:g}"
    survival = _predict_survival(state, "model", np.minimum(y["time"], horizon))
    log_hazards = np.log((-np.log(survival.clip(MIN_SURVIVAL))).clip(MIN_HAZARD))
    events = 1.0 * (y["event"] & (y["time"] <= horizon))
    arguments = tasks.get_variance_arguments(out_of_fold)
    intercept = estimate_intercept(evaluate_poisson, events, log_hazards, **arguments)
    risks = {
        name: 1 - _predict_survival(state, name, np.full(len(y), horizon))
        for name in tasks.get_compared_scores(state)
    }
    return {
        "calibration": tasks.tabulate_calibration(outcome, state.best.calibration_slope, intercept),
        "decision_curve": tasks.tabulate_decision_curve(
            outcome,
            risks,
            lambda rows: 1 - float(fit_kaplan_meier(y[rows]).evaluate(horizon)),
            out_of_fold.targets.weights,
        ),
    }


def _predict_survival(state: AnalysisState, name: str, times: Floats) -> Floats:
    """Predict each row's survival up to its entry of `times`, by the compared model `name`.

    The baseline hazard of each outer split comes from the samples that tuned it.
    """
    out_of_fold, scores = state.out_of_fold, tasks.get_compared_scores(state)[name]
    tunings = (
        state.covariates.tuning if state.covariates and name != "model" else out_of_fold.tuning
    )
    survival = np.empty(len(times))
    for split, tuning in enumerate(tunings):
        rows = out_of_fold.split == split
        output: Any = build_output(out_of_fold.task).calibrate(tuning.scores, tuning.targets)
        distinct, columns = np.unique(times[rows], return_inverse=True)
        curves = output.compute_survival(scores[rows], distinct)
        survival[rows] = curves[np.arange(len(columns)), columns]
    return survival
