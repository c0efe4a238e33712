"""Normalisation by a few stable genes, for a model that does not need the whole matrix."""

from dataclasses import replace

import numpy as np

from hdlss.steps import normalize
from hdlss.steps.contract import Samples

REFERENCE_GENE_COUNT = 5


def fit(training: Samples) -> normalize.Normalization:
    """Fit `normalize` on the genes that follow the whole matrix's size factor most closely.

    User-specified reference genes are kept. Values that need no size factor get none.
    """
    full_normalization = normalize.fit(training)
    if training.reference is not None or len(full_normalization.reference) <= REFERENCE_GENE_COUNT:
        return full_normalization
    ratios = full_normalization.compute_logs(
        training.values.take(full_normalization.reference, axis=1)
    )
    ratios = ratios - full_normalization.compute_log_size_factors(training.values)[:, None]
    measured = np.isfinite(ratios)
    variances = np.ma.masked_array(ratios, ~measured).var(axis=0).filled(np.inf)
    listed = np.isin(
        full_normalization.reference, [] if training.listed is None else training.listed
    )
    stable = np.sort(
        np.lexsort((variances, (~measured).sum(axis=0), listed))[:REFERENCE_GENE_COUNT]
    )
    return replace(
        full_normalization,
        reference=full_normalization.reference[stable],
        levels=full_normalization.levels[stable],
    )
