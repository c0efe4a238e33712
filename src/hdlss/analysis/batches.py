"""Cross-validation of the whole procedure on held-out batches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hdlss.analysis.options import Options
from hdlss.analysis.out_of_fold import OutOfFoldPredictions, compute_nested_predictions
from hdlss.analysis.strata import find_batches
from hdlss.analysis.training_reference import cross_validate_gate
from hdlss.errors import InputError
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Ints
from hdlss.utils.seeds import derive_rng
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.folds import assign_folds, assign_folds_by_size
from hdlss.validation.leave_cohort_out import UNUSED, LeaveCohortOutRepeat
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import CrossValidationPlan, Subset
from hdlss.validation.scores import cross_validate


@dataclass(frozen=True)
class BatchPredictions(Stored):
    """The predictions for samples whose whole batch was held out of training and tuning."""

    out_of_fold: OutOfFoldPredictions | None  # None if there is no batch that can be held out


def cross_validate_by_batch(
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    pipelines: Sequence[PipelineSpec],
    options: Options,
    map_function: Callable = map,
) -> BatchPredictions:
    """Hold out each batch of `dataset`, or sets of them if there are more than `options.folds`."""
    if not (batches := find_batches(dataset)):
        return BatchPredictions(None)
    indices = np.unique(batches.labels, return_inverse=True)[1]
    repeat = _build_batch_repeat(dataset, indices, plan.units, options)
    if not len(repeat.inner):
        return BatchPredictions(None)
    batch_plan = replace(plan, repeats=[repeat])
    scores = cross_validate(dataset, batch_plan, pipelines, map_function)
    out_of_fold = compute_nested_predictions(scores, pipelines)
    called = cross_validate_gate(dataset, batch_plan, pipelines, scores, out_of_fold)
    return BatchPredictions(replace(out_of_fold, called=called))


def _build_batch_repeat(
    dataset: AnalysisDataset, batches: Ints, units: Ints, options: Options
) -> LeaveCohortOutRepeat:
    """Build the splits that test `batches`, skipping any that leaves too little to train on."""
    rng = derive_rng(options.seed, options.experiment, "batches")
    parts = assign_folds_by_size(np.bincount(batches), options.folds)[batches]
    folds, inner = np.full(len(units), UNUSED), list[Ints]()
    for is_test in (parts == part for part in np.unique(parts)):
        train, assignment = ~np.isin(units, units[is_test]), np.full(len(units), UNUSED)
        try:
            assignment[train] = assign_folds(
                dataset.y[train], units[train], dataset.task, options.folds, rng
            )
        except InputError:
            continue
        folds[is_test] = len(inner)
        inner.append(assignment)
    subset = Subset(np.arange(len(units)))
    return LeaveCohortOutRepeat(subset, folds, len(inner), True, np.array(inner))
