"""Per-sample statistics that reflect the measurement more than the biology."""

from dataclasses import dataclass

import numpy as np

from hdlss.analysis.targets.contract import Target
from hdlss.data.scale import find_logged_samples
from hdlss.steps.normalize import LINEAR_SCALES, MIN_GENES, Normalization
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import compute_column_means, make_strided_slice
from hdlss.utils.text_format import format_percent
from hdlss.validation.detection_bias import find_undetected

MIN_RATIO, MIN_FRACTION_DIFFERENCE = 1.2, 0.04  # the smallest effects that get a warning
TRIMMED_FRACTION = 0.1  # of the genes, which may be markers
MAX_GENE_COUNT = 2_000
MILLION = 1e6


@dataclass(frozen=True)
class TechnicalSummary(Stored):
    kind: str
    name: str  # as it stands in a sentence
    values: Floats  # one per sample
    is_fraction: bool = False  # otherwise only ratios of the values are meaningful

    def has_large_effect(self, target: Target) -> bool:
        """Test whether the medians of the levels of `target` differ enough for a warning."""
        medians = self._compute_medians(target)
        if self.is_fraction:
            return bool(np.ptp(medians) >= MIN_FRACTION_DIFFERENCE)
        return bool(medians.max() >= MIN_RATIO * medians.min())

    def describe_effect(self, target: Target) -> str:
        """Describe the two levels of `target` whose medians differ most."""
        medians = self._compute_medians(target)
        high, low = float(medians.max()), float(medians.min())
        first, second = (target.level_names[k] for k in np.argsort(medians, kind="stable")[[-1, 0]])
        if self.is_fraction:
            effect = f"{format_percent(high)} in {first} and {format_percent(low)} in {second}"
        else:
            effect = f"{high / max(low, 1e-9):.2f} times as high in {first} as in {second}"
        return f"{target.wording.association.capitalize()} {self.name}: its median is {effect}."

    def _compute_medians(self, target: Target) -> Floats:
        levels = target.levels
        return np.array([np.median(self.values[levels == k]) for k in np.unique(levels)])


def compute_technical_summaries(
    values: Floats, step: Normalization, contrasts: Floats | None = None
) -> list[TechnicalSummary]:
    """Compute the summaries of `values`; none for a few genes, where they may be biological.

    Given the target's `contrasts`, the genes that are most associated with them are left out.
    """
    if values.shape[1] < MIN_GENES:
        return []
    subset, shifts = _subsample_genes(values), step.compute_log_size_factors(values)
    logs = step.transform(subset, shifts)
    if contrasts is not None:
        kept = _select_unassociated_genes(logs, contrasts)
        subset, logs = subset[:, kept], logs[:, kept]
    deviations = logs - compute_column_means(logs)
    if not len(step.reference):
        shifts = compute_column_means(deviations.T).clip(-30, 30)
    level = {"counts": "effective sequencing depth", "intensities": "overall intensity"}
    absent = find_undetected(subset, step).sum(axis=1) / (~np.isnan(subset)).sum(axis=1).clip(1)
    centered = logs - compute_column_means(logs.T)[:, None]
    return [
        TechnicalSummary("depth", level.get(step.scale, "overall level"), np.exp2(shifts)),
        TechnicalSummary("detection", "the share of undetected features", absent, True),
        TechnicalSummary("missing", "the share of missing values", np.isnan(subset).mean(1), True),
        TechnicalSummary("spread", "the spread of the values", _compute_rms(centered)),
        TechnicalSummary("noise", "the amount of noise", _compute_rms(deviations)),
    ]


def _select_unassociated_genes(logs: Floats, contrasts: Floats) -> Ints:
    """Select all but the TRIMMED_FRACTION of genes that correlate most with `contrasts`."""
    filled = np.nan_to_num(np.where(np.isnan(logs), np.fmin.reduce(logs, axis=None), logs))
    filled -= filled.mean(axis=0)
    covariances = (contrasts / contrasts.std(axis=0).clip(1e-12)).T @ filled
    strengths = np.abs(covariances).max(axis=0) / filled.std(axis=0).clip(1e-12)
    return np.argsort(strengths, kind="stable")[: int((1 - TRIMMED_FRACTION) * len(strengths))]


def detect_value_types(values: Floats, scale: str) -> list[str] | None:
    """Detect each sample's type of values. Return None unless the types clearly differ.

    Counts and TPM differ by a factor for each gene, which no test can tell from biology.
    """
    if values.shape[1] < MIN_GENES:
        return None
    if (logged := find_logged_samples(values)).any():
        return np.where(logged, "log values", "values that are not logs").tolist()
    integer_fractions = compute_integer_fractions(values)
    if (
        (integer_fractions == 1).any()
        and (integer_fractions < 0.5).any()
        and ((integer_fractions == 1) | (integer_fractions < 0.5)).all()
    ):
        return np.where(integer_fractions == 1, "whole numbers", "fractions").tolist()
    if scale not in LINEAR_SCALES:
        return None
    offsets = np.abs(np.array([np.nansum(row, dtype=float) for row in values]) / MILLION - 1)
    per_million = offsets < 0.001
    # Among many libraries, some come that close to a million by chance, and more come nearly so.
    by_design = max(2, 0.75 * (offsets < 0.01).sum()) < per_million.sum() < len(offsets)
    if by_design and np.median(offsets[~per_million]) > 0.1:
        return np.where(per_million, "values per million", "values with other totals").tolist()
    return None


def compute_integer_fractions(values: Floats) -> Floats:
    """Compute the fraction of integers among each sample's non-zero, non-missing `values`."""
    subset = _subsample_genes(values)
    is_nonzero = np.abs(subset) > 0
    return 1 - (is_nonzero & (subset != np.rint(subset))).sum(axis=1) / is_nonzero.sum(axis=1).clip(
        1
    )


def _subsample_genes(values: Floats) -> Floats:
    return values[:, make_strided_slice(values.shape[1], MAX_GENE_COUNT)].copy()


def _compute_rms(values: Floats) -> Floats:
    return np.sqrt(compute_column_means(values.T**2))
