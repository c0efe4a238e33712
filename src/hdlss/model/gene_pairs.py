"""Pairs of correlated genes, whose differences show whether the gene ids are aligned.

Biological variation moves both genes of a pair, so their difference is nearly the same in all
samples, unless the values belong to other genes or are noise. That holds even where ids that are
off by one hardly move a sample, as on a copy-number array.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from hdlss.adaptation.moments import PooledMoments
from hdlss.storage.archive import Stored, require
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import compute_column_means, make_strided_slice, replace_nan_with_zero

MAX_GENES, MAX_SAMPLES = 3_000, 100
BLOCK_SIZE = 250  # genes whose correlations are computed at once
SLOPE_LIMIT_RANGE = 0.2, 0.4  # for the slope, which is about 1 in a valid sample and 0 in noise
MAX_REJECTED_SHARE = 0.02  # the share of the held-out samples that may fall short of the limit


@dataclass(frozen=True)
class GenePairs(Stored, kind="gene_pairs"):
    first: Annotated[Ints, "pairs"]
    second: Annotated[Ints, "pairs"]
    units: Annotated[Floats, "pairs"]  # about the standard deviation of the difference
    differences: Annotated[Floats, "pairs"]  # those of the training samples
    limit: float  # the minimum slope of a sample's differences on `differences`

    def check(self) -> None:
        require((self.first >= 0).all() and (self.second >= 0).all(), "a gene index is negative")
        require(np.isfinite([self.units, self.differences]).all(), "a difference is not finite")
        require((self.units > 0).all(), "a unit is not positive")
        require(0 < self.limit < 1, "the limit of the slope is out of range")

    @classmethod
    def fit(cls, values: Floats, folds: Ints, moments: list[PooledMoments]) -> Self | None:
        """Fit to `values`. `moments` are those without each of `folds`, then those of all rows.

        Returns None unless held-out samples reproduce the differences. Centred genes have none.
        """
        first, second, units = _select_pairs(values)
        centres = (part.means.mean(axis=0) for part in moments)
        *fold_pairs, pairs = (
            cls(first, second, units, m[first] - m[second], SLOPE_LIMIT_RANGE[1]) for m in centres
        )
        slopes = np.concatenate(
            [p.compute_slopes(values)[folds == k] for k, p in enumerate(fold_pairs)]
        )
        slopes = slopes[~np.isnan(slopes)]
        if 2 * len(slopes) < len(values):
            return None
        low, typical = np.quantile(slopes, [MAX_REJECTED_SHARE, 0.5])
        if low < SLOPE_LIMIT_RANGE[0] or abs(typical - 1) > 0.5:
            return None
        return replace(pairs, limit=min(float(low), SLOPE_LIMIT_RANGE[1]))

    def remap_columns(self, columns: Ints) -> Self:
        """Return a copy for a wider matrix, in which the training genes are `columns`."""
        return replace(self, first=columns[self.first], second=columns[self.second])

    def compute_slopes(self, values: Floats) -> Floats:
        """Regress each row's differences on the training ones; NaN if it lacks most pairs."""
        observed, expected = (
            values[:, self.first] - values[:, self.second],
            self.differences.astype(float),
        )
        measured, weights = ~np.isnan(observed), expected / self.units**2
        slopes = (
            np.where(measured, observed, 0) @ weights / (measured @ (weights * expected) + 1e-12)
        )
        return np.where(measured.mean(axis=1) >= 0.5, slopes, np.nan)

    def compute_distances(self, values: Floats) -> Floats:
        """Scale the slopes of `values` to 0 for the expected or unknown, and 1 at the limit."""
        return np.nan_to_num((1 - self.compute_slopes(values)) / (1 - self.limit))


def _select_pairs(values: Floats) -> tuple[Ints, Ints, Floats]:
    """Select genes of `values`, each one's most correlated gene, and their difference's SD."""
    genes = np.arange(0, values.shape[1], -(-values.shape[1] // MAX_GENES))
    x = values[make_strided_slice(len(values), MAX_SAMPLES), genes].astype(np.float32, copy=False)
    x = replace_nan_with_zero(x - compute_column_means(x))
    scaled, partners = x / (np.linalg.norm(x, axis=0) + 1e-12), np.empty(len(genes), int)
    for block in np.array_split(np.arange(len(genes)), -(-len(genes) // BLOCK_SIZE)):
        correlations = scaled[:, block].T @ scaled
        correlations[np.arange(len(block)), block] = -np.inf
        partners[block] = correlations.argmax(axis=1)
    variances = (x - x[:, partners]).var(axis=0)
    units = np.sqrt(variances + variances.mean() / 10 + 1e-12)  # no pair may outweigh all others
    return genes, genes[partners], units
