"""The summary statistics of the training samples that adaptation needs."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Self

import numpy as np

from hdlss.adaptation.common_scale import (
    MIN_RANKED_GENES,
    compute_log_levels,
    compute_ranks,
    normalize_to_reference,
)
from hdlss.adaptation.moments import (
    PooledMoments,
    compute_fold_moments,
    compute_leading_factors,
    select_largest,
)
from hdlss.adaptation.outcome_weights import fit_ranking_weights
from hdlss.adaptation.signature import Signature, select_genes
from hdlss.storage.archive import Stored, require
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.blocks import iter_slices, make_strided_slice, replace_nan_with_zero

MAX_GENES = 25_000
FACTOR_COUNT, FACTOR_GENE_COUNT = 5, 2_000
PRIOR_SAMPLES = 8  # a class's spread is shrunk to that of all classes, as if by so many samples


@dataclass(frozen=True)
class Profile(Stored, kind="profile"):
    """The classes on the common scale, and their signature's held-out performance."""

    genes: Annotated[Ints, "genes"]  # indices into the model's genes
    ranked: bool  # whether the common scale is that of ranks, or that of log2 levels
    reference: Annotated[Ints, "references"]  # of a panel, the columns that set a sample's level
    means: Annotated[Floats, "classes genes"]
    variances: Annotated[Floats, "genes"]
    factors: Annotated[Floats, "factors genes"]
    reach: float  # held-out samples score this share of what their class's mean does
    scatter: Annotated[Floats, "classes classes"]  # their scores' covariance within the classes
    spreads: Annotated[Floats, "classes"]  # how widely each class scatters, against all of them
    # For a continuous or survival outcome, which has one class: of the standardised genes.
    weights: Annotated[Floats, "weighted"] = field(default_factory=lambda: np.zeros(0))

    def check(self) -> None:
        require((np.diff(self.genes, prepend=-1) > 0).all(), "the profile's genes are out of order")
        require(np.isin(self.reference, range(len(self.genes))).all(), "a reference is no gene")
        require(len(self.weights) in (0, len(self.genes)), "the profile's weights have other genes")
        arrays = (
            self.weights,
            self.means,
            self.variances,
            self.factors,
            self.scatter,
            self.spreads,
            self.reach,
        )
        require(all(np.isfinite(a).all() for a in arrays), "the profile holds what is no number")
        positive = (self.variances, self.spreads, self.reach, np.linalg.eigvalsh(self.scatter))
        require(all(np.all(a > 0) for a in positive), "a spread in the profile is not positive")

    @classmethod
    def fit(
        cls,
        values: Floats,
        y: Ints,
        folds: Ints,
        scale: str,
        reference: Ints | None = None,
        outcome: np.ndarray | None = None,
    ) -> Self:
        """Fit to raw `values` on `scale`, with the classes `y`. `folds` keep groups together.

        With a continuous or survival `outcome`, `y` is all zeros.
        """
        genes: Ints = np.arange(values.shape[1])
        if len(genes) > MAX_GENES:
            subset = values[make_strided_slice(len(values), 100)]
            genes = select_largest(
                np.nan_to_num(np.fmax.reduce(subset) - np.fmin.reduce(subset)), MAX_GENES
            )
            values = values.take(genes, axis=1)
        ranked = len(genes) >= MIN_RANKED_GENES
        reference = np.zeros(0, int) if ranked or reference is None else reference
        common = (
            compute_ranks(values, scale)
            if ranked
            else _compute_relative_levels(values, scale, reference)
        )

        *parts, whole = compute_fold_moments(common, y, folds)
        all_factors = _compute_loadings(common, y, folds >= 0, whole, np.arange(len(genes)))
        summary = genes, ranked, reference, whole.means, whole.variances, all_factors
        if outcome is not None:
            weights = fit_ranking_weights(common, whole.means[0], whole.variances, outcome)
            return cls(*summary, 1.0, np.eye(1), np.ones(1), weights)
        scores = np.empty((len(y), len(whole.means)))
        for fold, moments in enumerate(parts):
            columns, variances = select_genes(moments, ranked)
            factors = _compute_loadings(common, y, folds != fold, moments, columns)
            signature = Signature.from_moments(
                moments.means[:, columns], variances, factors, ranked
            )
            held_out = common[folds == fold].take(columns, axis=1) - signature.centre
            scores[folds == fold] = replace_nan_with_zero(held_out) @ signature.weights.T
        return cls(*summary, *_summarize_scores(scores, y))

    def select_columns(self, shared: Ints) -> Profile:
        """Restrict the profile to the columns `shared`, as a platform with only those ranks them.

        A rank among the shared genes is the rank among all genes, mapped through the distribution
        function of the shared ones. That matters where they are a targeted panel.
        """
        means, slopes = self.means[:, shared], np.ones(len(shared))
        if self.ranked and len(shared) < len(self.genes):
            grid, all_columns = np.linspace(0, 1, 41), np.arange(len(self.genes))
            mapped = grid + self._estimate_cdf(grid, shared) - self._estimate_cdf(grid, all_columns)
            slopes = np.interp(means.mean(axis=0), grid, np.gradient(mapped, grid)).clip(0.1)
            means = np.array([np.interp(row, grid, mapped) for row in means])
        return replace(
            self,
            genes=self.genes[shared],
            reference=np.flatnonzero(np.isin(shared, self.reference)),
            means=means,
            variances=self.variances[shared] * slopes**2,
            factors=self.factors[:, shared] * slopes,
            weights=self.weights[shared] if len(self.weights) else self.weights,
        )

    def build_signature(self) -> tuple[Ints, Signature]:
        """Build the signature of the classes, with the indices of the columns that it uses."""
        selected, variances = select_genes(PooledMoments(self.means, self.variances), self.ranked)
        return selected, Signature.from_moments(
            self.means[:, selected], variances, self.factors[:, selected], self.ranked
        )

    def _estimate_cdf(self, grid: Floats, columns: Ints) -> Floats:
        """Estimate the fraction of the ranks of `columns` below each point of `grid`."""
        means = self.means[:, columns]
        z = (grid[:, None] - means.mean(axis=0)) / np.sqrt(
            self.variances[columns] + means.var(axis=0)
        )
        return (1 + np.tanh(0.85 * z).mean(axis=1)) / 2  # logistic, near the standard normal


