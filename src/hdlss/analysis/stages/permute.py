"""The permutation test, and the assessment of confounders."""

from typing import Any

from hdlss.analysis.confounding.evidence import assess_confounding
from hdlss.analysis.options import Options
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.plan import CrossValidationPlan


def run(*, dataset: AnalysisDataset, plan: CrossValidationPlan, options: Options) -> dict[str, Any]:
    return {"evidence": assess_confounding(dataset, plan, options)}
