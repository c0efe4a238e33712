"""Selection among classifiers by their out-of-fold scores, for the analysis and the estimators."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hdlss.methods.contract import Training
from hdlss.methods.shared.balance import calibrate_offsets
from hdlss.solvers.calibration import fit_temperature
from hdlss.utils.arrays import Floats, Ints

LOSS_DIGITS = 3  # finer differences are noise, and would let rounding errors decide


@dataclass(frozen=True)
class Candidates:
    """The out-of-fold scores of several classifiers."""

    scores: Floats  # candidates x rows x classes
    y: Ints
    weights: Floats

    def compute_errors(self) -> Floats:
        """Compute the 0-1 loss of each prediction. A tie counts as a random guess."""
        tolerance = 1e-9 * np.abs(self.scores).max(axis=(1, 2), keepdims=True, initial=0.0)
        is_maximal = self.scores >= self.scores.max(axis=2, keepdims=True) - tolerance
        return 1 - self._select_true_class(is_maximal) / is_maximal.sum(axis=2)

    def compute_log_losses(self) -> Floats:
        """Compute the log loss of each prediction, taking the scores as logits."""
        shifted = self.scores - self.scores.max(axis=2, keepdims=True)
        return np.log(np.exp(shifted).sum(axis=2)) - self._select_true_class(shifted)

    def average_by_class(self, losses: Floats) -> Floats:
        """Average `losses` by candidate and class. A class without rows gives 1."""
        members = np.eye(self.scores.shape[2])[self.y] * self.weights[:, None]
        sizes = members.sum(axis=0)
        totals = losses @ members
        return np.divide(totals, sizes, out=np.ones_like(totals), where=sizes > 0)

    def fit_offsets(self) -> Floats:
        """Fit the offsets (candidates x classes) that balance the error rates of the classes.

        A balanced method sets its thresholds by leave-one-out. If the rest of a sample's group
        stays in the training set, that favours the larger class, so grouped data need these.
        """
        if len(np.unique(self.y)) < self.scores.shape[2]:
            return np.zeros_like(self.scores.sum(axis=1))
        training = Training.from_arrays(self.scores[0], self.y, self.weights)
        return np.array([calibrate_offsets(scores, training)[1] for scores in self.scores])

    def add_offsets(self, offsets: Floats) -> Self:
        """Return the candidates with `offsets` (candidates x classes) added to their scores."""
        return replace(self, scores=self.scores + offsets[:, None])

    def _select_true_class(self, values: np.ndarray) -> Floats:
        return values[:, np.arange(len(self.y)), self.y]


def find_minima(losses: Floats) -> Ints:
    """Find the indices at which `losses` is minimal, up to rounding."""
    return np.flatnonzero(losses <= losses.min() + 1e-9)


def select_candidate(candidates: Sequence[Floats] | Floats, y: Ints, balanced: bool) -> int:
    """Return the index of the scores in `candidates` with the lowest error rate on `y`.

    Ties, which are common with few samples, go to the lowest calibrated log loss and then to the
    first candidate.
    """
    weights = compute_class_weights(y, balanced)
    errors = Candidates(np.asarray(candidates), y, weights).compute_errors()
    tied = find_minima(errors @ weights / len(y))
    if len(tied) == 1:
        return int(tied[0])
    logits = np.array([fit_temperature(candidates[i], y, weights) * candidates[i] for i in tied])
    losses = Candidates(logits, y, weights).compute_log_losses() @ weights / len(y)
    return int(tied[np.argmin(losses.round(LOSS_DIGITS))])


def compute_class_weights(y: Ints, balanced: bool) -> Floats:
    """Compute sample weights with mean 1. If `balanced`, all classes have the same total."""
    weights = 1 / np.bincount(y)[y] if balanced else np.ones(len(y))
    return weights / weights.mean()
