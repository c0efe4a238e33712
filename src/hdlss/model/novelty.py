"""Detection of samples that are unlike a model's training samples, whatever the model's rule is.

A sample is compared with each class, after the principal components of the training samples
are projected out. Three views of the genes give four measures:

- The residual norm on the marker genes is large for another platform or tissue, or shifted ids.
- The angle on the same genes, standardized, is wide for a sample of none of the classes.
- The residual norm on standardized genes of all kinds is large for gross changes anywhere.
- The noise ratio on these too is large if no genes covary.

Their limits come from training samples that were held out while the views were fitted. A fifth
measure, which checks the gene ids, is that of `GenePairs`.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Annotated, Self

import numpy as np

from hdlss.adaptation.moments import (
    PooledMoments,
    compute_fold_moments,
    compute_leading_factors,
    select_largest,
)
from hdlss.model.gene_pairs import GenePairs
from hdlss.storage.archive import Stored, require
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.blocks import replace_nan_with_zero

MARKER_GENE_COUNT, BACKGROUND_GENE_COUNT, MAX_FACTORS = 500, 1_500, 10
MAX_Z_SCORE = 4.0  # where genes are standardised, no single one may count for more
MIN_LIMIT = 2.2  # standard deviations of the held-out samples, estimated above the median
SMALL_SAMPLE = 3  # a class of m samples has its limits widened by a factor of 1 + this / m
CHANCE_DEVIATIONS = 3  # standard errors
PRIOR_SAMPLES = 10  # the weight of the pooled spread in that of a class
MIN_ACCEPTED_SHARE = 0.97  # of the held-out samples of each class
MIN_GENES_FOR_ANGLE = 6
MAX_NOISE_RATIO = -1.5  # noise has about 0
UNDEFINED_MEASURE = -30.0  # below any measure
EPSILON = 1e-12


@dataclass(frozen=True)
class View(Stored, kind="view"):
    """A subset of the genes, as ``(x - middle) / units``."""

    columns: Annotated[Ints, "genes"]
    middle: Annotated[Floats, "genes"]
    units: Annotated[Floats, "genes"]
    classes: Annotated[Floats, "classes genes"]  # their means
    factors: Annotated[Floats, "factors genes"]  # orthonormal components within the classes
    bound: float | None  # values are clipped at this magnitude

    def check(self) -> None:
        require((np.diff(self.columns, prepend=-1) > 0).all(), "columns is not ascending")
        require(len(self.classes), "there are no class means")
        require((self.units > 0).all() and (self.bound or 1) > 0, "a unit is not positive")

    def project(self, values: Floats) -> list[tuple[Ints, Projection]]:
        """Project each set of rows of `values` that have the same genes, on those genes."""
        x = (values.take(self.columns, axis=1) - self.middle.astype(float)) / self.units
        x = x if self.bound is None else x.clip(-self.bound, self.bound)
        measured = ~np.isnan(x)
        rows_by_pattern: dict[bytes, list[int]] = {}
        for row, pattern in enumerate(measured):
            rows_by_pattern.setdefault(pattern.tobytes(), []).append(row)
        return [
            (np.array(rows), self._project_rows(x[rows], measured[rows[0]]))
            for rows in rows_by_pattern.values()
        ]

    def _project_rows(self, x: Floats, measured: Mask) -> Projection:
        """Remove the factors from the `measured` columns of `x` and of the class means."""
        x, classes, factors = x[:, measured], self.classes[:, measured], self.factors
        if not measured.all():
            factors = np.linalg.qr(factors[: measured.sum() // 2, measured].T)[0].T
        scores = x @ factors.T
        class_residuals = classes - classes @ factors.T @ factors
        return Projection(x - scores @ factors, class_residuals, scores, measured.mean())


@dataclass(frozen=True)
class Projection:
    """Samples of a view, split into their factor scores and residuals."""

    residuals: Floats
    class_residuals: Floats  # of the class means
    factor_scores: Floats
    measured_share: float  # of the view's genes


def _compute_residual_norm(projection: Projection) -> Floats:
    """Compute the log of each sample's mean squared distance from each class."""
    x, classes = projection.residuals, projection.class_residuals
    squares = (x**2).sum(axis=1)[:, None] - 2 * x @ classes.T + (classes**2).sum(axis=1)
    dimensions = max(x.shape[1] - projection.factor_scores.shape[1], 1)
    return np.log(squares.clip(EPSILON) / dimensions)


