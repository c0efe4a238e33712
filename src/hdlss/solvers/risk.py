"""The weighted loss of the training samples as a function of their decision values.

Decision values are a vector for two classes. For K classes they have K - 1 columns.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

import numpy as np

from hdlss.solvers.losses import DWDLoss, Loss
from hdlss.utils.arrays import Floats

Intercept = Floats | float


class CoupledCurvature(ABC):
    """The Hessian H of a shift-invariant risk that couples the samples, as a linear operator."""

    @abstractmethod
    def multiply(self, change: Floats | float) -> Floats:
        """Compute ``change @ H``."""

    @abstractmethod
    def multiply_root(self, rows: Floats) -> Floats:
        """Compute a matrix S with ``S @ S.T == rows @ H @ rows.T``."""

    def compute_intercept_step(self, slope: Intercept) -> float:
        return 0.0

    def compute_intercept_response(self, change: Floats) -> float:
        return 0.0


class Expansion(NamedTuple):
    """A risk to second order. An array `curvature` has a number or a square block per sample."""

    value: float
    gradient: Floats
    curvature: Floats | CoupledCurvature


class Risk(Protocol):
    weights: Floats  # of the samples; they sum to 1

    def fit_constant(self) -> Floats:
        """Return the decision values of the optimal intercept-only model."""

    def compute_expansion(self, f: Floats) -> Expansion: ...

    def evaluate_dual(self, f: Floats, shift: Intercept) -> tuple[float, Floats]:
        """Return the dual risk and the gradient at `f + shift`, linearised in `shift`."""

    def get_homogeneity_degree(self, f: Floats) -> float | None:
        """Return q if multiplying `f` by any t > 1 divides the risk by t^q, else None."""

    def centre_intercept(self, values: Floats, intercept: Intercept) -> Intercept:
        """Return the intercept that best centres `values`, at the risk of `intercept`."""

    def expand_contrasts(self, f: Floats) -> Floats:
        """Convert `f` to one column per class, or to a single column for two classes."""


class SparseRisk(Risk, Protocol):
    """A non-negative risk of one decision value per sample, for the lasso solver."""

    def evaluate_feasible_dual(self, f: Floats) -> tuple[float, Floats]:
        """Return the dual risk at residuals near those of `f` that sum to zero, and those."""


class BinaryRisk:
    """Σ w_i loss(y_i f_i) / Σ w_i, for labels y of -1 and +1."""

    def __init__(self, loss: Loss, signs: Floats, weights: Floats) -> None:
        self.loss = loss
        self.signs = signs
        self.weights: Floats = weights / weights.sum()
        self._signed_weights = self.weights * signs

    def fit_constant(self) -> Floats:
        positive = self.signs > 0
        totals = float(self.weights @ positive), float(self.weights @ ~positive)
        return np.full(len(self.signs), self.loss.fit_constant(*totals))

    def compute_expansion(self, f: Floats) -> Expansion:
        value, slope, curvature = self.loss.compute_derivatives(self.signs * f)
        return Expansion(
            self.weights.dot(value), self._signed_weights * slope, self.weights * curvature
        )

    def evaluate_dual(self, f: Floats, shift: Intercept) -> tuple[float, Floats]:
        _, slope, curvature = self.loss.compute_derivatives(self.signs * f)
        duals = (-slope - curvature * (self.signs * shift)).clip(0, 1)
        return self.weights.dot(self.loss.evaluate_dual(duals)), -self._signed_weights * duals

    def compute_feasible_duals(self, f: Floats) -> Floats:
        """Compute the negative slopes at `f`, with the heavier class's scaled down to balance."""
        duals = -self.loss.compute_derivatives(self.signs * f)[1]
        side = (self.signs > 0).astype(int)
        totals = np.bincount(side, self.weights * duals)
        return duals * (totals.min() / totals)[side]

    def evaluate_feasible_dual(self, f: Floats) -> tuple[float, Floats]:
        duals = self.compute_feasible_duals(f)
        return self.weights.dot(self.loss.evaluate_dual(duals)), self._signed_weights * duals

    def get_homogeneity_degree(self, f: Floats) -> float | None:
        if isinstance(self.loss, DWDLoss) and (self.signs * f).min() >= self.loss.knee:
            return self.loss.q
        return None

    def centre_intercept(self, values: Floats, intercept: Intercept) -> Intercept:
        # With classes of equal weight, the risk is flat while no margin is past the knee.
        if not isinstance(self.loss, DWDLoss) or abs(self._signed_weights.sum()) > 1e-12:
            return intercept
        positive = self.signs > 0
        low = -self.loss.knee - values[~positive].min()
        high = self.loss.knee - values[positive].max()
        return intercept if low > high else float(np.clip(-self.weights.dot(values), low, high))

    def expand_contrasts(self, f: Floats) -> Floats:
        return f[..., None]


class UnconstrainedRisk(ABC):
    """A smooth convex risk whose gradient, at the optimal intercept, is a feasible dual point."""

    weights: Floats

    @abstractmethod
    def fit_constant(self) -> Floats: ...

    @abstractmethod
    def compute_expansion(self, f: Floats) -> Expansion: ...

    def evaluate_dual(self, f: Floats, shift: Intercept) -> tuple[float, Floats]:
        value, gradient, _ = self.compute_expansion(f + shift)
        return value - gradient.dot(f + shift), gradient  # Fenchel's equality

    def evaluate_feasible_dual(self, f: Floats) -> tuple[float, Floats]:
        value, gradient = self.evaluate_dual(self._optimise_intercept(f), 0.0)
        return value, -gradient

    def _optimise_intercept(self, f: Floats) -> Floats:
        """Shift `f` to minimal risk. The default suits a shift-invariant risk."""
        return f

    def get_homogeneity_degree(self, f: Floats) -> None:
        return None

    def centre_intercept(self, values: Floats, intercept: Intercept) -> Intercept:
        return intercept

    def expand_contrasts(self, f: Floats) -> Floats:
        return f[..., None]


class SquaredRisk(UnconstrainedRisk):
    """Σ w_i (y_i - f_i)² / (2 Σ w_i) + 1e-6, for `y` of unit variance.

    The constant keeps a relative duality gap above rounding error when the fit is exact.
    """

    def __init__(self, y: Floats, weights: Floats) -> None:
        self.y, self.weights = y, weights / weights.sum()

    def fit_constant(self) -> Floats:
        return np.full(len(self.y), self.weights.dot(self.y))

    def compute_expansion(self, f: Floats) -> Expansion:
        errors = f - self.y
        gradient = self.weights * errors
        return Expansion(gradient.dot(errors) / 2 + 1e-6, gradient, self.weights)

    def _optimise_intercept(self, f: Floats) -> Floats:
        return f + self.weights.dot(self.y - f)
