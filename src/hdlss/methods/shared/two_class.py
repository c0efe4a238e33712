"""Two-class subproblems of a training set, and the balancing of their thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hdlss.methods.contract import Training, expand_decisions
from hdlss.methods.shared.balance import (
    calibrate_offsets,
    compute_balanced_weights,
    compute_left_out_weights,
    label_duplicate_rows,
)
from hdlss.solvers.basis import Basis
from hdlss.solvers.hessian import Curvature, IllConditioned
from hdlss.utils.arrays import Floats, Ints

Sides = tuple[Sequence[int], Sequence[int]]  # the negative classes and the positive ones


@dataclass(frozen=True)
class Dichotomy:
    """The samples of some classes against those of others."""

    rows: Ints
    signs: Floats
    weights: Floats
    # Only if balanced: a label that a row shares with its duplicates, and its weight divided by
    # the weight that is removed when it is left out.
    samples: Ints | None = None
    multiplicities: Floats | None = None

    def share_among_duplicates(self, values: Floats) -> Floats:
        """Redistribute `values` over each sample's duplicates, in proportion to weight."""
        assert self.samples is not None
        sums, weights = (np.bincount(self.samples, part) for part in (values, self.weights))
        return sums[self.samples] * self.weights / weights[self.samples]

    def compute_balancing_offset(
        self,
        basis: Basis,
        decisions: Floats,
        residuals: Floats,
        curvature: Floats,
        ridge: float,
        max_drop: float,
    ) -> float:
        """Compute the intercept offset that equalises the errors of new samples of both sides.

        `residuals` and `curvature` are minus the first and the second derivative of the weighted
        loss in the scores, and the penalty is (ridge/2) ‖β‖². One Newton step takes each sample
        out. It overshoots for a sample that has high leverage, so a score may fall no further than
        `max_drop` times the other side's mean score.
        """
        assert self.multiplicities is not None
        signs, weights, multiplicities = self.signs, self.weights, self.multiplicities
        try:
            factor = basis.factor_hessian(Curvature(curvature, 0.0), ridge / 2)
        except IllConditioned:
            factor = basis.to_feature_basis().factor_hessian(Curvature(curvature, 0.0), ridge / 2)
        total, relative = factor.compute_influences(multiplicities / multiplicities.sum())
        changes = -residuals * relative / np.maximum(multiplicities - curvature * total, 1e-9)
        side = (signs > 0).astype(int)
        means = np.bincount(side, weights * decisions) / np.bincount(side, weights)
        floor = signs * max_drop * means[1 - side]
        held_out = signs * np.maximum(signs * (decisions + changes), floor)
        sides = Training.from_arrays(held_out[:, None], side, weights)
        _, (negative, positive) = calibrate_offsets(expand_decisions(held_out[:, None]), sides)
        return float(positive - negative)


def list_one_vs_rest(n_classes: int) -> list[Sides]:
    """List each of `n_classes` classes against the rest; two classes give one problem."""
    classes = range(n_classes)
    positives = [1] if n_classes == 2 else classes
    return [([j for j in classes if j != k], [k]) for k in positives]


def build_dichotomies(
    training: Training, all_sides: Sequence[Sides], balance: bool
) -> list[Dichotomy]:
    """Build a dichotomy for each of `all_sides`; `balance` equalises the weights."""
    if balance:
        samples = training.compute_cached(label_duplicate_rows)
        multiplicities = training.weights / compute_left_out_weights(training)
    dichotomies = []
    for negative, positive in all_sides:
        rows = np.flatnonzero(np.isin(training.y, [*negative, *positive]))
        side = np.isin(training.y[rows], positive).astype(int)
        signs, weights = 2.0 * side - 1, training.weights[rows]
        if balance:
            balanced = compute_balanced_weights(training)[rows]
            weights = balanced * (weights.sum() / 2 / np.bincount(side, balanced))[side]
            dichotomies.append(Dichotomy(rows, signs, weights, samples[rows], multiplicities[rows]))
        else:
            dichotomies.append(Dichotomy(rows, signs, weights))
    return dichotomies