def _compute_angle(projection: Projection) -> Floats:
    """Compute minus Fisher's z of each sample's cosine with each class."""
    x, classes = projection.residuals, projection.class_residuals
    weights = classes.var(axis=0)
    norms = np.sqrt(np.outer(x**2 @ weights, classes**2 @ weights)) + EPSILON
    return -np.arctanh(0.999 * (x * weights) @ classes.T / norms)


def _compute_noise_ratio(projection: Projection) -> Floats:
    """Compute the log ratio of each sample's mean squared residual to that of its factor scores."""
    scores = projection.factor_scores
    if scores.shape[1] < 3:  # so few scores are often all small by chance
        return np.zeros((len(scores), 1))
    return _compute_residual_norm(projection) - np.log((scores**2).mean(axis=1)[:, None] + EPSILON)


@dataclass(frozen=True)
class NoveltyDetector(Stored, kind="likeness"):
    """Limits of the four measures for each class. A sample must be within those of one."""

    views: Annotated[list[View], "3"]
    typical: Annotated[Floats, "classes 4"]  # the median of each measure in held-out samples
    allowed: Annotated[Floats, "classes 4"]  # by how much a sample may exceed that
    pairs: GenePairs | None = None

    def check(self) -> None:
        require(all(isinstance(view, View) for view in self.views), "a view has the wrong type")
        require(len(self.typical) in (1, len(self.views[0].classes)), "typical has other classes")
        require((self.allowed > 0).all(), "a limit is not positive")

    @classmethod
    def fit(cls, values: Floats, y: Ints, folds: Ints, free: Floats | None = None) -> Self:
        """Fit to normalized `values` with the classes `y`. `folds` must keep groups together.

        Where the classes are not known, `y` is all zero, and `free` may have a row for each class:
        its difference from the centre, along which a sample may lie anywhere.
        """
        *fold_moments, moments = all_moments = compute_fold_moments(values, y, folds)
        held_out = np.empty((len(y), 4))
        for fold, training_moments in enumerate(fold_moments):
            views = _fit_views(values, y, folds != fold, training_moments, free)
            held_out[folds == fold] = _compute_measures(views, values[folds == fold]).min(axis=1)
        views = _fit_views(values, y, folds >= 0, moments, free)
        # An absent class may differ in any pair.
        pairs = GenePairs.fit(values, folds, all_moments) if free is None else None
        return cls(views, *_fit_limits(held_out, y, len(views[0].columns)), pairs)

    def remap_columns(self, columns: Ints) -> Self:
        """Return a copy for a wider matrix, in which the training genes are `columns`."""
        views = [replace(view, columns=columns[view.columns]) for view in self.views]
        return replace(self, views=views, pairs=self.pairs and self.pairs.remap_columns(columns))

    def compute_distances(self, values: Floats) -> Floats:
        """Compute each row's distance: 0 for a typical held-out sample, and 1 at the limit."""
        measures = _compute_measures(self.views, values)
        if len(self.typical) == 1:  # format 2 has common limits, for the nearest class
            measures = measures.min(axis=1, keepdims=True)
        distances = ((measures - self.typical) / self.allowed).max(axis=2).min(axis=1)
        pair_distances = self.pairs.compute_distances(values) if self.pairs else 0
        return np.maximum(distances, pair_distances).clip(0)