def _compute_relative_levels(values: Floats, scale: str, reference: Ints) -> Floats:
    """Convert `values` on `scale` to log2 levels relative to the `reference` columns."""
    logs = compute_log_levels(values, scale)
    measured = np.maximum(np.isfinite(logs).sum(axis=0), 1)
    return normalize_to_reference(logs, reference, (np.nansum(logs, axis=0) / measured)[reference])


def _compute_loadings(
    common: Floats, y: Ints, rows: Mask, moments: PooledMoments, columns: Ints
) -> Floats:
    """Compute the loadings of `columns` on factors of `rows`, fitted to evenly spaced genes."""
    subset = np.arange(0, common.shape[1], -(-common.shape[1] // FACTOR_GENE_COUNT))
    residuals = moments.compute_residuals(common, y, subset)[rows] / np.sqrt(
        moments.variances[subset]
    )
    scores = compute_leading_factors(residuals, FACTOR_COUNT)
    parts = (columns[part] for part in iter_slices(len(columns), FACTOR_GENE_COUNT))
    loadings = np.hstack(
        [scores.T @ moments.compute_residuals(common, y, part)[rows] for part in parts]
    )
    return loadings / np.float32(max(len(scores) - len(moments.means), 1)) ** 0.5


def _summarize_scores(scores: Floats, y: Ints) -> tuple[float, Floats, Floats]:
    """Compute `reach`, `scatter` and `spreads` from held-out `scores` and their classes `y`."""
    sizes = np.bincount(y)
    centres = (y == np.arange(len(sizes))[:, None]) @ scores / sizes[:, None]
    reach = np.trace(centres - centres.mean(axis=0)) / (len(sizes) - 1)
    residuals = scores - centres[y]
    scatter = residuals.T @ residuals / len(y)
    scatter += (np.trace(scatter) / len(y) + 1e-6) * np.eye(len(sizes)) / len(sizes)
    squares = (residuals * np.linalg.solve(scatter, residuals.T).T).sum(axis=1) + 1e-12
    variances = (np.bincount(y, squares / squares.mean()) + PRIOR_SAMPLES) / (sizes + PRIOR_SAMPLES)
    return max(float(reach), 0.01), scatter, np.sqrt(variances / variances.mean())
