"""Genes that are duplicates of each other, up to a sign and a shift.

The lasso fixes only the sum of their coefficients. Equal coefficients are what any l2 > 0 gives,
and they do not depend on the order of the genes.
"""

import numpy as np

from hdlss.solvers.space import Space
from hdlss.utils.arrays import Floats


def equalise_duplicate_coefficients(space: Space, coef: Floats) -> None:
    """Average each row of `coef` over every set of duplicate genes of `space`, in place."""
    X, mean = space.X, space.mean
    probe = np.cos(np.arange(len(X)) ** 2.0)
    probe -= probe.mean()
    keys = probe @ X
    order = np.argsort(np.abs(keys))
    ranked = np.abs(keys)[order]

    used = np.flatnonzero(coef.any(axis=0))
    rounding = 1e-13 * np.abs(X[:, used]).max(axis=0)
    firsts = ranked.searchsorted(np.abs(keys[used]) - len(X) * rounding)
    lasts = ranked.searchsorted(np.abs(keys[used]) + len(X) * rounding, side="right")
    for i in np.flatnonzero(lasts - firsts > 1):
        candidates = order[firsts[i] : lasts[i]]
        gene, candidate_values = X[:, used[i]] - mean[used[i]], X[:, candidates] - mean[candidates]
        signs = np.sign(gene @ candidate_values)
        is_duplicate = np.abs(candidate_values * signs - gene[:, None]).max(axis=0) <= rounding[i]
        duplicates, signs = candidates[is_duplicate], signs[is_duplicate]
        coef[:, duplicates] = np.outer(coef[:, duplicates] @ signs / len(duplicates), signs)
