"""Assembly of the supplementary tables from the results of the stages."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from hdlss.analysis.supplements.learning_curve import build_learning_curve_table
from hdlss.analysis.supplements.signatures import build_signature_table
from hdlss.analysis.supplements.subgroups import build_subgroup_table, get_subgroups
from hdlss.utils import registry
from hdlss.validation.pipeline import BEST

if TYPE_CHECKING:
    from hdlss.analysis.state import AnalysisState


def build_supplements(state: AnalysisState) -> dict[str, pd.DataFrame]:
    """Build the tables that apply to the finalized `state`, keyed by name."""
    out_of_fold, task_name = state.out_of_fold, state.cohort.task.name
    tables: dict[str, Any] = {}
    if task_name in registry.list_modules("analysis.supplements.tasks"):
        tables |= registry.load_module("analysis.supplements.tasks", task_name).build_tables(state)
    if subgroups := get_subgroups(state.cohort, state.options):
        tables["subgroups"] = build_subgroup_table(subgroups, out_of_fold)
    if state.learning_curve:
        tables["learning_curve"] = build_learning_curve_table(state.learning_curve, out_of_fold)
    if state.signatures:
        # A signature has no covariates, so neither has the model that it is compared with.
        scores = state.covariates.scores if state.covariates else {}
        baseline = scores.get("genes_only", out_of_fold.get_scores(BEST))
        tables["signatures"] = build_signature_table(state.signatures, baseline, out_of_fold)
    if state.gene_sets:
        tables["gene_sets"] = vars(state.gene_sets)
    return {name: pd.DataFrame(rows) for name, rows in tables.items()}
