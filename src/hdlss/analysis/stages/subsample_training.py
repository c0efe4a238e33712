"""The nested cross-validation, repeated with smaller training sets."""

from collections.abc import Callable
from typing import Any

from hdlss.analysis.options import Options
from hdlss.analysis.supplements.learning_curve import compute_learning_curve
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import CrossValidationPlan

REQUIRES = ("learning_curve",)


def run(
    *,
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    pipelines: list[PipelineSpec],
    options: Options,
    map_function: Callable,
) -> dict[str, Any]:
    return {
        "learning_curve": compute_learning_curve(dataset, plan, pipelines, options, map_function)
    }
