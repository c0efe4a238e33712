"""Tuning and blending in each outer fold, and the fit of the final model."""

from dataclasses import replace
from typing import Any

from hdlss.analysis.final_model import fit_final_model
from hdlss.analysis.out_of_fold import compute_nested_predictions
from hdlss.analysis.training_reference import cross_validate_gate, record_validation
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import CrossValidationPlan
from hdlss.validation.scores import Scores


def run(
    *,
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    pipelines: list[PipelineSpec],
    scores: list[Scores],
) -> dict[str, Any]:
    out_of_fold = compute_nested_predictions(scores, pipelines)
    model, genes = fit_final_model(dataset, plan, pipelines, scores, out_of_fold)
    model = record_validation(model, dataset, out_of_fold)
    called = cross_validate_gate(dataset, plan, pipelines, scores, out_of_fold)
    return {"out_of_fold": replace(out_of_fold, called=called), "model": model, "genes": genes}
