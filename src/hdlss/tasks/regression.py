"""Regression. The target is a float, and a calibrated score is its predicted value."""

from dataclasses import dataclass

import numpy as np

from hdlss.errors import InputError
from hdlss.metrics.regression import (
    RegressionPerformance,
    centre_by_group,
    compute_regression_performance,
)
from hdlss.remarks import Remark
from hdlss.tasks.contract import (
    COVARIATE_PRIOR_SD,
    MIN_SLOPE,
    SLOPE_PRIOR_SD,
    Columns,
    Targets,
    Task,
)
from hdlss.tasks.shared.cells import parse_measurements
from hdlss.utils.arrays import Floats, Ints, Mask

ROLES = ("response",)
DEFAULT_METHODS = {"ridge": {}, "weighted_ridge": {}, "screened_lasso": {"options": {"tol": 1e-6}}}
PANEL_METHOD = "forward_regression"

MIN_SAMPLES = 10
MAX_STRATA, MIN_STRATUM_SIZE = 5, 10
MAX_SKEWNESS = 2  # that of an exponential distribution


@dataclass(frozen=True)
class Regression(Task):
    """Losses are squared errors. Each cohort has its own level, which they leave out."""

    name = "regression"
    primary_metric = "r2"
    chance_value = 0.0

    def parse_target(self, columns: Columns) -> Floats:
        return parse_measurements(columns["response"], "response")

    def validate_target(self, y: Floats) -> None:
        if not np.ptp(y):
            raise InputError(f"the response is {y[0]:g} for all samples; give a column that varies")
        if len(y) < MIN_SAMPLES:
            raise InputError(f"{len(y)} samples have a response, and {MIN_SAMPLES} are needed")

    def describe_target(self, columns: Columns) -> list[Remark]:
        y = self.parse_target(columns)
        if len(np.unique(y)) == 2:
            text = "The response has only two values. To classify the samples, give it to --label."
            return [Remark("binary_response", text)]
        skewness = float((((y - y.mean()) / (y.std() or 1)) ** 3).mean())
        if skewness <= MAX_SKEWNESS:
            return []
        text = (
            f"The response is skewed (skewness {skewness:.1f}), so a few large values dominate R² "
            "and RMSE. See the rank correlation, or give the logarithm of the response."
        )
        return [Remark("skewed_response", text, values={"skewness": skewness})]

    def get_strata(self, y: Floats) -> Ints:
        """Bin `y` at its quantiles."""
        count = np.clip(len(y) // MIN_STRATUM_SIZE, 1, MAX_STRATA)
        return np.unique(np.sort(y).searchsorted(y) * count // len(y), return_inverse=True)[1]

    def get_required_sets(self, y: Floats) -> dict[str, Mask]:
        return {"the set of samples": np.ones(len(y), bool)}

    def align_target(self, y: Floats, cohorts: Ints) -> Floats:
        """Give every cohort the overall mean."""
        return centre_by_group(y, cohorts) + y.mean()

    def compute_residuals(self, y: Floats) -> Floats:
        return (y - y.mean())[:, None]

    def compute_loss(self, scores: Floats, targets: Targets) -> float:
        """Compute the Gaussian loss, with the variance at its maximum likelihood."""
        losses = self.compute_row_losses(scores, targets)
        return float(np.log(np.average(losses, weights=targets.weights) + 1e-30) / 2)

    def compute_row_losses(self, scores: Floats, targets: Targets) -> Floats:
        """Compute each squared error, over twice the variance of the response."""
        y, errors = targets.y, targets.y - scores[:, 0]
        if np.ptp(targets.cohort):
            y, errors = (centre_by_group(x, targets.cohort, targets.weights) for x in (y, errors))
        return (errors / (y.std() or 1)) ** 2 / 2

    def fit_calibration(
        self, scores: Floats, targets: Targets, recentering: float = 1.0
    ) -> tuple[float, Floats]:
        """Fit a line by least squares, with a prior that the scores are calibrated already."""
        weights = targets.weights
        x, y = centre_by_group(np.column_stack([scores, targets.y]), targets.cohort, weights).T
        covariance, variance = weights @ (x * y), weights @ x**2
        explained = covariance**2 / variance if variance else 0
        precision = max(weights @ y**2 - explained, 0) / targets.unit_count / SLOPE_PRIOR_SD**2
        slope = (covariance + precision) / (variance + precision) if variance else 1.0
        slope = max(float(slope), MIN_SLOPE)
        return slope, np.average(targets.y[:, None] - slope * scores, 0, weights)

    def fit_covariates(
        self, scores: Floats, covariates: Floats, targets: Targets
    ) -> tuple[float, Floats, Floats]:
        """Fit a ridge regression, whose prior is in standard deviations of the response."""
        weights, scale = targets.weights, targets.y.std() or 1
        X = np.column_stack([scores / scale, covariates])
        centred = centre_by_group(X, targets.cohort, weights)
        gram = (centred.T * weights) @ centred + np.eye(X.shape[1]) / COVARIATE_PRIOR_SD**2
        products = (weights * targets.y) @ centred
        coef = np.linalg.solve(gram, products)
        if coef[0] < 0:
            coef = np.append(0, np.linalg.solve(gram[1:, 1:], products[1:]))
        intercept = np.average(targets.y - X @ coef, weights=weights)
        return float(coef[0] / scale), coef[None, 1:], np.array([intercept])

    def compute_metrics(
        self,
        scores: Floats,
        y: Floats,
        units: Ints,
        split: Ints | None = None,
        inflation: float = 1.0,
        strata: Ints | None = None,
    ) -> RegressionPerformance:
        return compute_regression_performance(scores[:, 0], y, units, inflation, strata)


TASK = Regression
