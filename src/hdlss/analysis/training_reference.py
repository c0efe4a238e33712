"""The summaries of the training samples by which a model judges new ones, and is adapted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hdlss.adaptation.common_scale import MIN_RANKED_GENES
from hdlss.adaptation.profile import Profile
from hdlss.analysis.out_of_fold import OutOfFoldPredictions
from hdlss.methods.contract import Linear, Training
from hdlss.model.novelty import NoveltyDetector
from hdlss.model.parts import compute_missing_limit
from hdlss.model.trained import TrainedModel
from hdlss.steps import standardize
from hdlss.steps.align import Align
from hdlss.steps.contract import apply_steps, fit_steps
from hdlss.steps.normalize import Normalization
from hdlss.utils.arrays import Ints, Mask
from hdlss.utils.blocks import gather_submatrix, make_strided_slice, select_columns_inplace
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import OUTER, CrossValidationPlan
from hdlss.validation.scores import Scores

MAX_VALUE_COUNT = 6_000_000  # beyond these, further samples add only time
MIN_SAMPLES_PER_CLASS = 50
MAX_PANEL_REFERENCES = 30  # a panel has a few; more are the normalisation of a whole matrix
MAX_FOLDS = 5


def add_training_reference(
    model: TrainedModel, dataset: AnalysisDataset, plan: CrossValidationPlan
) -> TrainedModel:
    """Fit the novelty detector and the profile of `model` to the training rows of `dataset`."""
    rows, classes, folds = _select_rows(dataset, plan, ~dataset.test_mask, len(model.genes))
    index_by_gene = {gene: j for j, gene in enumerate(dataset.genes)}
    gene_indices = np.array([index_by_gene[gene] for gene in model.genes])
    normalization = model.scorer.normalization
    values = gather_submatrix(dataset.values, rows, gene_indices)
    normalized = apply_steps([normalization], model.schema.wrap_values(values), overwrite=True)
    first_sample = replace(normalized, values=normalized.values[:1])
    used = apply_steps(model.scorer.steps, first_sample).genes
    columns = np.searchsorted(normalized.genes, used)
    logs = select_columns_inplace(normalized.values, columns)
    del values, normalized, first_sample
    detector = NoveltyDetector.fit(logs, classes, folds).remap_columns(columns)

    # Adaptation starts from the values as measured, unless the normalization does what it
    # cannot: it aligns several cohorts, or normalises a few genes by a whole matrix.
    scale, reference = model.scale, None
    if isinstance(normalization, Normalization) and len(used) >= MIN_RANKED_GENES:
        del logs
        values = gather_submatrix(dataset.values, rows, gene_indices[used])
    elif (
        isinstance(normalization, Normalization)
        and 0 < len(normalization.reference) <= MAX_PANEL_REFERENCES
    ):
        used = np.union1d(used, normalization.reference)
        values = gather_submatrix(dataset.values, rows, gene_indices[used])
        reference = used.searchsorted(normalization.reference)
    elif (
        isinstance(normalization, Align)
        and 0 < len(normalization.reference) <= MAX_PANEL_REFERENCES
    ):
        used, scale = np.union1d(used, normalization.reference), "log"
        samples = dataset.select_unlabelled(rows, gene_indices)
        values = normalization.apply(samples).values[:, used]
        reference = used.searchsorted(normalization.reference)
    else:
        values, scale = logs, "log"
    outcome = None if dataset.classes else dataset.y[rows]
    profile = Profile.fit(values, classes, folds, scale, reference, outcome)
    profile = replace(profile, genes=used[profile.genes])
    return replace(model, gate=replace(model.gate, detector=detector), profile=profile)


def record_validation(
    model: TrainedModel, dataset: AnalysisDataset, out_of_fold: OutOfFoldPredictions
) -> TrainedModel:
    """Record in `model` how it was validated on `dataset`, and the scale of `out_of_fold`."""
    design = "left-out cohorts" if "cohort" in dataset.columns else "cross-validation"
    origin = model.origin | {"validation": "test set" if dataset.test_mask.any() else design}
    scores = out_of_fold.final_tuning.scores
    training = replace(
        model.training, origin=origin, score_mean=float(scores.mean()), score_sd=float(scores.std())
    )
    return replace(model, training=training)


def cross_validate_gate(
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    pipelines: Sequence[PipelineSpec],
    all_scores: Sequence[Scores],
    out_of_fold: OutOfFoldPredictions,
) -> Mask:
    """Find the rows of `out_of_fold` that get a call from a gate that was fitted without them.

    The first repeat decides for all. A left-out cohort is aligned as a whole, and so has no gate.
    """
    called = np.ones(len(dataset.samples), bool)
    method = out_of_fold.final_blend.members[0].method
    [pipeline] = (pipeline for pipeline in pipelines if pipeline.name == method)
    [scores] = (scores for scores in all_scores if scores.method == method)
    splits = [s for s in plan.splits if s.repeat == 0 and s.inner_of[0] == OUTER]
    if "cohort" in dataset.columns:
        return called[out_of_fold.sample]
    if panels := out_of_fold.panels:
        for split, size in zip(splits, panels.chosen, strict=False):
            grid = [scores.grid[np.argmax(scores.genes.max(axis=1) == size)]]
            sized_pipeline = replace(pipeline, grid=grid)
            called[split.test] = _apply_fold_gate(dataset, plan, sized_pipeline, split.test)
    else:
        for start in range(min(len(splits), MAX_FOLDS)):
            test = np.concatenate([split.test for split in splits[start::MAX_FOLDS]])
            called[test] = _apply_fold_gate(dataset, plan, pipeline, test)
    return called[out_of_fold.sample]


def _apply_fold_gate(
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    pipeline: PipelineSpec,
    test: Ints,
) -> Mask:
    """Fit the gate of `pipeline` without the rows `test`, and apply it to them.

    Genes count equally towards the missing share, as the fold's weights are not kept.
    """
    is_training = ~np.isin(np.arange(len(dataset.samples)), test)
    rows, classes, folds = _select_rows(dataset, plan, is_training, len(dataset.genes))
    training = dataset.select_training(rows)
    [normalization], normalized = fit_steps(pipeline.steps[:1], training, overwrite=True)
    if pipeline.panel:
        _, prepared = fit_steps(pipeline.steps[1:], normalized)
        [rule] = pipeline.fit(Training.from_arrays(prepared.values, dataset.y[rows]))
        assert isinstance(rule, Linear)
        columns = prepared.genes[rule.coef.any(axis=0)]
    else:
        columns = standardize.fit(normalized).kept
    logs = select_columns_inplace(normalized.values, columns)
    detector = NoveltyDetector.fit(logs, classes, folds)
    missing_limit = compute_missing_limit(np.isnan(logs).mean(axis=1))
    del training, normalized, logs
    held_out = apply_steps([normalization], dataset.select_unlabelled(test), overwrite=True)
    logs = select_columns_inplace(held_out.values, columns)
    return (detector.compute_distances(logs) <= 1) & (np.isnan(logs).mean(axis=1) <= missing_limit)


def _select_rows(
    dataset: AnalysisDataset, plan: CrossValidationPlan, is_training: Mask, gene_count: int
) -> tuple[Ints, Ints, Ints]:
    """Select rows where `is_training`, with their classes (0 without any) and folds.

    The units of `plan` are dealt to the folds class by class. A large `dataset` is subsampled,
    to about MAX_VALUE_COUNT values of `gene_count` genes.
    """
    rows = plan.repeats[0].subset.samples
    classes = dataset.y[rows] if dataset.classes else np.zeros(len(rows), int)
    max_count = max(MAX_VALUE_COUNT // gene_count // (classes.max() + 1), MIN_SAMPLES_PER_CLASS)
    by_class = (np.flatnonzero((classes == k) & is_training[rows]) for k in np.unique(classes))
    subsets = [members[make_strided_slice(len(members), max_count)] for members in by_class]
    selected = np.concatenate(subsets)
    _, first_rows, units = np.unique(
        plan.units[rows[selected]], return_index=True, return_inverse=True
    )
    folds, order = first_rows.argsort().argsort()[units] % MAX_FOLDS, selected.argsort()
    return rows[selected[order]], classes[selected[order]], folds[order]
