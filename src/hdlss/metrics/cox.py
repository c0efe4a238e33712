"""Stratified Cox regression on a few columns, for calibration, covariates and hazard ratios."""

from typing import NamedTuple

import numpy as np

from hdlss.metrics.survival import KaplanMeier
from hdlss.solvers.cox import CoxRisk
from hdlss.solvers.risk import CoupledCurvature
from hdlss.utils.arrays import Floats, Ints

MAX_STEPS = 50


class CoxEstimate(NamedTuple):
    coef: Floats
    covariance: Floats  # the pseudo-inverse of the penalised information matrix


class CoxLikelihood:
    """The partial likelihood of `y`, with Efron's ties and a baseline hazard for each stratum."""

    def __init__(
        self, y: np.ndarray, weights: Floats | None = None, strata: Ints | None = None
    ) -> None:
        weights = np.ones(len(y)) if weights is None else weights
        strata = np.zeros(len(y), int) if strata is None else strata
        indices = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata[y["event"]])]
        self._time = y["time"]
        self._strata = [
            (rows, CoxRisk(y["time"][rows], y["event"][rows], weights[rows]), weights[rows].sum())
            for rows in indices
        ]

    def compute_loss(self, log_hazards: Floats) -> float:
        """Compute the negative log likelihood of `log_hazards`."""
        terms = (
            n * risk.compute_expansion(log_hazards[rows]).value for rows, risk, n in self._strata
        )
        return float(sum(terms))

    def compute_residuals(self, log_hazards: Floats) -> Floats:
        """Compute the weighted martingale residuals of `log_hazards`."""
        residuals = np.zeros(len(log_hazards))
        for rows, risk, total in self._strata:
            residuals[rows] = -total * risk.compute_expansion(log_hazards[rows]).gradient
        return residuals

    def fit(self, X: Floats, precision: float = 0.0, prior_mean: float = 0.0) -> CoxEstimate:
        """Fit the columns of `X` by damped Newton steps, under a normal prior on each coefficient.

        Without a prior, a monotone likelihood gives a large coefficient with a huge variance.
        """
        columns, identity = (X - X.mean(axis=0)).T, np.eye(X.shape[1])
        coef, step, best_loss = np.zeros(X.shape[1]), np.zeros(X.shape[1]), np.inf
        for _ in range(MAX_STEPS):
            loss, gradient, information = self._expand(columns, coef)
            loss += precision * ((coef - prior_mean) ** 2).sum() / 2
            if loss > best_loss + 1e-9:
                step /= 2
                coef += step
                continue
            gradient += precision * (coef - prior_mean)
            information += precision * identity
            covariance = (
                np.linalg.inv(information) if precision else np.linalg.pinv(information, 1e-12)
            )
            best_loss, step = loss, covariance @ gradient
            coef -= step
            if gradient @ step < (1e-6 if precision else 1e-14):  # about twice the remaining loss
                break
        return CoxEstimate(coef, covariance)

    def test_proportional_hazards(self, x: Floats, curve: KaplanMeier) -> float:
        """Compute the score statistic (chi-squared, 1 df) for a coefficient of `x` that varies.

        The alternative is linear in the survival `curve` just before each event (Grambsch and
        Therneau 1994). The likelihood must have unit weights.
        """
        x, time_scale = (
            x - x.mean(),
            np.append(1, curve.survival)[curve.time.searchsorted(self._time)],
        )
        log_hazards, score, moments = self.fit(x[:, None]).coef * x, 0.0, np.zeros(3)
        for rows, risk, _ in self._strata:
            order = rows[risk.order]
            powers = np.exp(log_hazards[order] - log_hazards[order].max()) * x[order] ** [
                [0],
                [1],
                [2],
            ]
            sums = np.pad(powers.cumsum(axis=1), [(0, 0), (1, 0)])
            starts, stops = risk.starts[risk.groups], risk.stops[risk.groups]
            sums = (1 - risk.fractions) * sums[:, stops] + risk.fractions * sums[:, starts]
            means, squares = sums[1:] / np.maximum(sums[0], 1e-300)
            events = order[starts + np.rint(risk.fractions * (stops - starts)).astype(int)]
            score += time_scale[events] @ (x[events] - means)
            moments += time_scale[events] ** [[0], [1], [2]] @ (squares - means**2)
        variance = moments[2] - moments[1] ** 2 / moments[0] if moments[0] > 0 else 0
        return float(score**2 / variance) if variance > 1e-9 * moments[2] else np.nan

    def _expand(self, columns: Floats, coef: Floats) -> tuple[float, Floats, Floats]:
        """Compute the negative log likelihood at `coef`, with its gradient and Hessian."""
        loss, gradient, hessian = 0.0, np.zeros(len(coef)), np.zeros((len(coef), len(coef)))
        for rows, risk, total in self._strata:
            selected = columns[:, rows]
            expansion = risk.compute_expansion(coef @ selected)
            assert isinstance(expansion.curvature, CoupledCurvature)
            loss += float(total * expansion.value)
            gradient += total * (selected @ expansion.gradient)
            hessian += total * (expansion.curvature.multiply(selected) @ selected.T)
        return loss, gradient, hessian
