"""Removal of uninformative genes, imputation, centring and scaling."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from hdlss.errors import InputError
from hdlss.steps.contract import InPlaceStep, Samples
from hdlss.storage.archive import require
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.blocks import (
    count_by_column,
    iter_column_blocks,
    iter_row_blocks,
    replace_nan_with_zero,
    select_columns_inplace,
)

MIN_DETECTED_SAMPLES = 2  # scaling a gene detected in one sample would amplify noise


@dataclass(frozen=True)
class Standardize(InPlaceStep, kind="standardize"):
    """(x - center) / spread of the `kept` columns. A missing value takes the training mean."""

    kept: Annotated[Ints, "kept"]
    center: Annotated[Floats, "kept"]
    spread: Annotated[Floats, "kept"]

    def check(self) -> None:
        require((np.diff(self.kept, prepend=-1) > 0).all(), "the kept genes are not sorted")
        require((self.spread > 0).all(), "a standard deviation is not positive")

    def apply_inplace(self, samples: Samples) -> Samples:
        values = select_columns_inplace(samples.values, self.kept)
        center, inverse_spread = (
            self.center.astype(values.dtype),
            (1 / self.spread).astype(values.dtype),
        )
        for rows in iter_row_blocks(values):
            block = values[rows]
            block -= center
            block *= inverse_spread
            replace_nan_with_zero(block)
        return replace(samples, values=values, genes=samples.genes[self.kept])


def fit(training: Samples, *, unit_sd: bool = True) -> Standardize:
    """Estimate each non-constant gene's mean and, with `unit_sd`, its standard deviation.

    In normalised data, genes that are mostly missing or rarely detected are dropped too, as are any
    outside ``training.listed``.
    """
    blocks = (training.values[:, genes] for genes in iter_column_blocks(training.values))
    parts = zip(
        *(_compute_column_statistics(block.copy(), training.scale) for block in blocks), strict=True
    )
    kept, center, spread = map(np.concatenate, parts)
    if training.listed is not None:
        kept &= np.isin(training.genes, training.listed)
    if not kept.any():
        raise InputError("no gene varies among the training samples, so nothing can be learnt")
    spread = spread[kept] if unit_sd else np.ones(kept.sum())
    return Standardize(np.flatnonzero(kept), center[kept], spread)


def _compute_column_statistics(block: Floats, scale: str | None) -> tuple[Mask, Floats, Floats]:
    """Return each gene's keep flag, mean and SD, ignoring NaN. Overwrites `block`."""
    detected_counts = count_by_column(block > np.fmin.reduce(block))
    measured_counts, total = np.full(block.shape[1], len(block)), block.sum(axis=0)
    if has_missing := np.isnan(total).any():
        measured_counts -= count_by_column(np.isnan(block))
        total = np.nansum(block, axis=0)
    center = total / np.maximum(measured_counts, 1)
    block -= center.astype(block.dtype)
    if has_missing:
        replace_nan_with_zero(block)
    spread = np.sqrt(np.einsum("ij,ij->j", block, block) / np.maximum(measured_counts - 1, 1))
    kept = (
        (detected_counts >= MIN_DETECTED_SAMPLES) & (2 * measured_counts >= len(block))
        if scale
        else detected_counts > 0
    )
    return kept, center, spread
