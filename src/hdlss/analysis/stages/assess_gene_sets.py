"""The enrichment test of gene sets."""

from typing import Any

from hdlss.analysis.options import Options
from hdlss.analysis.supplements.gene_sets import assess_gene_sets
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.plan import CrossValidationPlan

REQUIRES = ("gene_sets",)


def run(*, dataset: AnalysisDataset, plan: CrossValidationPlan, options: Options) -> dict[str, Any]:
    return {"gene_sets": assess_gene_sets(dataset, plan, options)}
