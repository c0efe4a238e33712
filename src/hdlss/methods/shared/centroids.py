"""Class means and spreads by gene, and the nearest-centroid rule that they give."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hdlss.errors import InputError
from hdlss.methods.contract import Linear, Training
from hdlss.methods.shared.balance import (
    compute_class_means,
    compute_left_out_weights,
    compute_midpoint_offsets,
)
from hdlss.solvers.products import combine_rows
from hdlss.solvers.spectrum import centre_columns
from hdlss.utils.arrays import Floats, Mask
from hdlss.utils.blocks import iter_slices

_BLOCK_BYTES = 400_000  # a block of genes that stays in the cache


class ClassMoments:
    """Each class's means and sums of squares, a column per gene."""

    @staticmethod
    def from_training(training: Training) -> ClassMoments:
        """Return the moments of `training`, cached for all methods."""
        return training.compute_cached(ClassMoments)

    def __init__(self, training: Training) -> None:
        self._training = replace(training)  # see `Training.derived`
        self.sizes = training.class_sizes
        self.priors = self.sizes / self.sizes.sum()
        self.means = np.empty((training.n_classes, training.X.shape[1]))
        self.squares = np.empty_like(self.means)
        for k in range(training.n_classes):
            rows = np.flatnonzero(training.y == k)
            weights = training.weights[rows]
            width = max(256, _BLOCK_BYTES // (len(rows) * training.X.dtype.itemsize))
            for genes in iter_slices(training.X.shape[1], width):
                block = training.X[rows, genes]
                self.means[k, genes], centred = centre_columns(block, weights, out=block)
                self.squares[k, genes] = combine_rows(weights, np.square(centred, out=centred))
        self.overall, self.shifts = centre_columns(self.means, self.sizes)

    @cached_property
    def degrees_of_freedom(self) -> float:
        """The pooled variances' degrees of freedom, n - K."""
        degrees = float(self.sizes.sum() - len(self.sizes))
        if degrees <= 0 and self.squares.any():
            raise InputError(
                f"the sample weights sum to {self.sizes.sum():g}, too little for a variance within "
                f"{len(self.sizes)} classes; a weight counts rows, so scale them to average 1"
            )
        return degrees if degrees > 0 else 1.0

    @cached_property
    def sd(self) -> Floats:
        """Pooled within-class standard deviations."""
        return np.sqrt(self.squares.sum(axis=0) / self.degrees_of_freedom)

    @cached_property
    def scale(self) -> Floats:
        """`sd`, or a tenth of the overall one for a gene that varies between classes only."""
        return np.where(self.sd > 0, self.sd, np.sqrt(self.priors @ self.shifts**2) / 10)

    @cached_property
    def varying(self) -> Mask:
        return self.scale > 0

    def invert_scale(self, scale: Floats) -> Floats:
        """Return 1 / `scale`, with 0 for a constant gene."""
        return np.divide(1, scale, out=np.zeros_like(scale), where=self.varying)

    def compute_variance_inflation(self, elasticity: Floats | float = 1.0) -> Floats | float:
        """Compute the inflation of the means' variance by division by an estimated scale.

        To first order, for a scale with this `elasticity` in `sd`.
        """
        return 1 + 2 * elasticity / max(self.degrees_of_freedom, 1)

    @cached_property
    def mean_variances(self) -> Floats:
        """The sampling variance of each class mean; 0 where a class has one distinct sample."""
        left_out = compute_left_out_weights(self._training)
        fraction = compute_class_means(left_out[:, None], self._training)[:, 0] / self.sizes
        per_square = np.divide(
            fraction, 1 - fraction, out=np.zeros_like(fraction), where=fraction < 1 - 1e-9
        )
        return self.squares * (per_square / self.sizes)[:, None]


def build_centroid_rule(
    moments: ClassMoments, shifts: Floats, precision: Floats, offsets: Floats
) -> Linear:
    """Score class k by -½ Σ_j precision_j (x_j - overall_j - shifts_kj)² + offsets_k."""
    coef = shifts * precision
    intercept = offsets - coef @ moments.overall - np.einsum("kj,kj->k", coef, shifts) / 2
    return Linear.from_class_rows(coef, intercept)


def build_balanced_centroid_rule(
    moments: ClassMoments, shifts: Floats, precision: Floats, slopes: Floats
) -> Linear:
    """Build a centroid rule with thresholds midway between the expected scores of new samples.

    A class's mean scores too well by the covariance of its noise with the weights. By Stein's
    lemma that is its variance times `slopes`, the rate at which each class's weight on each gene
    follows that class's shift.
    """
    coef = shifts * precision
    overlap = np.eye(len(shifts)) - moments.priors[:, None]  # of mean l with shift k
    expected = moments.shifts @ coef.T - overlap * (moments.mean_variances @ slopes.T)
    return Linear.from_class_rows(coef, compute_midpoint_offsets(expected) - coef @ moments.overall)