def _fit_limits(held_out: Floats, y: Ints, gene_count: int) -> tuple[Floats, Floats]:
    """Fit `typical` and `allowed` to the `held_out` measures of samples with the classes `y`.

    A class's median is shrunk towards the pooled one unless it differs by more than chance. So is
    its spread, which is then widened by how few samples estimate it.
    """
    members = [y == k if (y == k).any() else y >= 0 for k in range(y.max() + 1)]
    sizes = np.array([[rows.sum()] for rows in members])
    medians, overall = (
        np.array([np.median(held_out[r], 0) for r in members]),
        np.median(held_out, 0),
    )
    chance = CHANCE_DEVIATIONS**2 * (held_out - medians[y]).var(axis=0) / sizes + EPSILON
    typical = medians - (medians - overall) * chance / (chance + (medians - overall) ** 2)
    excess = held_out - typical[y]
    *spreads, pooled = (np.quantile(excess[rows], 0.9, axis=0) for rows in [*members, y >= 0])
    shrunk = (sizes * np.array(spreads) + PRIOR_SAMPLES * pooled) / (sizes + PRIOR_SAMPLES)
    deviations = shrunk / NormalDist().inv_cdf(0.9)
    min_margins = np.array([_compute_min_margins(row, gene_count) for row in typical])
    if overall[3] > MAX_NOISE_RATIO:  # the training samples resemble noise
        min_margins[:, 3] = -UNDEFINED_MEASURE
    allowed = np.maximum(MIN_LIMIT * deviations * (1 + SMALL_SAMPLE / sizes), min_margins)
    distances = (excess / allowed[y]).max(axis=1)
    factors = [[max(1, np.quantile(distances[rows], MIN_ACCEPTED_SHARE))] for rows in members]
    return typical, allowed * factors


def _compute_min_margins(typical: Floats, gene_count: int) -> list[float]:
    """Compute the excess over `typical` that is accepted however alike the training samples are."""
    chance = 3 * np.sqrt(2 / gene_count)  # three standard deviations of the log of a mean square
    _, angle, _, noise_ratio = typical
    noise = max(MAX_NOISE_RATIO - noise_ratio, 1.0)
    # Among a few genes, any angle occurs by chance.
    angle = (abs(angle) + chance) / 2 if gene_count >= MIN_GENES_FOR_ANGLE else -UNDEFINED_MEASURE
    return [np.log(1.2) + chance, angle, max(np.log(3), 2 * chance), noise]


def _compute_measures(views: list[View], values: Floats) -> Floats:
    """Compute the measures (rows x classes x 4) of `values`."""
    markers, standardized, background = (view.project(values) for view in views)
    measures = [
        (_compute_residual_norm, markers),
        (_compute_angle, standardized),
        (_compute_residual_norm, background),
        (_compute_noise_ratio, background),
    ]
    result = np.empty((len(values), len(views[0].classes), len(measures)))
    for column, (compute_measure, projections) in enumerate(measures):
        for rows, projection in projections:
            # All but the third depend on the choice of genes, and so need most of them.
            is_defined = projection.measured_share >= 0.5 or column == 2
            result[rows, :, column] = (
                compute_measure(projection) if is_defined else UNDEFINED_MEASURE
            )
    return result


def _fit_views(
    values: Floats, y: Ints, rows: Mask, moments: PooledMoments, free: Floats | None
) -> list[View]:
    """Fit the three views to the `rows` of `values`, whose `moments` are given."""

    def fit_view(columns: Ints, means: Floats, y: Ints, deviations: Floats | None) -> View:
        middle = means[:, columns].mean(axis=0)
        units = np.ones(len(columns), np.float32) if deviations is None else deviations[columns]
        classes = (means[:, columns] - middle) / units
        x = (values.take(columns, axis=1)[rows] - middle) / units
        residuals = replace_nan_with_zero((x - classes[y[rows]]).astype(np.float32, copy=False))
        if deviations is not None:
            residuals = residuals.clip(-MAX_Z_SCORE, MAX_Z_SCORE)
        factors = compute_leading_factors(residuals, MAX_FACTORS).T @ residuals
        if free is not None:
            factors = np.vstack([free[1:, columns] / units, factors])[: len(columns) // 2]
        bound = None if deviations is None else MAX_Z_SCORE + float(abs(classes).max())
        return View(columns, middle, units, classes, np.linalg.qr(factors.T)[0].T, bound)

    between = (moments.means if free is None else free).var(axis=0)
    # Without classes, the most variable genes are the markers.
    strength = between / moments.variances if between.any() else moments.variances
    markers = select_largest(strength, MARKER_GENE_COUNT)
    background = np.arange(0, len(between), -(-len(between) // BACKGROUND_GENE_COUNT))
    overall = np.bincount(y[rows], minlength=len(moments.means))[None] / rows.sum() @ moments.means
    return [
        fit_view(markers, moments.means, y, None),
        fit_view(markers, moments.means, y, np.sqrt(moments.variances)),
        fit_view(background, overall, np.zeros_like(y), np.sqrt(moments.variances + between)),
    ]
