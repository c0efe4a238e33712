"""The model that an analysis saves, and its gene list."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hdlss.analysis.blend import Blend, ScoresByMethod
from hdlss.analysis.gene_statistics import GeneStatistics
from hdlss.analysis.genes import (
    GeneList,
    assess_genes,
    compute_gene_weights,
    compute_magnitudes,
    iter_half_samples,
    select_top_genes,
)
from hdlss.analysis.out_of_fold import OutOfFoldPredictions
from hdlss.analysis.panel import Panel
from hdlss.analysis.training_reference import add_training_reference
from hdlss.methods.contract import Linear, Model, Training
from hdlss.methods.shared.summed import sum_rules
from hdlss.model.outputs import build_output
from hdlss.model.parts import Gate, InputSchema, Scorer, TrainingRecord, compute_missing_limit
from hdlss.model.trained import TrainedModel
from hdlss.steps._batches import encode_batches
from hdlss.steps.align import Align
from hdlss.steps.contract import InPlaceStep, Samples, Step, fit_steps
from hdlss.steps.normalize import Normalization
from hdlss.steps.standardize import Standardize
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.blocks import view_rows
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import CrossValidationPlan
from hdlss.validation.scores import Scores


class _Fit(NamedTuple):
    normalization: Step
    steps: list[Step]
    rule: Model
    coef: Floats  # of every input gene: the rule's weights, or else the differences of means
    prepared: Samples


def fit_final_model(
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    pipelines: Sequence[PipelineSpec],
    all_scores: Sequence[Scores],
    out_of_fold: OutOfFoldPredictions,
) -> tuple[TrainedModel, GeneList]:
    """Fit the final blend of `out_of_fold` on all samples of `dataset` but a fixed test set."""
    blend, scores = out_of_fold.final_blend, {scores.method: scores for scores in all_scores}
    members, rows = (
        _restrict_pipelines(blend, pipelines, scores),
        np.flatnonzero(~dataset.test_mask),
    )
    # This precedes the fit, so that their copies of the matrix are not in memory together.
    assessment = assess_genes(dataset, plan, members[0].steps[:1])
    training = dataset.select_training(rows)
    [normalization], normalized = fit_steps(members[0].steps[:1], training, overwrite=True)
    fit = _fit_blend(normalization, normalized, members, blend)
    genes = _build_gene_list(dataset, plan, fit, members, blend, assessment)

    del training, normalized
    fit = fit._replace(prepared=replace(fit.prepared, values=np.zeros(0)))  # to free memory
    training = dataset.select_training(rows)
    needed: Ints = np.arange(len(dataset.genes))
    if genes.panel or (dataset.listed is not None and _is_genewise(fit)):
        used = genes.panel.genes if genes.panel else fit.prepared.genes
        needed, normalization, training = _restrict_to_genes(normalization, training, used)
        fit = _fit_blend(normalization, normalization.apply(training), members, blend)

    shares = compute_magnitudes(fit.coef) / (compute_magnitudes(fit.coef).sum() or 1)
    assert dataset.scale and dataset.detected
    aliases = {name: [ids[j] for j in needed] for name, ids in dataset.aliases.items()}
    steps = [step.drop_training_data() for step in fit.steps]
    origin = _describe_origin(blend, members, scores) | {"samples": len(rows)}
    scorer = Scorer(fit.normalization.drop_training_data(), steps, fit.rule, blend.offsets)
    missing = np.concatenate([scorer.find_missing(row[None]) @ shares for row in training.values])
    model = TrainedModel(
        InputSchema(training.gene_ids, dataset.scale, dataset.detected, aliases, dataset.missing),
        scorer,
        Gate(shares, compute_missing_limit(missing)),
        TrainingRecord(origin, fingerprints=np.zeros(0)),
        build_output(dataset.task),
    )
    del fit
    fingerprints = np.sort(model.compute_fingerprints(training.values))
    model = replace(model, training=TrainingRecord(origin, fingerprints))
    del training
    return add_training_reference(model, dataset, plan), genes


def _restrict_pipelines(
    blend: Blend, pipelines: Sequence[PipelineSpec], scores: ScoresByMethod
) -> list[PipelineSpec]:
    """Return the `pipelines` in `blend`, in its order, each with only the grid values that it
    uses.
    """
    grids: dict[str, list[Any]] = {}
    for member in blend.members:
        grids.setdefault(member.method, []).append(scores[member.method].grid[member.index])
    by_name = {pipeline.name: pipeline for pipeline in pipelines}
    return [replace(by_name[name], grid=grid) for name, grid in grids.items()]


def _fit_blend(
    normalization: Step, normalized: Samples, members: list[PipelineSpec], blend: Blend
) -> _Fit:
    """Fit the remaining steps and the sum of the `members` on `normalized`, which may be
    overwritten.
    """
    overwrite = isinstance(normalization, InPlaceStep)
    steps, prepared = fit_steps(members[0].steps[1:], normalized, overwrite)
    assert prepared.y is not None
    training = Training.from_arrays(
        prepared.values, prepared.y, batches=encode_batches(prepared.columns)
    )
    rule = _fit_rule(training, members, blend)
    weights = compute_gene_weights(rule, training)
    coef = np.zeros((len(weights), len(normalized.gene_ids)))
    coef[:, prepared.genes] = weights
    return _Fit(normalization, steps, rule, coef, prepared)


def _fit_rule(training: Training, members: list[PipelineSpec], blend: Blend) -> Model:
    """Fit the `members` on `training`, and sum them with the factors of `blend`."""
    rules = [rule for pipeline in members for rule in pipeline.fit(training)]
    return sum_rules(rules, np.array([member.factor for member in blend.members]))


def _is_genewise(fit: _Fit) -> bool:
    """Return whether `steps` treat each gene separately until unlisted genes are dropped.

    The alignment of cohorts or batches needs all genes.
    """
    return isinstance(fit.normalization, Normalization) and isinstance(fit.steps[0], Standardize)


def _restrict_to_genes(
    normalization: Step, training: Samples, used: Ints
) -> tuple[Ints, Step, Samples]:
    """Restrict `normalization` and `training` to the `used` genes and the reference genes.

    Also returns the indices of those genes. The normalisation is not refitted, so they keep the
    values that were validated.
    """
    assert isinstance(normalization, Normalization | Align)
    needed = np.union1d(used, normalization.reference)
    restricted = replace(
        training,
        values=training.values[:, needed],
        genes=np.arange(len(needed)),
        gene_ids=[training.gene_ids[j] for j in needed],
        listed=needed.searchsorted(used),
        reference=None,
    )
    return needed, normalization.select_genes(needed), restricted


def _describe_origin(
    blend: Blend, members: list[PipelineSpec], scores: ScoresByMethod
) -> dict[str, Any]:
    """Describe `blend` for the saved model. `value` and `units` are those of its largest member."""
    units = {pipeline.name: pipeline.units for pipeline in members}
    largest = max(blend.members, key=lambda member: member.share)
    return {
        "method": largest.method if len(members) == 1 else "blend",
        "shares": blend.shares,
        "value": scores[largest.method].grid[largest.index],
        "units": units[largest.method],
    }


def _build_gene_list(
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    fit: _Fit,
    members: list[PipelineSpec],
    blend: Blend,
    assessment: tuple[GeneStatistics, Mask],
) -> GeneList:
    """Build the gene list of `fit`, measuring stability by refitting `blend` on half-samples."""
    prepared, is_linear, is_panel = fit.prepared, isinstance(fit.rule, Linear), members[0].panel
    assert prepared.y is not None
    candidate_count = len(dataset.genes if dataset.listed is None else dataset.listed)
    counts, units = np.zeros(len(dataset.genes)), plan.units[~dataset.test_mask]
    halves = list(iter_half_samples(dataset.task.get_strata(prepared.y), units))
    for rows in map(np.flatnonzero, halves):
        batches = encode_batches(prepared.columns, rows)
        with view_rows(prepared.values, rows) as values:
            training = Training.from_arrays(values, prepared.y[rows], batches=batches)
            rule = _fit_rule(training, members, blend) if is_linear else fit.rule
            coef = compute_gene_weights(rule, training)
        is_selected = coef.any(axis=0) if is_panel else select_top_genes(coef, candidate_count)
        counts[prepared.genes] += is_selected
    genes = GeneList(fit.coef, counts / len(halves), len(halves), is_linear, *assessment)
    if not is_panel:
        return genes
    normalization = fit.normalization
    assert isinstance(normalization, Normalization | Align)
    panel = genes.order[genes.weight[genes.order] != 0]
    return replace(genes, panel=Panel.from_samples(panel, normalization.reference, fit.prepared))
