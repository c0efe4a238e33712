"""One method's nested cross-validation on one data set: a row of `benchmark.tsv`."""

from collections.abc import Sequence
from dataclasses import replace
from time import process_time

import numpy as np

from hdlss.analysis.out_of_fold import OutOfFoldPredictions, compute_nested_predictions
from hdlss.analysis.summary import assess_scores
from hdlss.metrics.comparison import Estimate
from hdlss.metrics.intervals import Interval
from hdlss.utils.arrays import Floats
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import CrossValidationPlan
from hdlss.validation.scores import cross_validate

LOSS_COLUMNS = {"classification": "brier_score"}  # the tasks whose row loss has a common name


def assess_method(
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    pipelines: Sequence[PipelineSpec],
    method: str,
) -> dict[str, float]:
    """Return the metrics of `method`, which is one of `pipelines` or BEST, and its CPU seconds."""
    cross_validate(dataset, plan, pipelines, map, plan.splits[:1])  # keeps imports out of the time
    start = process_time()
    all_scores = cross_validate(dataset, plan, pipelines)
    seconds = process_time() - start
    # No model is saved, so a user's classifier may be a member of the blend.
    members = [replace(pipeline, method="") for pipeline in pipelines]
    out_of_fold = compute_nested_predictions(all_scores, members)
    task, scores = dataset.task, out_of_fold.get_scores(method)
    intervals = assess_scores(scores, out_of_fold).intervals
    intervals = {task.primary_metric: intervals[task.primary_metric]} | intervals
    if task.name in LOSS_COLUMNS:
        intervals[LOSS_COLUMNS[task.name]] = _estimate_loss(scores, out_of_fold)
    row = {
        prefix + name: float(value)
        for name, interval in intervals.items()
        for prefix, value in zip(("", "low_", "high_"), interval, strict=True)
    }
    return row | {"samples": len(dataset.samples), "cpu_seconds": seconds}


def _estimate_loss(scores: Floats, out_of_fold: OutOfFoldPredictions) -> Interval:
    """Estimate the weighted mean row loss of `scores`, with an interval clustered by unit."""
    task, targets = out_of_fold.task, out_of_fold.targets
    losses, weights = task.compute_row_losses(scores, targets), task.compute_weights(targets.y)
    mean = float(np.average(losses, weights=weights))
    units = np.unique(targets.unit, return_inverse=True)[1]
    influence = np.bincount(units, weights * (losses - mean)) / weights.sum()
    se = float(np.sqrt(out_of_fold.inflation * influence @ influence))
    low, high = Estimate(mean, se, len(influence) - 1).compute_interval()
    return Interval(mean, max(low, 0), high)
