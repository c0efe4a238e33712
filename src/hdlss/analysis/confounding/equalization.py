"""Removal of technical differences between samples, so that any remaining signal is biological.

Regression on a summary would not do: where depth all but separates the classes, it would remove
the biology too. But an artefact acts on a gene according to its abundance, whereas biology picks
out particular genes.
"""

import numpy as np
from numpy.random import Generator

from hdlss.analysis.linear_models import (
    NORMAL_IQR,
    compute_fractional_ranks,
    compute_orthonormal_basis,
)
from hdlss.utils.arrays import Floats, Ints

MAX_READ_COUNT = 1e15  # the largest count that a binomial draw accepts
KNOTS, GENES_PER_KNOT = 10, 100


def downsample_counts(counts: Floats, depths: Floats, levels: Ints, rng: Generator) -> Floats:
    """Downsample `counts` binomially to the distribution of `depths` in the shallowest of
    `levels`.

    Libraries are matched by rank within their level, so a failed one affects only its matches.
    """
    members = [levels == k for k in np.unique(levels)]
    downsampled = counts.copy()
    for rows in members:
        quantiles = compute_fractional_ranks(depths[rows])
        targets = np.min(
            [np.quantile(depths[r], quantiles, method="hazen") for r in members], axis=0
        )
        for row, rate in zip(np.flatnonzero(rows), targets / depths[rows], strict=True):
            if rate < 1:
                genes = np.flatnonzero(counts[row] > 0)
                fraction, integer_part = np.modf(counts[row, genes].clip(max=MAX_READ_COUNT))
                kept = rng.binomial(integer_part.astype(int), rate)
                downsampled[row, genes] = kept + fraction * (rng.random(len(genes)) < rate)
    return downsampled


def remove_trends(standardized: Floats, means: Floats, spreads: Floats) -> None:
    """Project the smooth functions of gene abundance out of each sample, in place.

    That covers brightness, background, saturation and the bias of a logarithm of few reads. The
    function may be in the values' own units or in standard deviations.
    """
    curves = np.ones((len(means), 1))
    lower, upper = np.quantile(means, [0.25, 0.75])
    # Where genes hardly differ in abundance, their means show only which of them carry a signal.
    if (upper - lower) / NORMAL_IQR > np.median(spreads):
        count = np.clip(len(means) // GENES_PER_KNOT, 2, KNOTS)
        knots = np.unique(np.quantile(means, np.linspace(0, 1, count)))
        curves = np.column_stack([np.interp(means, knots, peak) for peak in np.eye(len(knots))])
    basis = compute_orthonormal_basis(np.hstack([curves, curves / spreads[:, None]])).astype(
        standardized.dtype
    )
    for sample, trend in zip(standardized, standardized @ basis, strict=True):
        sample -= basis @ trend


def normalize_sample_norms(centred: Floats) -> None:
    """Scale the `centred` samples to equal norms in place, so that noisy ones do not dominate.

    The samples are first centred on the mean that weighs each by its precision. The plain mean
    carries the noisy samples' noise, which all the quiet samples would then have in common. At the
    end, the genes are rescaled to unit variance.
    """
    squares = np.vecdot(centred, centred).clip(1e-12)
    squares = squares.clip(np.median(squares) / 100)
    centred -= (1 / squares) @ centred / (1 / squares).sum()
    centred /= np.sqrt(squares)[:, None]
    centred /= np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred)).clip(1e-12)
