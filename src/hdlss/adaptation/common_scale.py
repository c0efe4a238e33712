"""Conversion of values from any platform to one scale. Each sample is converted alone."""

from typing import Literal

import numpy as np

from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.scales import LINEAR_SCALES

_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
MIN_RANKED_GENES = 100  # a model of fewer genes is a panel, and keeps their levels
CT_MEDIAN_RANGE = (15, 42)  # where the median of Ct values lies
MAX_CT_CORRELATION = -0.3  # Ct values correlate less than this with the genes' usual levels


def to_common_scale(values: Floats, scale: str) -> Floats:
    """Convert `values` on `scale` to ranks within each sample or, of few genes, logarithms."""
    return (
        compute_ranks(values, scale)
        if values.shape[1] >= MIN_RANKED_GENES
        else compute_log_levels(values, scale)
    )


def compute_ranks(values: Floats, scale: str = "log", columns: Ints | None = None) -> Floats:
    """Rank each row of `values` between 0 and 1. Ties share their mean rank.

    Ranks are the same for counts, intensities and their logarithms, at any depth or brightness.
    Only PCR cycles (``scale="ct"``) are reversed. NaN is preserved. Ranks are returned for
    the given `columns`, or all.

    Examples
    --------
    >>> compute_ranks(np.array([[0, 950, 0, np.nan, 12]]))
    array([[0.25 , 0.875, 0.25 ,   nan, 0.625]], dtype=float32)
    """
    selected = np.arange(values.shape[1]) if columns is None else columns
    result = np.full((len(values), len(selected)), np.nan, np.float32)
    for sample, ranked in zip(values, result, strict=True):
        all_values, selected_values = sample[~np.isnan(sample)], sample[selected]
        measured = np.flatnonzero(~np.isnan(selected_values))  # sorting is far slower with NaN
        if len(order := measured[selected_values[measured].argsort()]):
            ordered = selected_values[order]
            edges = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True])
            below, up_to = edges[:-1], edges[1:]
            if len(order) < len(all_values):
                all_values.sort()
                below, up_to = (all_values.searchsorted(ordered[below], side) for side in _SIDES)
            ranked[order] = np.repeat((below + up_to) / (2 * len(all_values)), np.diff(edges))
    return 1 - result if scale == "ct" else result


def compute_log_levels(values: Floats, scale: str) -> Floats:
    """Convert `values` on `scale` to log2 abundances, for genes that are too few to rank.

    A linear value is floored at 1/128 of its sample's median, below which it is noise.
    """
    if scale not in LINEAR_SCALES:
        return -values if scale == "ct" else values
    floors = [np.median(row[row > 0]) / 128 if (row > 0).any() else np.nan for row in values]
    return np.log2(np.maximum(values, np.array(floors)[:, None]))


def normalize_to_reference(logs: Floats, reference: Ints, expected: Floats) -> Floats:
    """Shift each row of `logs` so that its `reference` columns average as `expected`.

    A row that has none of them becomes NaN. Without reference columns nothing is shifted.
    """
    if not len(reference):
        return logs
    excess = logs[:, reference] - expected
    with np.errstate(invalid="ignore"):
        return logs - (np.nansum(excess, axis=1) / np.isfinite(excess).sum(axis=1))[:, None]
