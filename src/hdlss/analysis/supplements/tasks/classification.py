"""The calibration and decision curve of the positive class, or of each class against the rest."""

from typing import TYPE_CHECKING

import numpy as np

from hdlss.analysis.supplements import tasks
from hdlss.metrics.calibration import estimate_intercept, estimate_slope, evaluate_binomial
from hdlss.metrics.classification import compute_log_odds
from hdlss.solvers.calibration import softmax
from hdlss.validation.pipeline import BEST

if TYPE_CHECKING:
    from hdlss.analysis.state import AnalysisState


def build_tables(state: AnalysisState) -> dict[str, tasks.Rows]:
    """Assess calibration with equal class weights, which the logits assume."""
    out_of_fold, classes = state.out_of_fold, state.cohort.classes
    outputs = np.unique(out_of_fold.y).tolist()
    if len(classes) == 2:
        outputs = [state.decision.decision.positive if state.decision else 1]
    tables: dict[str, tasks.Rows] = {"calibration": [], "decision_curve": []}
    arguments = tasks.get_variance_arguments(out_of_fold)
    for k in outputs:
        log_odds = compute_log_odds(out_of_fold.get_scores(BEST), k)
        slope, intercept = (
            estimate(evaluate_binomial, 1.0 * (out_of_fold.y == k), log_odds, **arguments)
            for estimate in (estimate_slope, estimate_intercept)
        )
        tables["calibration"] += tasks.tabulate_calibration(classes[k], slope, intercept)
        tables["decision_curve"] += _build_decision_curve(state, k)
    return tables


def _build_decision_curve(state: AnalysisState, k: int) -> tasks.Rows:
    """Tabulate class `k` at the requested prevalence, or else at that of the training samples."""
    dataset, targets = state.cohort, state.out_of_fold.targets
    counts = np.bincount(dataset.y[~dataset.test_mask])
    priors, weights = counts / counts.sum(), targets.weights
    if state.decision and (prevalence := state.decision.decision.prevalence):
        positive = state.decision.decision.positive
        priors *= (1 - prevalence) / (1 - priors[positive])
        priors[positive] = prevalence
        weights = weights * priors[targets.y] / np.bincount(targets.y, weights)[targets.y]
    risks = {
        name: softmax(logits + np.log(priors))[:, k]
        for name, logits in tasks.get_compared_scores(state).items()
    }
    return tasks.tabulate_decision_curve(
        dataset.classes[k],
        risks,
        lambda rows: np.average(targets.y[rows] == k, weights=weights[rows]),
        weights,
    )
