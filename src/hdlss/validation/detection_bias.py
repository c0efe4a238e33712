"""Genes that are biased because the detection limit differs with the target.

A shallow library or an insensitive run changes the values of the genes near its detection limit,
whatever the normalisation. Where that limit is associated with the target, neither the permutation
test nor a model may use those genes.
"""

from statistics import NormalDist

import numpy as np

from hdlss.steps.contract import Samples
from hdlss.steps.normalize import MIN_FLOOR_TIES, MIN_GENES, Normalization, fit_normalization
from hdlss.utils.arrays import Floats, Mask
from hdlss.utils.blocks import (
    compute_column_means,
    count_by_column,
    iter_column_blocks,
    iter_row_blocks,
    make_strided_slice,
)

PROBED_GENE_COUNT = 1_000
LIMIT_QUANTILE = 0.02  # of a sample's detected values, which estimates its detection limit
MIN_LIMIT_RATIO, LIMIT_ALPHA = 1.2, 0.01  # a smaller or less significant difference is ignored
MIN_UNBIASED_RATIO = 2.5  # of a value to its sample's lowest one
BIN_COUNT, MAX_ABSENT_FRACTION = 20, 0.05
MIN_SELECTED_GENES = 100


def find_biased_genes(training: Samples, residuals: Floats) -> Mask:
    """Find the genes of `training` near a detection limit that is associated with the target.

    `residuals` are the target's, as `Task.compute_residuals` gives them.
    """
    values, biased = training.values, np.zeros(len(training.genes), bool)
    if len(biased) < MIN_GENES or not training.scale or "cohort" in training.columns:
        return biased
    probe = values[:, make_strided_slice(len(biased), PROBED_GENE_COUNT)]
    if not np.isnan(probe).any() and not _find_tied_minima(probe, axis=1).any():
        return biased
    step = fit_normalization(probe, training.scale)
    limits = estimate_detection_limits(probe, step)
    if not _is_associated(limits, residuals):
        return biased
    insensitive = values[limits >= np.median(limits)]
    logs, undetected = step.compute_logs(insensitive), find_undetected(insensitive, step)
    absent = np.isnan(insensitive) | undetected
    if undetected.any():  # the logarithm of one or two reads is biased too
        lowest = np.fmin.reduce(np.where(absent, np.nan, logs), axis=1, keepdims=True)
        absent |= logs < lowest + np.log2(MIN_UNBIASED_RATIO)
    return ~select_detected_genes(logs, absent)


def estimate_detection_limits(values: Floats, step: Normalization) -> Floats:
    """Estimate each sample's log2 detection limit, on the scale to which `step` normalises."""
    absent = np.isnan(values) | find_undetected(values, step)
    logs = np.sort(np.where(absent, np.inf, step.compute_logs(values)))
    indices = (LIMIT_QUANTILE * (~absent).sum(axis=1)).astype(int)
    limits = logs[np.arange(len(logs)), indices] - step.compute_log_size_factors(values)
    return limits.clip(max=limits.max(where=np.isfinite(limits), initial=-1e3)).astype(float)


def find_undetected(values: Floats, step: Normalization) -> Mask:
    """Find the values that were zero before any transformation.

    Log values may have no common floor. A prior count, as in limma's log counts per million, gives
    each sample a floor of its own, and standardising gives each gene one. Ties show where it is.
    """
    absent = np.vstack(
        [np.isneginf(step.compute_logs(values[rows])) for rows in iter_row_blocks(values)]
    )
    if step.scale == "log":
        for axis in (0, 1) if step.floor is None else (1,):
            absent |= _find_tied_minima(values, axis)
    return absent


def select_detected_genes(logs: Floats, absent: Mask) -> Mask:
    """Select the genes that are rarely `absent`, or as abundant as those that rarely are.

    Values that are missing at the same rate at every abundance bias no gene, and exclude none.
    """
    rates = count_by_column(absent) / len(absent)
    present = (
        np.where(absent[:, genes], np.nan, logs[:, genes]) for genes in iter_column_blocks(logs)
    )
    order = np.argsort(np.concatenate([compute_column_means(block) for block in present]))
    order = order[rates[order] < 1]
    bin_rates = np.ones(len(rates))
    for genes in np.array_split(order, min(BIN_COUNT, len(order) // 10 + 1)):
        bin_rates[genes] = rates[genes].mean()
    selected = (bin_rates <= bin_rates.min() + MAX_ABSENT_FRACTION) | (rates <= MAX_ABSENT_FRACTION)
    # With fewer genes, a trend cannot be distinguished from a signal.
    selected[order[np.argsort(-bin_rates[order], kind="stable")][-MIN_SELECTED_GENES:]] = True
    return selected


def _find_tied_minima(values: Floats, axis: int) -> Mask:
    """Find the minima of `values` along `axis` that enough values share to form a floor."""
    is_minimum = values == np.fmin.reduce(values, axis=axis, keepdims=True)
    return is_minimum & (is_minimum.sum(axis=axis, keepdims=True) >= MIN_FLOOR_TIES)


def _is_associated(limits: Floats, residuals: Floats) -> bool:
    """Test whether `limits` differ significantly and materially with a column of `residuals`."""
    limits = limits.clip(*np.quantile(limits, [0.05, 0.95]))  # against failed samples
    centered, residuals = limits - limits.mean(), residuals - residuals.mean(axis=0)
    squares = np.square(residuals).sum(axis=0).clip(1e-12)
    slopes = centered @ residuals / squares
    z_scores = np.abs(slopes) * np.sqrt(squares / max(centered.var(), 1e-12))
    threshold = NormalDist().inv_cdf(1 - LIMIT_ALPHA / 2 / max(len(slopes) - 1, 1))
    is_material = np.abs(slopes) * np.ptp(residuals, axis=0) >= np.log2(MIN_LIMIT_RATIO)
    return bool((is_material & (z_scores > threshold)).any())
