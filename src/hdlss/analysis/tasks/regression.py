"""The tables of a regression: predictions with intervals, and their diagnostics."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hdlss.analysis.tasks._continuous import (
    apply_fold_outputs,
    check_options,
    describe_genes,
    finalize,
    tabulate_statistics,
)
from hdlss.metrics.intervals import compute_effective_size, compute_proportion_interval
from hdlss.utils.arrays import Floats, Ints
from hdlss.validation.pipeline import BEST

if TYPE_CHECKING:
    from hdlss.analysis.state import AnalysisState

__all__ = ["check_options", "describe_genes", "finalize"]


def describe_samples(state: AnalysisState) -> dict[str, Any]:
    """Build the columns of each sample's response and its mean prediction over the repeats."""
    y = state.out_of_fold.sample_y
    predicted, low, high = state.out_of_fold.average_by_sample(_predict_intervals(state)).T
    return {
        "response": y,
        "predicted": predicted,
        "low": low,
        "high": high,
        "residual": y - predicted,
    }


def describe_repeat(state: AnalysisState, rows: Ints) -> dict[str, Any]:
    """Build the column of the predictions of one repeat, which are the out-of-fold `rows`."""
    return {"predicted": state.out_of_fold.get_scores(BEST)[rows, 0]}


def build_tables(state: AnalysisState) -> dict[str, dict[str, Any]]:
    """Build the table of the response's distribution, the null errors and the coverage."""
    out_of_fold, responses = state.out_of_fold, state.out_of_fold.sample_y
    y, (predicted, low, high) = out_of_fold.y, _predict_intervals(state).T
    training_means = np.array([tuning.targets.y.mean() for tuning in out_of_fold.tuning])
    null_errors = training_means[out_of_fold.split] - y
    coverage = float(np.mean((low <= y) & (y <= high)))
    unit_count = compute_effective_size(out_of_fold.unit, np.ones(len(y)))
    statistics = {
        "samples": len(responses),
        "mean": responses.mean(),
        "sd": responses.std(ddof=min(1, len(responses) - 1)),
        "null_rmse": np.sqrt(np.mean(null_errors**2)),
        "null_mae": np.abs(null_errors).mean(),
        "mean_error": np.mean(predicted - y),
        "interval_coverage": compute_proportion_interval(coverage, unit_count),
    }
    return {"diagnostics": tabulate_statistics(statistics)}


def _predict_intervals(state: AnalysisState) -> Floats:
    """Compute the prediction and its two limits for each out-of-fold row."""
    return apply_fold_outputs(
        state, lambda output, scores: np.column_stack([scores, *output.compute_interval(scores)])
    )
