"""Published signatures, scored on the folds of the analysis."""

from collections.abc import Callable
from typing import Any

from hdlss.analysis.options import Options
from hdlss.analysis.supplements.signatures import score_signatures
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import CrossValidationPlan

REQUIRES = ("signature",)


def run(
    *,
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    pipelines: list[PipelineSpec],
    options: Options,
    map_function: Callable,
) -> dict[str, Any]:
    return {"signatures": score_signatures(dataset, plan, pipelines, options, map_function)}
