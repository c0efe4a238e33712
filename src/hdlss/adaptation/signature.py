"""A linear rule on any subset of the genes, from a summary of the training samples.

It is linear discriminant analysis with a covariance that models the transfer: besides its variance
within the classes, each gene is shifted by an unknown amount, and laboratories differ along the
leading factors as patients do. Genes are weighted by how clearly they differ between the classes.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hdlss.adaptation.moments import PooledMoments, select_largest
from hdlss.utils.arrays import Floats, Ints

MAX_GENES, LEADING_GENES = 1_000, 100  # the last of the leading genes has half weight
RANK_SHIFT = 0.2  # the standard deviation of a gene's shift in rank between platforms
# The standard deviations of a shift of all genes, and of a stretch of their usual levels. Ranks may
# have any: two-colour ratios keep nothing of the genes' order. A panel has few genes to spare.
RANK_AFFINE_SD, LEVEL_AFFINE_SD = (3.0, 3.0), (1.0, 0.5)


def select_genes(moments: PooledMoments, ranked: bool) -> tuple[Ints, Floats]:
    """Select the signature's columns from `moments`, and compute each one's model variance."""
    shift = RANK_SHIFT**2 if ranked else np.median(moments.variances)
    variances = moments.variances + shift
    strength = moments.means.var(axis=0) / variances + 1e-12
    leading = min(LEADING_GENES, -(-len(strength) // 2))
    half_weight = np.partition(strength, -leading)[-leading]
    columns = select_largest(strength, MAX_GENES)
    return columns, (variances * (1 + half_weight / strength))[columns]


@dataclass(frozen=True)
class Signature:
    """Its covariance is ``diag(variances) + nuisance.T @ nuisance``."""

    centre: Floats  # midway between the classes
    differences: Floats  # of each class from the centre
    variances: Floats
    nuisance: Floats  # a row for each direction that says little about the class

    @classmethod
    def from_moments(cls, means: Floats, variances: Floats, factors: Floats, ranked: bool) -> Self:
        """Build a signature from class `means`, within-class `variances` and `factors`.

        `factors` are the principal components within the classes, the leading one first. The later
        ones are estimated less precisely, and get less weight.
        """
        centre = means.mean(axis=0, dtype=float)
        shift, stretch = RANK_AFFINE_SD if ranked else LEVEL_AFFINE_SD
        affine_directions = [np.full(len(centre), shift), stretch * (centre - centre.mean())]
        nuisance = np.vstack(
            [np.sqrt(2) * factors / np.arange(1, len(factors) + 1)[:, None], *affine_directions]
        )
        return cls(centre, means - centre, variances.astype(float), nuisance)

    @cached_property
    def weights(self) -> Floats:
        """A row per class. They take the mean of class k, less the centre, to e_k - 1 / K."""
        return self._solve_weights(self.differences)

    @property
    def compact_weights(self) -> Floats:
        """As `weights`, from only the leading genes and with no nuisance directions."""
        strength = self.differences.var(axis=0) / self.variances
        leading = select_largest(strength, LEADING_GENES * (len(self.differences) - 1))
        directions = np.zeros_like(self.differences)
        directions[:, leading] = (self.differences / self.variances)[:, leading]
        return self._normalize_directions(directions)

    def refine_weights(self, centred: Floats) -> Floats:
        """Compute the weights for a new cohort, whose values less their means are `centred`.

        A gene that the new platform measures badly does not follow the others. So each is regressed
        on the scores, which gives the differences between the classes as that platform sees them.
        A ridge shrinks these to the training differences: half way where the scores vary most, and
        further where they vary less, as they do towards a class that the cohort lacks.
        """
        scores = centred @ self.weights.T
        products = scores.T @ scores
        ridge = np.linalg.eigvalsh(products)[-1] + 1e-12
        moments = scores.T @ centred + ridge * self.differences
        return self._solve_weights(
            np.linalg.solve(products + ridge * np.eye(len(moments)), moments)
        )

    def remove_nuisance(self, rows: Floats) -> Floats:
        """Return the residuals of a ridge regression of `rows` on the nuisance directions."""
        scaled = self.nuisance / self.variances
        inner = np.eye(len(scaled)) + scaled @ self.nuisance.T
        return rows - (rows @ scaled.T) @ np.linalg.solve(inner, self.nuisance)

    def _solve_weights(self, differences: Floats) -> Floats:
        """Compute the discriminant weights for the class `differences`."""
        directions = self.remove_nuisance(differences) / self.variances  # Woodbury's identity
        return self._normalize_directions(directions)

    def _normalize_directions(self, directions: Floats) -> Floats:
        """Combine `directions` into weights that take class k's difference to e_k - 1 / K."""
        return np.linalg.pinv(directions @ self.differences.T, 1e-9) @ directions
