"""Permutation tests of the association between the target and a per-sample variable."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from hdlss.analysis.linear_models import (
    center_within,
    compute_orthonormal_basis,
    compute_partial_residuals,
)
from hdlss.analysis.permutation import permute_target
from hdlss.analysis.targets.contract import Target
from hdlss.solvers.permutations import encode_items
from hdlss.utils.arrays import Floats, Ints

PERMUTATION_COUNT = 999


@dataclass(frozen=True)
class PermutationScheme:
    """A target, and the constraints on its permutations."""

    target: Target
    units: Ints  # shared by dependent samples
    strata: Ints  # such as batches; targets are exchanged only within one
    rng: Generator

    @cached_property
    def permuted_codes(self) -> Ints:
        codes = self.target.codes
        return permute_target(codes, self.units, self.strata, PERMUTATION_COUNT, self.rng)

    def compute_association_p(self, predictors: Floats) -> float:
        """Test whether the target is associated with any column of `predictors`."""
        basis = compute_orthonormal_basis(center_within(predictors, self.strata))
        first_rows = np.unique(self.target.codes, return_index=True)[1]
        contrasts = (column[self.permuted_codes] for column in self.target.contrasts[first_rows].T)
        return _compute_p(
            [((rows @ basis) ** 2).sum(axis=1) / rows.sum(axis=1).clip(1e-12) for rows in contrasts]
        )

    def compute_conditional_p(self, scores: Floats, predictors: Floats) -> float:
        """Test whether `scores` are associated with `predictors`, given target and stratum."""
        blocks = encode_items(zip(self.target.levels, self.strata, strict=True))
        rows = np.unique(encode_items(zip(self.units, blocks, strict=True)), return_index=True)[1]
        rows = rows[np.argsort(blocks[rows], kind="stable")]
        given = blocks[rows], self.target.contrasts[rows]
        basis = compute_orthonormal_basis(compute_partial_residuals(predictors[rows], *given))
        permuted = np.argsort(blocks[rows] + self.rng.random((PERMUTATION_COUNT, len(rows))) / 2)
        orders = np.vstack([np.arange(len(rows)), permuted])
        columns = compute_partial_residuals(scores[rows], *given).T
        return _compute_p([((column[orders] @ basis) ** 2).sum(axis=1) for column in columns])


def _compute_p(terms: list[Floats]) -> float:
    """Compute the p-value of the sum of `terms`, whose first elements are the observed ones."""
    statistics = np.sum(terms, axis=0)
    return float(np.mean(statistics >= statistics[0] * (1 - 1e-9)))
