"""The principal components for the map of the samples."""

import numpy as np

from hdlss.utils.arrays import Floats

MAX_GENES, BLOCK_WIDTH = 2000, 4096


def compute_principal_components(values: Floats) -> tuple[Floats, Floats]:
    """Compute two components of the most variable genes, and their explained variance ratios.

    Missing `values` are imputed with their gene's mean.
    """
    blocks = (values[:, j : j + BLOCK_WIDTH] for j in range(0, values.shape[1], BLOCK_WIDTH))
    sums_of_squares = np.concatenate([(_center_columns(block) ** 2).sum(0) for block in blocks])
    top_genes = np.argsort(-sums_of_squares, kind="stable")[:MAX_GENES]
    centered = _center_columns(values[:, top_genes].astype(float))
    variances, vectors = np.linalg.eigh(centered @ centered.T)
    leading, vectors = np.maximum(variances[:-3:-1], 0), vectors[:, :-3:-1]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), [0, 1]])  # the same on every machine
    return vectors * signs * np.sqrt(leading), leading / (variances.sum() or 1)


def _center_columns(block: Floats) -> Floats:
    """Subtract each column's mean from `block`, and set missing values to 0."""
    is_missing = np.isnan(block)
    if not is_missing.any():
        return block - block.mean(axis=0)
    means = np.nansum(block, axis=0) / np.maximum((~is_missing).sum(axis=0), 1)
    return np.where(is_missing, 0, block - means)
