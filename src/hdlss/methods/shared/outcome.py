"""What the methods for a continuous or a survival outcome share. They differ only in the risk."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hdlss.methods.contract import LinearPredictor, Training
from hdlss.solvers.cox import CoxRisk
from hdlss.solvers.products import combine_rows
from hdlss.solvers.risk import SparseRisk, SquaredRisk
from hdlss.solvers.spectrum import centre_columns
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.blocks import argsort_stable, iter_column_blocks


@dataclass(frozen=True)
class Outcome:
    """The risk of a training set. A response is standardised by `centre` and `scale`."""

    risk: SparseRisk
    residuals: Floats  # the negative gradient of the intercept-only model
    gene_means: Floats  # weighted
    centre: float
    scale: float

    @classmethod
    def from_training(cls, training: Training) -> Outcome:
        """Return the outcome of `training`, cached for all methods."""
        return training.compute_cached(_build_outcome)

    @property
    def is_constant(self) -> bool:
        """Whether there is nothing to fit: a constant response, or no informative event."""
        return bool(np.abs(self.residuals).sum() < 1e-12)

    def build_predictors(self, coef: Floats) -> list[LinearPredictor]:
        """Build a predictor in the response's units from each row of `coef`."""
        coef = coef * self.scale
        pairs = zip(coef, self.centre - coef @ self.gene_means, strict=True)
        return [LinearPredictor(row[None], np.array([intercept])) for row, intercept in pairs]

    def build_constants(self, count: int) -> list[LinearPredictor]:
        """Build `count` intercept-only predictors."""
        return self.build_predictors(np.zeros((count, len(self.gene_means))))


def _build_outcome(training: Training) -> Outcome:
    """Choose the Cox risk if ``training.y`` has `time` and `event` fields, else squared error."""
    y, weights = training.y, training.weights
    risk: SparseRisk
    centre, scale = 0.0, 1.0
    if y.dtype.names:
        risk = CoxRisk(y["time"], y["event"], weights)
    else:
        mean, centred = centre_columns(y.astype(float), weights)
        centre, scale = float(mean), float(np.sqrt(np.average(centred**2, weights=weights))) or 1.0
        risk = SquaredRisk(centred / scale, weights)
    residuals = -risk.compute_expansion(risk.fit_constant()).gradient
    means = combine_rows(risk.weights, training.X) if np.ptp(weights) else training.space.mean
    return Outcome(risk, residuals, means, centre, scale)


def compute_associations(training: Training) -> Floats:
    """Compute each gene's absolute correlation with the null residuals, up to a common factor.

    For survival these are the martingale residuals. A constant gene gets 0.
    """
    outcome, X = Outcome.from_training(training), training.X
    weights, parts = outcome.risk.weights, []
    for genes in iter_column_blocks(X):
        block = centre_columns(X[:, genes], weights)[1]
        covariances = np.abs(combine_rows(outcome.residuals, block))
        deviations = np.sqrt(combine_rows(weights, np.square(block, out=block)))
        parts.append(covariances / np.where(deviations > 0, deviations, 1))
    return np.concatenate(parts)


def select_associated_genes(training: Training, count: int) -> Ints:
    """Return the `count` genes that correlate most with the outcome, the strongest first."""
    return argsort_stable(-training.compute_cached(compute_associations))[:count]


def embed_predictors(
    predictors: Sequence[LinearPredictor], genes: Ints, gene_count: int
) -> list[LinearPredictor]:
    """Extend `predictors` of the columns `genes` to all `gene_count` columns, with zeros."""
    coef = np.zeros((len(predictors), 1, gene_count))
    coef[:, :, genes] = [predictor.coef for predictor in predictors]
    return [LinearPredictor(row, p.intercept) for row, p in zip(coef, predictors, strict=True)]
