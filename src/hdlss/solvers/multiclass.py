"""Risks for more than two classes.

The K class scores sum to zero, so they are held as K - 1 orthonormal contrasts. That keeps the
penalty, the sum of the classes' squared norms, and leaves no direction undetermined.
"""

import numpy as np
from scipy.linalg import helmert

from hdlss.solvers.losses import DWDLoss
from hdlss.solvers.risk import Expansion, Intercept
from hdlss.utils.arrays import Floats, Ints, Mask


class _MulticlassRisk:
    def __init__(self, y: Ints, weights: Floats) -> None:
        self.y = y
        self.weights: Floats = weights / weights.sum()
        self.class_weights = np.bincount(y, self.weights)
        self.contrasts = helmert(len(self.class_weights))
        self._indicators = np.eye(len(self.class_weights))[y]
        self._other_weights = (1 - self._indicators) * self.weights[:, None]
        self._class_contrasts = self.contrasts.T[y]
        self._squares = np.einsum("ak,bk->kab", self.contrasts, self.contrasts)

    def expand_contrasts(self, f: Floats) -> Floats:
        """Convert the K - 1 contrasts `f` to K class scores."""
        return f @ self.contrasts

    def compute_margins(self, f: Floats) -> Floats:
        """Compute each sample's score for its own class minus its score for each class."""
        return np.einsum("ia,ia->i", f, self._class_contrasts)[:, None] - f @ self.contrasts

    def _compute_gradient(self, duals: Floats) -> Floats:
        """Compute the gradient from `duals`, the negative slopes in the margins."""
        return duals @ self.contrasts.T - duals.sum(axis=1)[:, None] * self._class_contrasts

    def _compute_curvature(self, by_margin: Floats) -> Floats:
        """Compute Σ_j by_margin_j (e_y - e_j)(e_y - e_j)' for each sample, in contrasts."""
        diagonal = by_margin + by_margin.sum(axis=1)[:, None] * self._indicators
        cross = (by_margin @ self.contrasts.T)[:, :, None] * self._class_contrasts[:, None, :]
        return np.tensordot(diagonal, self._squares, axes=1) - cross - cross.swapaxes(1, 2)


class PairwiseDWDRisk(_MulticlassRisk):
    """The weighted mean over samples of Σ_j V_q(f_y - f_j), j running over the other classes."""

    def __init__(self, loss: DWDLoss, y: Ints, weights: Floats) -> None:
        super().__init__(y, weights)
        self.loss = loss

    def fit_constant(self) -> Floats:
        """Approximate the optimal constant by averaging the two-class solutions over all pairs."""
        differences = [
            [self.loss.fit_constant(a, b) for b in self.class_weights] for a in self.class_weights
        ]
        return np.tile(self.contrasts @ np.mean(differences, axis=1), (len(self.y), 1))

    def compute_expansion(self, f: Floats) -> Expansion:
        value, slope, curvature = self.loss.compute_derivatives(self.compute_margins(f))
        weights = self._other_weights
        return Expansion(
            float(np.vdot(weights, value)),
            self._compute_gradient(-weights * slope),
            self._compute_curvature(weights * curvature),
        )

    def evaluate_dual(self, f: Floats, shift: Intercept) -> tuple[float, Floats]:
        _, slope, curvature = self.loss.compute_derivatives(self.compute_margins(f))
        duals = (-slope - curvature * self.compute_margins(np.broadcast_to(shift, f.shape))).clip(
            0, 1
        )
        weights = self._other_weights
        return float(np.vdot(weights, self.loss.evaluate_dual(duals))), self._compute_gradient(
            weights * duals
        )

    def get_homogeneity_degree(self, f: Floats) -> float | None:
        return (
            self.loss.q
            if self.compute_margins(f)[self._indicators == 0].min() >= self.loss.knee
            else None
        )

    def centre_intercept(self, values: Floats, intercept: Intercept) -> Intercept:
        # A set of classes can move at no cost if none of its margins to the rest is past the knee.
        margins = self.compute_margins(values + intercept)
        max_margins = np.array(
            [margins[self.y == k].max(axis=0) for k in range(len(self.class_weights))]
        )
        slack = self.loss.knee - max_margins
        curved = np.minimum(slack, slack.T) < -1e-6
        connected = np.linalg.matrix_power(curved | np.eye(len(slack), dtype=bool), len(slack))
        if connected.all():
            return intercept
        target = -self.expand_contrasts(self.weights @ values + intercept)
        return intercept + self.contrasts @ _project_intercept_shift(
            target, np.maximum(slack, 0), connected
        )


def _project_intercept_shift(target: Floats, slack: Floats, connected: Mask) -> Floats:
    """Project `target` onto shift_k - shift_j <= slack_kj, equal if `connected`."""
    sizes = connected.sum(axis=1)
    shift = connected @ target / sizes
    multipliers = np.zeros_like(slack)
    for _ in range(1000):  # Hildreth's cyclic projections
        previous = multipliers.copy()
        for k, j in np.argwhere(~connected):
            excess = (shift[k] - shift[j] - slack[k, j]) / (1 / sizes[k] + 1 / sizes[j])
            increment = max(excess, -multipliers[k, j])
            multipliers[k, j] += increment
            shift -= increment * (connected[k] / sizes[k] - connected[j] / sizes[j])
        if np.abs(multipliers - previous).max() < 1e-14:
            break
    return shift


class MultinomialRisk(_MulticlassRisk):
    """The weighted mean of -log softmax(f)_y."""

    def fit_constant(self) -> Floats:
        return np.tile(self.contrasts @ np.log(self.class_weights), (len(self.y), 1))

    def compute_expansion(self, f: Floats) -> Expansion:
        losses, other_probabilities = self._compute_losses_and_probabilities(f)
        duals = self.weights[:, None] * other_probabilities
        gradient = self._compute_gradient(duals)
        square = gradient[:, :, None] * (gradient / self.weights[:, None])[:, None, :]
        return Expansion(
            self.weights.dot(losses), gradient, self._compute_curvature(duals) - square
        )

    def evaluate_dual(self, f: Floats, shift: Intercept) -> tuple[float, Floats]:
        _, other_probabilities = self._compute_losses_and_probabilities(f)
        change = self.compute_margins(np.broadcast_to(shift, f.shape))
        other_probabilities = np.maximum(
            other_probabilities
            * (1 - change + (other_probabilities * change).sum(axis=1)[:, None]),
            0,
        )
        other_probabilities /= np.maximum(other_probabilities.sum(axis=1), 1)[:, None]
        error_probability = other_probabilities.sum(axis=1)
        entropy = -(
            other_probabilities * np.log(np.where(other_probabilities > 0, other_probabilities, 1))
        ).sum(axis=1)
        entropy -= (1 - error_probability) * np.log1p(
            -np.where(error_probability < 1, error_probability, 0)
        )
        return self.weights.dot(entropy), self._compute_gradient(
            self.weights[:, None] * other_probabilities
        )

    def get_homogeneity_degree(self, f: Floats) -> None:
        return None

    def centre_intercept(self, values: Floats, intercept: Intercept) -> Intercept:
        return intercept

    def _compute_losses_and_probabilities(self, f: Floats) -> tuple[Floats, Floats]:
        """Compute the losses and the other classes' probabilities at `f`, without cancellation."""
        differences = -self.compute_margins(f) * (1 - self._indicators)
        top = differences.max(axis=1)
        odds = np.exp(differences - top[:, None]) * (1 - self._indicators)
        excess = odds.sum(axis=1) + np.expm1(-top)
        return top + np.log1p(excess), odds / (1 + excess)[:, None]
