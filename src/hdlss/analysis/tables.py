"""The tables of an analysis. `hdlss.analysis.tasks` has the columns that depend on the task."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from hdlss.analysis.state import AnalysisState
from hdlss.analysis.summary import assess_scores
from hdlss.analysis.tasks import load_task_module
from hdlss.metrics.intervals import Interval
from hdlss.model.prediction import OK, UNLIKE_TRAINING

Columns = dict[str, Any]
DIFFERENCE_COLUMNS = {  # of the summary, from those of the signatures' table
    "difference": "difference",
    "low_difference": "difference_low",
    "high_difference": "difference_high",
}
PANEL_COLUMNS = ("class", "direction", "weight", "effect_size", "difference", "q_value", "chosen")


def build_tables(state: AnalysisState) -> dict[str, Columns]:
    """Build all tables of `state`, keyed by their names in `hdlss.analysis.files`."""
    tables = {
        "summary": build_summary_table(state),
        "predictions": build_prediction_table(state),
        "genes": build_gene_table(state),
    }
    if state.cohorts:
        tables["cohorts"] = build_cohort_table(state)
    if state.genes.panel:
        tables |= {"panel": build_panel_table(state), "panel_curve": build_panel_curve_table(state)}
    tables |= {
        name: {key: table[key] for key in table.columns}
        for name, table in state.supplements.items()
    }
    return tables | load_task_module(state.cohort.task).build_tables(state)


def build_summary_table(state: AnalysisState) -> Columns:
    """Build a row of metrics per method.

    With covariates, BEST uses both them and the genes, and the last two rows use either alone.
    """
    summary, task = state.summary, state.cohort.task
    models = state.covariates.performances if state.covariates else {}
    rows = summary.performances | {name: models[name] for name in models if name != "both"}
    for signature in state.signatures or []:
        rows[f"signature:{signature.name}"] = assess_scores(signature.scores, state.out_of_fold)
    columns = {
        "method": list(rows),
        **tabulate_intervals(map(task.get_intervals, rows.values())),
        "p_against_leader": [summary.p_values.get(method, np.nan) for method in rows],
    }
    columns["no_call"] = [1 - state.out_of_fold.is_called.mean(), *[np.nan] * (len(rows) - 1)]
    if state.signatures:
        padding = [np.nan] * (len(rows) - len(state.signatures))
        for name, source in DIFFERENCE_COLUMNS.items():
            columns[name] = [*padding, *state.supplements["signatures"][source]]
    return columns


def build_cohort_table(state: AnalysisState) -> Columns:
    """Build a row per cohort, with the metrics of BEST while that cohort was held out."""
    cohorts, task = state.cohorts, state.cohort.task
    return {
        "cohort": [cohort.name for cohort in cohorts],
        "samples": [cohort.sample_count for cohort in cohorts],
        **{name: [cohort.counts[name] for cohort in cohorts] for name in cohorts[0].counts},
        **tabulate_intervals(task.get_intervals(cohort.performance) for cohort in cohorts),
    }


def build_prediction_table(state: AnalysisState) -> Columns:
    """Build a row per sample, with the out-of-fold predictions of BEST.

    The means over the repeats come first. The reported metrics are those of the single repeats,
    whose columns follow.
    """
    out_of_fold, dataset = state.out_of_fold, state.cohort
    module, samples = load_task_module(dataset.task), out_of_fold.samples
    columns = {"sample": [dataset.samples[i] for i in samples], **build_sample_columns(state)}
    if "cohort" in dataset.columns:
        columns["cohort"] = [dataset.columns["cohort"][i] for i in samples]
    for repeat in np.unique(out_of_fold.repeat):
        rows = np.flatnonzero(out_of_fold.repeat == repeat)
        rows = rows[out_of_fold.sample[rows].argsort()]
        fold = out_of_fold.split[rows] - out_of_fold.split[rows].min() + 1
        repeat_columns = {"fold": fold} | module.describe_repeat(state, rows)
        columns |= {f"repeat{repeat + 1}_{name}": cells for name, cells in repeat_columns.items()}
    return columns


def build_sample_columns(state: AnalysisState) -> Columns:
    """Build the columns of each held-out sample's outcome, mean prediction and status."""
    is_called = state.out_of_fold.average_by_sample(state.out_of_fold.is_called) > 0
    status = np.where(is_called, OK, UNLIKE_TRAINING).tolist()
    return load_task_module(state.cohort.task).describe_samples(state) | {"status": status}


def build_gene_table(state: AnalysisState) -> Columns:
    """Build a row per gene, with the most often selected first."""
    order = state.genes.order
    return {name: cells[order] for name, cells in _describe_genes(state).items()}


def build_panel_table(state: AnalysisState) -> Columns:
    """Build a row per gene that an assay must measure: the panel, then the reference genes."""
    panel, gene_ids, by_gene = state.genes.panel, state.cohort.genes, _describe_genes(state)
    assert panel
    reference = np.setdiff1d(panel.reference, panel.genes)

    def pad_column(cells: np.ndarray) -> list[Any]:
        return [*cells, *[np.nan if cells.dtype.kind == "f" else ""] * len(reference)]

    roles = ["both" if j in panel.reference else "panel" for j in panel.genes]
    substitutes = [", ".join(gene_ids[j] for j in genes) for genes in panel.substitutes]
    correlations = [", ".join(f"{r:.2f}" for r in values) for values in panel.correlations]
    return {
        "gene": [gene_ids[j] for j in [*panel.genes, *reference]],
        "role": roles + ["reference"] * len(reference),
        **{
            name: pad_column(by_gene[name][panel.genes])
            for name in PANEL_COLUMNS
            if name in by_gene
        },
        "stand_ins": pad_column(np.array(substitutes, object)),
        "stand_in_correlations": pad_column(np.array(correlations, object)),
    }


def build_panel_curve_table(state: AnalysisState) -> Columns:
    """Build a row of metrics per panel size, and a last one for all genes."""
    curve = state.panel_curve
    return {"genes": list(curve), **tabulate_intervals(m.intervals for m in curve.values())}


def tabulate_intervals(rows: Iterable[dict[str, Interval]]) -> Columns:
    """Convert `rows` to the columns `name`, `low_name` and `high_name` of each metric."""
    columns: Columns = {}
    for row in rows:
        for name, interval in row.items():
            for prefix, value in zip(("", "low_", "high_"), interval, strict=True):
                columns.setdefault(prefix + name, []).append(value)
    return columns


def _describe_genes(state: AnalysisState) -> Columns:
    """Build the columns of the gene table, in the order of the dataset's genes."""
    genes = state.genes
    return {
        "gene": np.array(state.cohort.genes, object),
        "weight": genes.weight,
        "chosen": genes.chosen,
        **load_task_module(state.cohort.task).describe_genes(state),
        "p_value": genes.statistics.p_values,
        "q_value": genes.statistics.q_values,
    }
