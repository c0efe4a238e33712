"""The whole procedure, repeated with each declared or recognised batch as the test set."""

from collections.abc import Callable
from typing import Any

from hdlss.analysis.batches import cross_validate_by_batch
from hdlss.analysis.options import Options
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import CrossValidationPlan


def run(
    *,
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    pipelines: list[PipelineSpec],
    options: Options,
    map_function: Callable,
) -> dict[str, Any]:
    return {"new_batches": cross_validate_by_batch(dataset, plan, pipelines, options, map_function)}
