"""Calibration and decision curves: a module per task, which defines ``build_tables(state)``."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from hdlss.analysis.out_of_fold import OutOfFoldPredictions
from hdlss.metrics import calibration
from hdlss.metrics.intervals import Interval
from hdlss.utils.arrays import Floats
from hdlss.validation.pipeline import BEST

if TYPE_CHECKING:
    from hdlss.analysis.state import AnalysisState

type Rows = list[dict[str, Any]]


def get_compared_scores(state: AnalysisState) -> dict[str, Floats]:
    """Return the out-of-fold scores of each model of a decision curve, keyed by its column."""
    scores = {"model": state.out_of_fold.get_scores(BEST)}
    if state.covariates:
        scores["covariates_only"] = state.covariates.scores["covariates_only"]
    return scores


def get_variance_arguments(out_of_fold: OutOfFoldPredictions) -> dict[str, Any]:
    """Return the row weights, units and inflation that the estimates of calibration take."""
    return {
        "weights": out_of_fold.task.compute_weights(out_of_fold.y) * out_of_fold.targets.weights,
        "units": out_of_fold.unit,
        "inflation": out_of_fold.inflation,
    }


def tabulate_calibration(outcome: str, slope: Interval, intercept: Interval) -> Rows:
    """Build the two rows of `calibration.tsv` for `outcome`."""
    intervals = {"slope": slope, "intercept": intercept}
    return [{"outcome": outcome, "statistic": k, **v._asdict()} for k, v in intervals.items()]


def tabulate_decision_curve(
    outcome: str, risks: dict[str, Floats], estimate_risk: Callable, weights: Floats
) -> Rows:
    """Build a row per threshold, with the net benefit of each of `risks`, all and none."""
    strategies = risks | {"treat_all": np.ones(len(weights)), "treat_none": np.zeros(len(weights))}
    benefits = {
        name: calibration.compute_net_benefit(values, estimate_risk, weights)
        for name, values in strategies.items()
    }
    prevalence = estimate_risk(np.ones(len(weights), bool))
    return [
        {"outcome": outcome, "prevalence": prevalence, "threshold": threshold}
        | {name: values[index] for name, values in benefits.items()}
        for index, threshold in enumerate(calibration.THRESHOLDS)
    ]
