"""The first two stages: the dataset of an analysis, and its cross-validation plan."""

from dataclasses import replace

import numpy as np

from hdlss.analysis.common_scale import convert_to_common_scale
from hdlss.analysis.covariate_columns import get_covariate_columns
from hdlss.analysis.dependence import Dependence, find_dependence
from hdlss.analysis.gene_lists import apply_gene_lists
from hdlss.analysis.options import Options
from hdlss.analysis.tasks import load_task_module
from hdlss.data.dataset import Dataset
from hdlss.data.scale import detect_scale, is_direction_ambiguous
from hdlss.data.validation import check_negative_values
from hdlss.errors import InputError
from hdlss.model.covariates import move_covariates_to_sheet
from hdlss.steps import normalize, standardize
from hdlss.steps.contract import Samples
from hdlss.utils.arrays import Floats
from hdlss.utils.seeds import derive_rng
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.folds import (
    build_repeat,
    draw_subset,
)
from hdlss.validation.leave_cohort_out import (
    build_cohort_split_repeat,
    build_leave_cohort_out_repeat,
)
from hdlss.validation.plan import CrossValidationPlan, Repeat, Subset

MIN_SINGLE_PRECISION_GENES = 2_000
MAX_SAMPLES = 20_000
MAX_NEGATIVE_FRACTION = 0.001  # of counts; so few are sentinel values, and are read as 0
# Repeats average out the fold assignment, which matters less the more samples there are.
REPEATS_BY_MAX_SAMPLES = {400: 3, 800: 2}  # with more samples, one


def build_dataset(data: Dataset, options: Options) -> AnalysisDataset:
    """Select and validate the samples and genes of `data`, and determine their scale.

    A random subset is drawn once, so that the metrics, the genes and the model all belong to it.
    """
    data = move_covariates_to_sheet(data, options.covariates or [])
    detected = data.scale or detect_scale(data.values)
    data = replace(data, values=_reduce_precision(data.values))
    dataset = AnalysisDataset.from_dataset(data, options.classes)
    get_covariate_columns(dataset, options.covariates or [])
    if options.draw:
        dataset = _draw_dataset(dataset, options, **options.draw)
    if len(dataset.samples) > MAX_SAMPLES:
        raise InputError(
            f"there are {len(dataset.samples):,} samples, and an analysis takes up to "
            f"{MAX_SAMPLES:,}; give a part of them"
        )
    dataset = _validate_target(dataset)
    load_task_module(dataset.task).check_options(dataset, options)
    if "cohort" in dataset.columns:
        dataset = apply_gene_lists(dataset, options)
        return convert_to_common_scale(dataset, options.scale, for_panel=bool(options.panel))
    if options.scale == "counts" and np.mean(dataset.values < 0) > MAX_NEGATIVE_FRACTION:
        raise InputError("the scale is given as counts, but many values are negative; give another")
    scale = detected if options.scale == "auto" else options.scale
    if options.scale != "auto":  # which replaces what the reader remarked on the detected scale
        remarks = [r for r in dataset.remarks if r.kind not in ("cycles", "negative")]
        remarks += check_negative_values(dataset.values, dataset.samples, dataset.genes, scale)
        dataset = replace(dataset, remarks=remarks)
    elif not data.scale and is_direction_ambiguous(dataset.values):
        raise InputError(
            "the values may be Ct values, where a higher number means less expression, or "
            "logarithms, where it means more; give --scale ct or --scale log (in Python, "
            "scale='ct' or scale='log')"
        )
    return apply_gene_lists(replace(dataset, scale=scale, detected=detected), options)


def build_plan(dataset: AnalysisDataset, options: Options) -> CrossValidationPlan:
    """Build the nested folds of `dataset`. Dependent samples share a fold."""
    values, is_test = compute_log_values(dataset), dataset.test_mask
    dependence = find_dependence(dataset, values)
    remarks = dependence.remarks
    try:
        repeats = _build_repeats(dataset, dependence, options)
    except InputError as error:  # the cause may be groups that the user did not request
        causes = (r.text for r in [*dataset.remarks, *remarks] if r.kind in ("groups", "copies"))
        raise InputError(". ".join([str(error), *causes])) from None
    # This fails before any job if no gene varies.
    training = values[~is_test] if is_test.any() else values
    standardize.fit(Samples(training, np.arange(values.shape[1]), scale=dataset.scale))
    return CrossValidationPlan(repeats, dependence.units, remarks, dependence.clusters)


def compute_log_values(dataset: AnalysisDataset) -> Floats:
    """Normalise all samples of `dataset` together, for screening and figures but not for models."""
    samples = dataset.select_unlabelled(np.arange(len(dataset.samples)))
    return normalize.fit(samples).apply_inplace(samples).values


def _validate_target(dataset: AnalysisDataset) -> AnalysisDataset:
    """Check the target of `dataset`, and add the remarks on how it was read."""
    task = dataset.task
    task.check_column_names(dataset.columns, dataset.column_names)
    task.validate_target(dataset.y)
    return replace(dataset, remarks=dataset.remarks + task.describe_target(dataset.columns))


def _build_repeats(
    dataset: AnalysisDataset, dependence: Dependence, options: Options
) -> list[Repeat]:
    """Assign the units of `dependence` to folds, once for each repeat."""
    rng, units = derive_rng(options.seed, options.experiment, "folds"), dependence.units
    if "cohort" in dataset.columns and "split" not in dataset.columns:
        return [build_leave_cohort_out_repeat(dataset, units, options.folds, rng)]
    counts = (n for limit, n in REPEATS_BY_MAX_SAMPLES.items() if len(units) <= limit)
    repeat_count = options.repeats or max(counts, default=1)
    subset = Subset(np.flatnonzero(~dependence.excluded))
    if "cohort" in dataset.columns:
        return [build_cohort_split_repeat(dataset, units, subset, options.folds, rng)]
    return [
        build_repeat(dataset, units, subset, options.folds, True, rng) for _ in range(repeat_count)
    ]


def _draw_dataset(dataset: AnalysisDataset, options: Options, **sizes: int) -> AnalysisDataset:
    """Draw as many samples and genes of `dataset` as `sizes` says."""
    rng = derive_rng(options.seed, options.experiment, "draws")
    subset = draw_subset(dataset.values.shape, rng, **sizes)
    genes = np.arange(len(dataset.genes)) if subset.genes is None else subset.genes
    dataset = dataset.subset(subset.samples.tolist(), genes.tolist())
    drawn = set(dataset.samples)
    return replace(dataset, file_order=[name for name in dataset.file_order if name in drawn])


def _reduce_precision(values: Floats) -> Floats:
    """Convert wide `values` to float32, which has more digits than any assay at half the cost."""
    if values.shape[1] < MIN_SINGLE_PRECISION_GENES:
        return values
    largest = max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None))
    return values.astype(np.float32, copy=False) if 1e-6 < largest < 1e15 else values
