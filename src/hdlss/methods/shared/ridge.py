"""What the methods that minimise risk + λ‖h‖² share: from a training set to models."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hdlss.errors import ConvergenceWarning
from hdlss.methods.contract import expand_decisions
from hdlss.methods.shared.balance import calibrate_offsets, compute_left_out_weights
from hdlss.methods.shared.functions import FunctionSpace, Rule
from hdlss.solvers.basis import Basis
from hdlss.solvers.calibration import fit_softmax_calibration, softmax
from hdlss.solvers.leave_one_out import approximate_leave_one_out
from hdlss.solvers.newton import Solution
from hdlss.solvers.risk import Risk
from hdlss.utils.arrays import Floats


class Calibration(NamedTuple):
    """Approximate leave-one-out scores, with the parameters that give log probabilities."""

    scores: Floats
    temperature: float
    offsets: Floats


class PathFits:
    """Solutions of one risk. With `balance`, their thresholds are set on leave-one-out scores."""

    def __init__(
        self,
        functions: FunctionSpace,
        basis: Basis,
        risk: Risk,
        solutions: list[Solution],
        balance: bool,
    ) -> None:
        self.functions, self.basis, self.risk = functions, basis, risk
        self.solutions, self.balance = solutions, balance
        self._calibrations: dict[int, Calibration] = {}
        self._first_homogeneous: int | None = None

    def build_rules(self, indices: Sequence[int] | None = None) -> list[Rule]:
        """Build the rules of the solutions `indices`, by default all, in one pass over the
        samples.
        """
        indices = range(len(self.solutions)) if indices is None else indices
        decisions = self.risk.expand_contrasts
        thetas = np.concatenate([decisions(self.solutions[i].theta) for i in indices], axis=1)
        coefs = self.basis.export(thetas).T
        rules = []
        for i, coef in zip(indices, coefs.reshape(len(indices), -1, coefs.shape[1]), strict=True):
            intercept = decisions(np.asarray(self.solutions[i].intercept))
            if self.balance:
                offsets = self.get_calibration(i).offsets
                intercept = intercept + (offsets[1] - offsets[0] if len(coef) == 1 else offsets)
            rules.append(self.functions.build_rule(coef, intercept))
        return rules

    def select_best_index(self) -> int:
        """Return the index of the first solution with minimal leave-one-out cross-entropy."""
        y, losses = self.functions.training.y, []
        for i in range(len(self.solutions)):
            scores, temperature, offsets = self.get_calibration(i)
            true_probabilities = softmax(temperature * (scores + offsets))[np.arange(len(y)), y]
            losses.append(-self.risk.weights @ np.log(np.maximum(true_probabilities, 1e-15)))
        return int(np.argmax(losses <= np.min(losses) + 1e-6))

    def get_calibration(self, index: int) -> Calibration:
        """Return the cached calibration of the solution `index`."""
        if index not in self._calibrations:
            self._calibrations[index] = self._fit_calibration(index)
        return self._calibrations[index]

    def _fit_calibration(self, index: int) -> Calibration:
        """Calibrate the approximate leave-one-out scores of the solution `index`."""
        training, risk, solution = self.functions.training, self.risk, self.solutions[index]
        if len(self.solutions) > 1 and risk.get_homogeneity_degree(
            solution.values + solution.intercept
        ):
            # All such solutions are multiples of one another, and so are their scores.
            if self._first_homogeneous is not None:
                scores, temperature, offsets = self._calibrations[self._first_homogeneous]
                ratio = solution.norm / self.solutions[self._first_homogeneous].norm
                return Calibration(scores * ratio, temperature / ratio, offsets * ratio)
            self._first_homogeneous = index
        f = approximate_leave_one_out(
            self.basis, risk, solution, training.weights, self._left_out_fractions
        )
        scores = expand_decisions(risk.expand_contrasts(f))
        if self.balance:
            return Calibration(scores, *calibrate_offsets(scores, training))
        return Calibration(
            scores, *fit_softmax_calibration(scores, training.y, training.weights, False)
        )

    @cached_property
    def _left_out_fractions(self) -> Floats:
        training = self.functions.training
        return compute_left_out_weights(training) / training.weights


def warn_if_unconverged(solutions: list[Solution], max_gap: float, solver: str) -> None:
    """Warn for each of `solutions` whose duality gap exceeds `max_gap`."""
    for solution in solutions:
        if not solution.gap <= max_gap:
            warnings.warn(
                f"the {solver} solver stopped at a relative duality gap of {solution.gap:.1e}, "
                f"above {max_gap:.0e}; standardise the features or penalise more",
                ConvergenceWarning,
                stacklevel=2,
            )
