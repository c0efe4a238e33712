"""Detection of whether values are counts, raw intensities, or already fit for a linear model."""

from typing import Literal

import numpy as np

from hdlss.utils.arrays import Floats, Mask
from hdlss.utils.blocks import make_strided_slice

Scale = Literal["counts", "intensities", "log"]

MAX_LOG_VALUE = 40.0  # 2**40 is beyond the range of sequencers, scanners and spectrometers
_MAX_PROBED_SAMPLES, _MAX_PROBED_FEATURES = 100, 2_000
_MIN_RAW_TO_LOG_RATIO = 10
_MAX_MEDIAN_COUNT = 30_000  # half of all genes would take a billion reads to exceed it
_MAX_NEGATIVE_FRACTION = 0.001  # of counts
_MIN_TRANSCRIPTOME_SIZE = 1_000
_MAX_PCR_PANEL_SIZE = 384  # one plate; a longer table in the range of Ct is likelier a proteome


def detect_scale(values: Floats) -> Scale:
    """Name the scale of a matrix with a row per sample.

    ``"counts"``
        Integers, salmon's estimates, a transcriptome's TPM or RPKM, and sparse relative abundances.
    ``"intensities"``
        Other amounts: arrays, with or without negative values, spectra and concentrations.
    ``"log"``
        All that is best left alone: logarithms, z-scores, methylation betas, genotypes.

    Amounts are recognised in any unit by a spread that grows with their level, which takes four
    samples. Otherwise each sample is judged by its magnitude, and the majority decides.

    Examples
    --------
    >>> detect_scale(np.array([[0, 12, 3, 950], [1, 0, 7, 1200]]))
    'counts'
    >>> detect_scale(np.array([[0.0, 3.7, 2.0, 9.9]]))
    'log'
    """
    values = np.atleast_2d(values)
    if len(values) > _MAX_PROBED_SAMPLES:
        by_maximum = np.argsort(np.fmax.reduce(values, axis=1))
        values = values[by_maximum[np.linspace(0, len(values) - 1, _MAX_PROBED_SAMPLES, dtype=int)]]
    rows = [row for row in (row[np.isfinite(row)] for row in values) if row.any()]
    votes = [_detect_sample_scale(row) for row in rows]
    if not votes or (2 * votes.count("log") > len(votes) and not _has_relative_noise(values)):
        return "log"
    negative_count = sum(np.count_nonzero(row < 0) for row in rows)
    if negative_count > max(1, _MAX_NEGATIVE_FRACTION * sum(map(len, rows))):
        return "intensities"
    is_counts = 2 * votes.count("counts") >= len(votes) or _is_transcriptome(values)
    return "counts" if is_counts else "intensities"


def is_ct_like(values: Floats) -> bool:
    """Check whether `values` may be the Ct values of a qPCR. Some logarithms look the same."""
    if values.shape[1] > _MAX_PROBED_FEATURES:
        return False
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    is_in_range = low >= 4 and high <= 50 and 17 <= np.nanmedian(values) <= 40
    return bool(is_in_range and (values % 1 > 0).any())


def is_direction_ambiguous(values: Floats) -> bool:
    """Check whether `values` are about as likely Ct values as logarithms, or likelier.

    Faint features are the ones with missing values: high ones in a qPCR, low ones in a proteome.
    """
    if not is_ct_like(values) or detect_scale(values) != "log":
        return False
    is_missing = np.isnan(values)
    levels = np.nanmean(values[:, ~is_missing.all(axis=0)], axis=0)
    counts = is_missing.sum(axis=0)[~is_missing.all(axis=0)]
    shift = counts @ (levels - levels.mean()) / max(levels.std() * np.linalg.norm(counts), 1e-9)
    return bool(shift > 3 or (shift > -2 and values.shape[1] <= _MAX_PCR_PANEL_SIZE))


def find_logged_samples(values: Floats) -> Mask:
    """Mark the samples in the range of logarithms, if all others go ten times as high."""
    highest = np.fmax.reduce(values, axis=1)
    low, high = (highest > 0) & (highest <= MAX_LOG_VALUE), highest > MAX_LOG_VALUE
    return low & (
        low.any()
        and high.any()
        and highest[high].min() > _MIN_RAW_TO_LOG_RATIO * highest[low].max()
    )


