"""A test and an effect size for every gene, which respect subjects, batches and cohorts.

Each gene is regressed on each contrast of the target twice: between the independent units, and
within those whose samples have different targets. Both regressions have an intercept for each
stratum. Their tests are independent, and are combined by Stouffer's method.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from hdlss.solvers.permutations import encode_items
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.blocks import iter_column_blocks

MIN_PAIRED_FRACTION = 1 / 3  # of the target's variance within units, for paired effect sizes
MIN_PAIRED_UNITS = 3
MIN_P = 1e-300


@dataclass(frozen=True)
class GeneStatistics(Stored):
    """The arrays are outputs x genes, with NaN where a gene cannot be tested."""

    differences: Floats  # of a class from the others; else from the lowest target to the highest
    effect_sizes: Floats  # `differences` in standard deviations
    z_scores: Floats
    is_paired: bool  # whether the effects are within subjects

    @property
    def p_values(self) -> Floats:
        """The two-sided p-value of each gene, with Bonferroni's correction over the classes."""
        test_count = len(self.z_scores) if len(self.z_scores) > 2 else 1
        return np.minimum(2 * test_count * ndtr(-np.fmax.reduce(np.abs(self.z_scores))), 1)

    @property
    def q_values(self) -> Floats:
        """The p-values, adjusted by the method of Benjamini and Hochberg."""
        p_values = self.p_values
        order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
        adjusted = p_values[order] * len(order) / np.arange(1, len(order) + 1)
        p_values[order] = np.minimum.accumulate(adjusted[::-1])[::-1]
        return p_values


class _Regression(NamedTuple):
    slopes: Floats  # outputs x genes
    z_scores: Floats
    precisions: Floats  # the contrasts' sums of squares
    variances: Floats  # of each gene's residuals on all contrasts


def compute_gene_statistics(
    values: Floats, contrasts: Floats, units: Ints, strata: Ints, excluded: Mask
) -> GeneStatistics:
    """Test each column of the normalised `values`, except the `excluded` ones."""
    units, strata = (np.unique(labels, return_inverse=True)[1] for labels in (units, strata))
    blocks = encode_items(zip(units, map(tuple, contrasts), strict=True))  # sets of replicates
    block_units = units[np.unique(blocks, return_index=True)[1]]
    unit_strata = strata[np.unique(units, return_index=True)[1]]
    is_mixed = np.bincount(block_units)[block_units] > 1

    def decompose(matrix: Floats) -> tuple[Floats, Floats]:
        block_means = _average(matrix - _average(matrix, strata)[strata], blocks)
        return _average(block_means, block_units), block_means[is_mixed]

    between_design, within_design = decompose(contrasts)
    mixed_units = np.unique(block_units[is_mixed], return_inverse=True)[1]
    between_parts, within_parts = [], []
    for columns in iter_column_blocks(values):
        between_values, within_values = decompose(values[:, columns].astype(float))
        between_parts.append(_regress(between_values, between_design, unit_strata))
        within_parts.append(_regress(within_values, within_design, mixed_units))
    between, within = (
        _Regression(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))
        for parts in (between_parts, within_parts)
    )

    within_sum, between_sum = within.precisions.sum(), between.precisions.sum()
    is_paired = len(set(mixed_units)) >= MIN_PAIRED_UNITS and bool(
        within_sum >= MIN_PAIRED_FRACTION * (within_sum + between_sum)
    )
    # A paired effect size is Cohen's d_z, in standard deviations of the differences.
    effects, factor = (within, 2) if is_paired else (between, 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        effect_sizes = effects.slopes / np.sqrt(factor * effects.variances)
    effect_sizes[~np.isfinite(effect_sizes)] = np.nan
    z_scores = np.where(excluded, np.nan, _combine_tests([between, within]))
    return GeneStatistics(effects.slopes, effect_sizes, z_scores, is_paired)


def _sum_by_level(values: Floats, levels: Ints) -> Floats:
    """Sum the rows of `values` for each of `levels`, which are numbered without gaps."""
    if not len(levels):
        return values
    sizes = np.bincount(levels)
    return np.add.reduceat(values[np.argsort(levels, kind="stable")], sizes.cumsum() - sizes)


def _average(values: Floats, levels: Ints) -> Floats:
    """Average the rows of `values` for each of `levels`, ignoring NaN."""
    if np.array_equal(levels, np.arange(len(levels))):
        return values
    is_known = ~np.isnan(values)
    counts = _sum_by_level(is_known.astype(float), levels)
    return _sum_by_level(np.where(is_known, values, 0), levels) / np.where(counts, counts, np.nan)


def _regress(values: Floats, design: Floats, levels: Ints) -> _Regression:
    """Regress each column of `values` on each of `design`, with an intercept for each level."""
    levels = np.unique(levels, return_inverse=True)[1]
    is_known = (~np.isnan(values)).astype(float)
    values = np.nan_to_num(values - _average(values, levels)[levels])
    counts = _sum_by_level(is_known, levels)
    products, totals = design.T @ values, np.square(values).sum(axis=0)
    precisions = np.square(design).T @ is_known
    for precision, column in zip(precisions, design.T, strict=True):
        sums = _sum_by_level(is_known * column[:, None], levels)
        precision -= (np.square(sums) / counts.clip(1)).sum(axis=0)
    precisions[precisions < 1e-9] = 0
    degrees = counts.sum(axis=0) - np.count_nonzero(counts, axis=0) - 1
    with np.errstate(invalid="ignore", divide="ignore"):
        slopes = np.where(precisions > 0, products / precisions, np.nan)
        errors = np.maximum(totals - slopes * products, 1e-20 * totals)
        t = np.where(totals > 1e-18, slopes * np.sqrt(precisions * degrees / errors), np.nan)
        z_scores = -np.sign(t) * ndtri(np.maximum(stdtr(degrees, -np.abs(t)), MIN_P))
        variances = errors[0] / degrees
    if design.shape[1] > 2 and len(design):  # exact unless values are missing
        centered = design - _average(design, levels)[levels]
        coef, _, rank, _ = np.linalg.lstsq(centered, values, rcond=1e-9)
        residuals = (values - centered @ coef) * is_known
        variances = np.square(residuals).sum(axis=0) / (degrees + 1 - rank).clip(1)
    return _Regression(slopes, z_scores, precisions, variances)


def _combine_tests(regressions: list[_Regression]) -> Floats:
    """Combine the z-scores, weighted by the precision that a typical gene has in each."""
    total, squares = np.zeros((2, *regressions[0].z_scores.shape))
    for regression in regressions:
        if len(variances := regression.variances[regression.variances > 0]):
            weights = regression.precisions * ~np.isnan(regression.z_scores) / np.median(variances)
            total += np.sqrt(weights) * np.nan_to_num(regression.z_scores)
            squares += weights
    return total / np.sqrt(np.where(squares > 0, squares, np.nan))
