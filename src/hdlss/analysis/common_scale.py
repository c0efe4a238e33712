"""Conversion of several cohorts from their own scales to a common one. The target is not used."""

from dataclasses import replace

import numpy as np

from hdlss.adaptation.common_scale import (
    CT_MEDIAN_RANGE,
    MAX_CT_CORRELATION,
    MIN_RANKED_GENES,
    compute_log_levels,
    normalize_to_reference,
    to_common_scale,
)
from hdlss.data.scale import detect_scale
from hdlss.errors import InputError
from hdlss.remarks import Remark
from hdlss.steps._batches import MIN_BATCH_SIZE, group_rows_by
from hdlss.steps.contract import Samples
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import compute_column_means, make_strided_slice
from hdlss.utils.scales import SCALES
from hdlss.utils.text_format import format_count, format_quoted_list, join_with_and, quote_text
from hdlss.validation.dataset import AnalysisDataset

MAX_COHORTS = 100
QUANTILE_COUNT = 201


def convert_to_common_scale(
    dataset: AnalysisDataset, scale: str, for_panel: bool = False
) -> AnalysisDataset:
    """Convert the genes of `dataset` that every cohort measured.

    `scale` is that of all cohorts, or "auto" to detect each one's. With `for_panel` the values
    become logarithms and never ranks, which would need all genes.
    """
    rows = group_rows_by(
        Samples(dataset.values, np.zeros(0, int), columns=dataset.columns), "cohort"
    )
    _check_cohort_sizes(dataset, rows)
    measured = np.all(
        [~np.isnan(dataset.values[cohort_rows]).all(axis=0) for cohort_rows in rows.values()],
        axis=0,
    )
    added, genes = [], np.flatnonzero(measured)
    if dropped_count := int((~measured).sum()):
        text = f"Left out {format_count(dropped_count, 'gene')} that some cohort lacks."
        added.append(Remark("cohorts", text, values={"dropped_genes": dropped_count}))
    reference = dataset.reference
    if dataset.listed is not None:
        genes, dataset = np.intersect1d(genes, dataset.listed), replace(dataset, listed=None)
    if not len(genes):
        raise InputError("no gene was measured in every cohort; use the same gene ids in all")
    if reference is not None:
        _check_reference(dataset, reference)
        candidates, genes = genes, np.union1d(genes, reference)
        reference = genes.searchsorted(reference)
        dataset = replace(dataset, listed=genes.searchsorted(candidates), reference=reference)
    if len(genes) < len(dataset.genes):
        dataset = dataset.subset(range(len(dataset.samples)), genes.tolist())
    parts = {name: dataset.values[cohort_rows] for name, cohort_rows in rows.items()}
    scales = _detect_scales(parts) if scale == "auto" else dict.fromkeys(parts, scale)
    values = np.empty(dataset.values.shape)
    for name, cohort_rows in rows.items():
        if reference is None and for_panel and len(genes) >= MIN_RANKED_GENES:
            logs = compute_log_levels(parts[name], scales[name])
            values[cohort_rows] = logs - np.nanmean(logs, axis=1, keepdims=True)
        elif reference is None:
            values[cohort_rows] = to_common_scale(parts[name], scales[name])
        else:
            logs = compute_log_levels(parts[name], scales[name])
            values[cohort_rows] = normalize_to_reference(logs, reference, np.zeros(len(reference)))
    descriptions = (
        f"{quote_text(name)} ({len(rows[name])}, {SCALES[s]})" for name, s in scales.items()
    )
    text = f"The cohorts, with their sample counts and scales: {join_with_and(descriptions)}."
    added.append(Remark("cohorts", text, values={"scales": scales}))
    if reference is None and len(genes) >= MIN_RANKED_GENES:
        dataset = replace(dataset, log_quantiles=_compute_log_quantiles(parts, scales))
    has_missing = np.isnan(values).any()  # those of the genes that were left out do not count
    remarks = [remark for remark in dataset.remarks if has_missing or remark.kind != "missing"]
    return replace(dataset, values=values, scale="log", detected="log", remarks=remarks + added)


def _compute_log_quantiles(parts: dict[str, Floats], scales: dict[str, str]) -> Floats:
    """Compute the quantiles that convert ranks to the centred log2 values of a typical sample."""
    levels, by_cohort = np.linspace(0, 1, QUANTILE_COUNT), []
    for name, values in parts.items():
        logs = compute_log_levels(values[make_strided_slice(len(values), 10)], scales[name])
        quantiles = [
            np.quantile(row[known], levels) for row in logs if (known := ~np.isnan(row)).any()
        ]
        by_cohort.append(np.mean(quantiles, axis=0) - np.mean(quantiles))
    return np.median(by_cohort, axis=0)


def _detect_scales(parts: dict[str, Floats]) -> dict[str, str]:
    """Detect the scale of each of `parts`. Ct values resemble logarithms, but reverse the order
    of the genes.
    """
    scales: dict[str, str] = {name: detect_scale(values) for name, values in parts.items()}
    gene_means = {name: compute_column_means(values, float) for name, values in parts.items()}
    gene_ranks = {name: means.argsort().argsort() for name, means in gene_means.items()}
    in_range = [
        name
        for name, means in gene_means.items()
        if CT_MEDIAN_RANGE[0] < np.median(means) < CT_MEDIAN_RANGE[1]
    ]
    ambiguous = [name for name in in_range if scales[name] == "log"]
    others = sum(order for name, order in gene_ranks.items() if name not in ambiguous)
    for name in ambiguous if np.ptp(others) else []:
        if np.corrcoef(gene_ranks[name], others)[0, 1] < MAX_CT_CORRELATION:
            scales[name] = "ct"
    return scales


def _check_reference(dataset: AnalysisDataset, reference: Ints) -> None:
    """Raise an InputError if a `reference` gene has a missing value."""
    if len(missing := np.argwhere(np.isnan(dataset.values[:, reference]))):
        sample, gene = dataset.samples[missing[0, 0]], dataset.genes[reference[missing[0, 1]]]
        raise InputError(
            f"the reference gene {quote_text(gene)} has no value in the sample "
            f"{quote_text(sample)}, and "
            "several cohorts need each in every sample; leave out that gene or that sample"
        )


def _check_cohort_sizes(dataset: AnalysisDataset, rows: dict[str, Ints]) -> None:
    """Raise an InputError unless the cohorts, given by their `rows`, can be aligned and held
    out.
    """
    if not 2 <= len(rows) <= MAX_COHORTS:
        raise InputError(
            f"the samples are of {format_count(len(rows), 'cohort')} "
            f"({format_quoted_list(rows, 3)}), and an "
            f"analysis of several takes from 2 to {MAX_COHORTS}; check the column of cohorts"
        )
    if small := [name for name, cohort_rows in rows.items() if len(cohort_rows) < MIN_BATCH_SIZE]:
        raise InputError(
            f"a cohort needs {MIN_BATCH_SIZE} samples to be aligned, and these have fewer: "
            f"{format_quoted_list(small)}; leave them out, or name such small sets with --batch"
        )