def _detect_sample_scale(x: Floats) -> Scale:
    """Name the scale of one sample's values `x` by their magnitude and their kind of number."""
    has_rare_negatives = 0 < np.count_nonzero(x < 0) <= max(1, _MAX_NEGATIVE_FRACTION * len(x))
    if has_rare_negatives and x.max() > MAX_LOG_VALUE and not (x % 1).any():
        x = np.maximum(x, 0)
    low, high = x.min(), x.max()
    integer_fraction = np.mean(x[x != 0] % 1 == 0)
    if low >= 0 and integer_fraction == 1:
        if 2 * np.count_nonzero(x > _MAX_MEDIAN_COUNT) > np.count_nonzero(x):
            return "intensities"
        return "counts" if high > 2 else "log"  # 0, 1 and 2 are calls or genotypes
    if low == 0 and np.mean(x == 0) >= 0.2 and _is_compositional(x):
        return "counts"
    if high <= MAX_LOG_VALUE:
        return "log"
    if low < 0:
        # Subtracting a background leaves a short tail below 0. Centred data have two long tails.
        lower, upper = np.quantile(x, [0.02, 0.98])
        return "intensities" if upper > max(MAX_LOG_VALUE, -2 * lower) else "log"
    if high <= 100 and np.median(x) > high / 4:
        return "log"  # percentages, or PCR cycles
    is_per_million = low == 0 and abs(x.sum() / 1e6 - 1) < 1e-3
    is_estimate = integer_fraction >= 0.5 and np.median(x) < _MAX_MEDIAN_COUNT
    return "counts" if is_estimate or is_per_million else "intensities"


def _has_relative_noise(values: Floats) -> bool:
    """Check whether the features vary in proportion to their levels. No unit changes the answer.

    The most abundant features decide: as logarithms or betas they vary no more than the others.
    """
    x = values[:, make_strided_slice(values.shape[1], _MAX_PROBED_FEATURES)].astype(float)
    lower, upper = np.nanquantile(x, [0.02, 0.98])
    x = x[:, (x > 0).sum(axis=0) >= max(4, len(x) / 3)]
    if x.shape[1] < 5 or not (x % 1 > 0).any() or upper < -6 * lower:  # integers, or centred
        return False
    x = np.where(x == 0, np.nan, x)
    levels = np.nanmedian(np.abs(x), axis=0)
    x, levels = x[:, levels.argsort()], np.sort(levels)
    spreads = np.nanquantile(np.abs(x - levels), 0.7, axis=0)
    count = len(levels)
    top, middle = (
        slice(-max(3, count // 10), None),
        slice(count // 4, count // 4 + max(2, count // 3)),
    )
    level_ratio = np.median(levels[top]) / np.median(levels[middle])
    if level_ratio > 2.5:
        return bool(np.median(spreads[top]) > level_ratio**0.7 * np.median(spreads[middle]))
    # Features of one level: amounts are skewed to the right, and their logarithms are not.
    ratios = x / levels
    if (ratios < 0).any() or np.isfinite(ratios).sum() < 60:
        return False
    low, high = np.log(np.nanquantile(ratios, [0.1, 0.9]))
    return bool(
        high > 0.35 and 0.75 < -low / high < 1.2 and np.median(spreads[top] / levels[top]) > 0.2
    )


def _is_transcriptome(values: Floats) -> bool:
    """Check for many fractional features, some mostly 0, that fade out with no detection limit."""
    silent_fraction = np.mean(2 * np.count_nonzero(values == 0, axis=0) > len(values))
    positive = values[:10][values[:10] > 0]
    if (
        values.shape[1] < _MIN_TRANSCRIPTOME_SIZE
        or silent_fraction < 0.01
        or not (positive % 1).any()
    ):
        return False
    return bool(10 * np.quantile(positive, 0.01) < np.median(positive) < _MAX_MEDIAN_COUNT / 10)


def _is_compositional(x: Floats) -> bool:
    """Check whether `x` sums to nearly 1 or 100 and a few values dominate, as taxa do."""
    total, positive = x.sum(), x[x > 0]
    is_closed = 0.5 <= total <= 1.001 or 50 <= total <= 100.1
    return bool(is_closed and len(positive) >= 5 and positive.mean() > 2 * np.median(positive))
