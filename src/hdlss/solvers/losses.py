"""Losses on the margin u = y f(x), with what a Newton step and a duality gap need.

Each is convex and decreasing, with a slope between -1 and 0. Its dual is
``dual(a) = min_u value(u) + a u`` for 0 <= a <= 1, reached where ``a = -slope(u)``.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hdlss.utils.arrays import Floats


class Loss(Protocol):
    @property
    def max_curvature(self) -> float: ...

    def evaluate(self, u: Floats) -> Floats: ...

    def compute_derivatives(self, u: Floats) -> tuple[Floats, Floats, Floats]:
        """Compute the value, slope and curvature at the margins `u`."""

    def evaluate_dual(self, a: Floats) -> Floats: ...

    def fit_constant(self, positive: float, negative: float) -> float:
        """Return the optimal constant f for the class weights `positive` and `negative`."""


@dataclass(frozen=True)
class DWDLoss:
    """V_q: 1 - u up to the knee q / (q + 1), and a multiple of u^-q beyond it."""

    q: float = 1.0

    @property
    def knee(self) -> float:
        return self.q / (self.q + 1)

    @property
    def max_curvature(self) -> float:
        return (self.q + 1) / self.knee

    def evaluate(self, u: Floats) -> Floats:
        clipped = np.maximum(u, self.knee)
        return (self.knee / clipped) ** self.q / (self.q + 1) + (clipped - u)

    def compute_derivatives(self, u: Floats) -> tuple[Floats, Floats, Floats]:
        clipped = np.maximum(u, self.knee)
        ratio = self.knee / clipped
        power = ratio if self.q == 1 else ratio**self.q
        negative_slope = power * ratio
        curvature = negative_slope * ratio * self.max_curvature
        curvature[u <= self.knee] = 0
        return power / (self.q + 1) + (clipped - u), -negative_slope, curvature

    def evaluate_dual(self, a: Floats) -> Floats:
        return a**self.knee

    def fit_constant(self, positive: float, negative: float) -> float:
        if abs(positive - negative) <= 1e-12 * positive:
            return 0.0  # the middle of an interval of equal loss
        odds = max(positive, negative) / min(positive, negative)
        return float(np.copysign(self.knee * odds ** (1 / (self.q + 1)), positive - negative))


@dataclass(frozen=True)
class LogisticLoss:
    """log(1 + exp(-u))."""

    @property
    def max_curvature(self) -> float:
        return 0.25

    def evaluate(self, u: Floats) -> Floats:
        return np.log1p(np.exp(-np.abs(u))) - np.minimum(u, 0)

    def compute_derivatives(self, u: Floats) -> tuple[Floats, Floats, Floats]:
        odds = np.exp(-np.abs(u))
        max_probability = 1 / (1 + odds)
        value = np.log1p(odds) - np.minimum(u, 0)
        error_probability = max_probability * np.maximum(
            odds, u <= 0
        )  # as `numpy.where`, without its branches
        return value, -error_probability, max_probability * max_probability * odds

    def evaluate_dual(self, a: Floats) -> Floats:
        """Compute the binary entropy of `a`."""
        return -a * np.log(np.where(a > 0, a, 1)) - (1 - a) * np.log1p(-np.where(a < 1, a, 0))

    def fit_constant(self, positive: float, negative: float) -> float:
        return float(np.log(positive / negative))
