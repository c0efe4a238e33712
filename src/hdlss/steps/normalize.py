"""Transformation of each sample to a log scale and to the level of the training samples.

A sample's size factor is its median ratio to a reference profile that the training samples give
(Anders and Huber 2010). A dominant gene does not move it. Counts, TPM and intensities are treated
alike, so a wrong guess between them changes nothing.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated, Self

import numpy as np

from hdlss.steps._censoring import fit_censoring
from hdlss.steps.contract import InPlaceStep, Samples
from hdlss.storage.archive import require
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import (
    argsort_stable,
    compute_column_means,
    count_by_column,
    iter_column_blocks,
    iter_row_blocks,
    make_strided_slice,
)
from hdlss.utils.scales import LINEAR_SCALES
from hdlss.utils.text_format import format_count

MIN_GENES = 50  # fewer may all rise together for a biological reason
MIN_REFERENCE_GENES, MAX_REFERENCE_GENES = 20, 1_000
MIN_PREVALENCE = 0.9  # the share of the samples in which a reference gene is detected
PSEUDOCOUNT_QUANTILE = (
    0.1  # this quantile of the positive values, which is about where noise takes over
)
MIN_FLOOR_TIES = 3  # of a lowest value, for it to be a floor
MIN_FLOOR_SHARE = 0.002  # if this share of the values equals the lowest, that means "not detected"
MIN_GENE_SD_RATIO = 1.5  # between genes to within genes: reached by log abundances, not z-scores
LOG_RANGE_LIMITS = 2, 64  # log abundances span more than proportions, and less than raw values
SUBSET_SIZE = 300  # genes that represent the whole matrix


@dataclass(frozen=True)
class Normalization(InPlaceStep, kind="normalize"):
    """With s the sample's size factor, x becomes log2(1 + x / s / pseudocount) on a linear scale,
    x - log2(s) on a log scale, and -x - log2(s) for PCR cycles."""

    scale: str
    pseudocount: float
    floor: float | None  # the value that stands for "not detected", and stays where it is
    reference: Annotated[Ints, "references"]  # gene indices; none if levels are left alone
    levels: Annotated[Floats, "references"]  # their typical log2 values
    by_total: bool = False  # whether the reference genes are too sparse for a median
    detection_limit: float | None = None  # after normalisation; lower values are raised to it
    censored: Ints = field(default_factory=lambda: np.zeros(0, int))  # genes where NaN is below it

    def check(self) -> None:
        require(self.scale in (*LINEAR_SCALES, "log", "ct"), "the scale is unknown")
        require(0 < self.pseudocount < np.inf, "the pseudocount is not positive")
        require(np.isfinite([*self.levels, self.floor or 0]).all(), "a level is not a number")
        require((self.reference >= 0).all(), "a reference gene has a negative index")

    @property
    def description(self) -> str:
        """The normalisation in one sentence, for a methods section."""
        clauses = []
        if self.scale == "ct":
            clauses.append("Ct values were negated")
        if count := len(self.reference):
            ratio = "ratio of totals" if self.by_total else "median ratio"
            clauses.append(
                f"each sample was normalised by its {ratio} to the training samples' mean profile "
                f"over {format_count(count, 'reference feature')}"
            )
        if self.scale in LINEAR_SCALES:
            clauses.append(
                "the values were log2-transformed after adding a pseudocount (the first decile "
                "of the positive training values)"
            )
        if self.detection_limit is not None:
            clauses.append(
                "values below a common detection limit, and missing values of "
                f"{format_count(len(self.censored), 'left-censored feature')}, were set to it"
            )
        text = ", and ".join(clauses) or "the values were used as they were given"
        return f"{text[0].upper()}{text[1:]}."

    def apply_inplace(self, samples: Samples) -> Samples:
        shifts = self.compute_log_size_factors(samples.values, samples.genes)
        for rows in iter_row_blocks(samples.values):
            self._transform(samples.values[rows], shifts[rows, None])
        if self.detection_limit is not None:
            is_censored = np.isnan(samples.values) & np.isin(samples.genes, self.censored)
            samples.values[is_censored | (samples.values < self.detection_limit)] = (
                self.detection_limit
            )
        return samples

    def transform(self, values: Floats, shifts: Floats | None = None) -> Floats:
        """Normalise each row independently. With `shifts`, its log size factors, any columns do."""
        shifts = self.compute_log_size_factors(values) if shifts is None else shifts
        self._transform(result := values.copy(), shifts[:, None])
        return result

    def _transform(self, block: Floats, shifts: Floats) -> None:
        if self.scale == "ct":
            block *= -1
        if self.scale not in LINEAR_SCALES and self.floor is None:
            block -= shifts
            return
        if self.floor:
            block -= self.floor
        if self.scale in LINEAR_SCALES:
            block.clip(0, np.inf, out=block)
        else:  # back to a linear scale, on which the floor is zero
            np.exp2(block.clip(0, 100, out=block), out=block)
            block -= 1
        block *= np.exp2(-shifts) / self.pseudocount
        block += 1
        np.log(block, out=block)  # which NumPy vectorises on more processors than log2
        block *= math.log2(math.e)
        if self.floor and self.scale not in LINEAR_SCALES:
            block += self.floor

    def select_genes(self, genes: Ints) -> Self:
        censored = np.flatnonzero(np.isin(genes, self.censored))
        return replace(self, reference=genes.searchsorted(self.reference), censored=censored)

    def compute_log_size_factors(self, values: Floats, genes: Ints | None = None) -> Floats:
        """Compute log2 of each row's size factor from its measured reference genes; 0 without
        any.

        `genes` are the gene indices of the columns, if those are not all genes in order.
        """
        columns, levels = self.reference, self.levels
        if genes is not None:
            present = np.flatnonzero(np.isin(genes, self.reference))
            _, columns, level_indices = np.intersect1d(
                genes[present], self.reference, return_indices=True
            )
            columns, levels = present[columns], levels[level_indices]
        logs = self.compute_logs(values.take(columns, axis=1))
        shifts = _compute_trimmed_mean(logs - levels.astype(logs.dtype))
        if (sparse := np.isinf(shifts) | self.by_total).any():
            total = np.nansum(np.exp2(logs[sparse], dtype=float), axis=1)
            expected = ~np.isnan(logs[sparse]) @ np.exp2(levels)
            ratio = np.divide(total, expected, out=np.ones(len(total)), where=total > 0)
            shifts[sparse] = np.log2(ratio)
        return shifts

    def compute_logs(self, values: Floats) -> Floats:
        """Return log2 of the unnormalised `values`, with minus infinity for undetected ones."""
        if self.scale in LINEAR_SCALES:
            if self.floor:
                values = np.where(values <= self.floor, 0, values)
            with np.errstate(divide="ignore"):
                return np.log2(values.clip(0, np.inf))
        logs = -values if self.scale == "ct" else values
        return logs if self.floor is None else np.where(logs <= self.floor, -np.inf, logs)


def fit(training: Samples) -> Normalization:
    """Fit the normalisation on `training`, by its reference genes if it names any."""
    reference = training.reference
    columns = None if reference is None else np.flatnonzero(np.isin(training.genes, reference))
    step = fit_normalization(training.values, training.scale or "log", columns)
    step = replace(step, reference=training.genes[step.reference])
    if not np.isnan(training.values.min()):
        return step
    limit, censored = fit_censoring(step.apply(training).values)
    return replace(step, detection_limit=limit, censored=training.genes[censored])


def fit_normalization(values: Floats, scale: str, reference: Ints | None = None) -> Normalization:
    """Fit on training `values`. `reference` holds the columns of the reference genes.

    Without it, a sample's level is left alone unless it is technical: there must be many genes,
    their values must be abundances, and they must rise and fall together.
    """
    signed = -values if scale == "ct" else values
    by_mean = argsort_stable(compute_column_means(signed))
    subset = signed.take(np.union1d(by_mean[:1], _select_strided(by_mean, SUBSET_SIZE)), axis=1)
    pseudocount = 1.0
    if scale in LINEAR_SCALES and (subset > 0).any():
        pseudocount = float(np.quantile(subset[subset > 0], PSEUDOCOUNT_QUANTILE))
    unchanged = Normalization(scale, pseudocount, None, np.zeros(0, int), np.zeros(0))
    step = unchanged
    sample_floors = _detect_sample_floors(subset) if scale == "log" else None
    if scale in LINEAR_SCALES or (
        sample_floors is None and _compute_range(subset) < LOG_RANGE_LIMITS[1]
    ):
        step = replace(
            unchanged, floor=_detect_floor(subset.clip(0) if scale in LINEAR_SCALES else subset)
        )
    if reference is not None:
        return _fit_reference_levels(step, values, np.asarray(reference, int))
    if values.shape[1] < MIN_GENES or (scale == "log" and not _is_log_abundance(subset)):
        return unchanged

    limit = step.floor if step.floor is not None else 0 if scale in LINEAR_SCALES else -np.inf
    limits = limit if sample_floors is None else sample_floors
    detected = np.concatenate(
        [count_by_column(signed[:, j] > limits) for j in iter_column_blocks(signed)]
    )
    prevalent = by_mean[detected[by_mean] >= MIN_PREVALENCE * len(values)]
    if len(prevalent) < MIN_REFERENCE_GENES:
        missing_only = scale not in LINEAR_SCALES and step.floor is None
        most_detected = by_mean[np.argsort(detected[by_mean], kind="stable")][-MAX_REFERENCE_GENES:]
        return _fit_reference_levels(
            replace(step, by_total=not missing_only), values, most_detected
        )
    upper_half = prevalent[-max(len(prevalent) // 2, MIN_GENES) :]
    step = _fit_reference_levels(step, values, _select_strided(upper_half, MAX_REFERENCE_GENES))
    logs = step.compute_logs(values.take(_select_strided(prevalent, SUBSET_SIZE), axis=1))
    variance_inflated = _compute_column_variances(
        logs - step.compute_log_size_factors(values)[:, None]
    ) > 4 * _compute_column_variances(logs)
    return unchanged if variance_inflated.mean() > 0.1 else step  # features in units of their own


def _fit_reference_levels(step: Normalization, values: Floats, reference: Ints) -> Normalization:
    """Return `step` with the typical log2 levels of the detected `reference` columns."""
    logs = step.compute_logs(values.take(reference, axis=1))
    seen = np.isfinite(logs).any(axis=0)
    logs = logs[:, seen].astype(float)
    levels = (
        np.log2(compute_column_means(np.exp2(logs)))
        if step.by_total
        else compute_column_means(logs)
    )
    return replace(step, reference=reference[seen], levels=levels)


def _detect_floor(values: Floats) -> float | None:
    """Return the minimum if it is a detection floor, which scaling would make depend on depth."""
    lowest = np.fmin.reduce(values, axis=None)
    return (
        float(lowest) if (values == lowest).sum() > max(2, MIN_FLOOR_SHARE * values.size) else None
    )


def _detect_sample_floors(logs: Floats) -> Floats | None:
    """Return each sample's floor as a column, if most differ, as after limma's prior count."""
    lowest = np.fmin.reduce(logs, axis=1, keepdims=True)
    tied = (logs == lowest).sum(axis=1, keepdims=True) >= MIN_FLOOR_TIES
    return np.where(tied, lowest, -np.inf) if len(np.unique(lowest[tied])) > len(logs) / 2 else None


def _is_log_abundance(logs: Floats) -> bool:
    """Distinguish log abundances from z-scores, log ratios, proportions and genotypes."""
    logs = logs[:, _compute_column_variances(logs) > 0]
    if not logs.size or not LOG_RANGE_LIMITS[0] < _compute_range(logs) < LOG_RANGE_LIMITS[1]:
        return False
    return bool(
        compute_column_means(logs).var()
        > MIN_GENE_SD_RATIO**2 * np.median(_compute_column_variances(logs))
    )


def _compute_range(values: Floats) -> float:
    return float(np.fmax.reduce(values, axis=None) - np.fmin.reduce(values, axis=None))


def _compute_trimmed_mean(ratios: Floats) -> Floats:
    """Average the middle fifth of each row, or its middle three values: a smooth median."""
    ratios = np.sort(ratios, axis=1)  # NaN sorts last
    measured = np.full((len(ratios), 1), ratios.shape[1])
    if np.isnan(ratios[:, -1:]).any():
        measured -= np.isnan(ratios).sum(axis=1, keepdims=True)
    trimmed = np.minimum(0.4 * measured, (measured - 3) / 2).astype(int).clip(0)
    indices = np.arange(trimmed.min(initial=ratios.shape[1]), (measured - trimmed).max(initial=0))
    middle = (indices >= trimmed) & (indices < measured - trimmed)
    sums = np.where(middle, ratios[:, indices], 0).sum(axis=1, dtype=float)
    return (sums / np.maximum(middle.sum(axis=1), 1)).astype(ratios.dtype)


def _compute_column_variances(values: Floats) -> Floats:
    return compute_column_means((values - compute_column_means(values)) ** 2)


def _select_strided(genes: Ints, max_count: int) -> Ints:
    return np.sort(genes)[make_strided_slice(len(genes), max_count)]
