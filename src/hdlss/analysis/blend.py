"""Model averaging, weighted by out-of-fold likelihood.

With few samples, the ranking of methods is mostly noise. An average that favours the better ones
has a lower error than the single best.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hdlss.solvers.calibration import softmax
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.validation.pipeline import CUSTOM, PipelineSpec
from hdlss.validation.scores import Scores

# A share is proportional to the out-of-fold likelihood to this power. At 1, one model dominates.
TEMPERING = 0.2
MIN_SHARE = 0.01  # a model with a smaller share is not worth fitting
# Classifiers set their thresholds on leave-one-out scores, which gene selection biases. The
# threshold on out-of-fold scores is unbiased but noisier, so the blend's moves halfway to it.
RECENTERING = 0.5

ScoresByMethod = dict[str, Scores]


@dataclass(frozen=True)
class BlendMember(Stored):
    """A method at one value of its grid."""

    method: str
    index: int  # in the grid
    share: float
    factor: float  # of its scores in the predictions: the share times the calibration slopes


@dataclass(frozen=True)
class Blend(Stored):
    """A weighted sum of the scores of several models."""

    members: list[BlendMember]
    offsets: Floats  # of each output

    def predict(self, scores: ScoresByMethod, rows: Ints | Mask) -> Floats:
        """Compute the calibrated scores of `rows` from the members' `scores`."""
        terms = (m.factor * scores[m.method].values[m.index, rows] for m in self.members)
        return self.offsets + sum(terms)

    def scale(self, share: float, factor: float) -> Blend:
        """Multiply the members' shares by `share`, and the predictions by `factor`."""
        members = [
            replace(m, share=m.share * share, factor=m.factor * factor) for m in self.members
        ]
        return Blend(members, self.offsets * factor)

    def transform(self, slope: float, intercept: Floats) -> Blend:
        """Multiply the predictions by `slope`, and add `intercept`."""
        scaled = self.scale(1, slope)
        return replace(scaled, offsets=scaled.offsets + intercept)

    @property
    def shares(self) -> dict[str, float]:
        """The total share of each method, in descending order."""
        shares: dict[str, float] = {}
        for member in self.members:
            shares[member.method] = shares.get(member.method, 0) + member.share
        return dict(sorted(shares.items(), key=lambda item: -item[1]))


class Blender:
    """Calibrates and weights models by their `scores` on the out-of-fold `rows`."""

    def __init__(self, scores: ScoresByMethod, rows: Mask) -> None:
        first = next(iter(scores.values()))
        self.scores, self.rows = scores, rows
        self.task, self.targets = first.task, first.get_targets(rows)

    def fit_blend(self, pipelines: Sequence[PipelineSpec]) -> Blend:
        """Average over the grid of each of `pipelines`, and then over the pipelines.

        The result must be one model that can be saved. So custom estimators are excluded, and if
        the pipelines differ in their steps, only those that share the best steps are averaged.
        """
        by_steps: dict[str, list[Blend]] = {}
        for pipeline in (pipeline for pipeline in pipelines if pipeline.method != CUSTOM):
            indices = range(len(self.scores[pipeline.name].grid))
            grid = [self.calibrate_member(pipeline.name, index) for index in indices]
            by_steps.setdefault(repr(pipeline.steps), []).append(self._average_blends(grid))
        best = min(map(self._average_blends, by_steps.values()), key=self.compute_loss)
        min_share = min(MIN_SHARE, max(member.share for member in best.members))
        members = [member for member in best.members if member.share >= min_share]
        total = sum(member.share for member in members)
        return self.recalibrate(Blend(members, best.offsets).scale(1 / total, 1 / total))

    def calibrate_member(self, method: str, index: int) -> Blend:
        """Calibrate the model of `method` at the grid position `index`.

        Its leave-one-out scores had the rest of a sample's group in the training set, which
        favours the larger class. So with groups it is recentred.
        """
        scores, recentering = self.scores[method].values[index, self.rows], self.targets.is_grouped
        slope, intercept = self.task.fit_calibration(scores, self.targets, recentering)
        return Blend([BlendMember(method, index, 1.0, slope)], intercept)

    def recalibrate(self, blend: Blend) -> Blend:
        """Calibrate the predictions of `blend` as a whole."""
        slope, intercept = self.task.fit_calibration(self.predict(blend), self.targets, RECENTERING)
        return blend.transform(slope, intercept)

    def shrink(self, blend: Blend) -> Blend:
        """Shrink the calibrated predictions of `blend` by how few samples they rest on."""
        return blend.transform(*self.task.compute_shrinkage(self.predict(blend), self.targets))

    def predict(self, blend: Blend) -> Floats:
        """Compute the predictions of `blend` for the blender's rows."""
        return blend.predict(self.scores, self.rows)

    def compute_loss(self, blend: Blend) -> float:
        """Compute the mean negative log likelihood of `blend`."""
        return self.task.compute_loss(self.predict(blend), self.targets)

    def compute_mean_row_loss(self, blend: Blend) -> float:
        """Average `Task.compute_row_losses` of `blend`, such as its Brier score."""
        losses = self.task.compute_row_losses(self.predict(blend), self.targets)
        weights = self.task.compute_weights(self.targets.y) * self.targets.weights
        return float(np.average(losses, weights=weights))

    def _average_blends(self, blends: list[Blend]) -> Blend:
        """Average `blends`, weighted by their tempered likelihoods."""
        losses = np.array([self.compute_loss(blend) for blend in blends])
        shares = softmax(-TEMPERING * self.targets.unit_count * losses).tolist()
        parts = [blend.scale(share, share) for blend, share in zip(blends, shares, strict=True)]
        offsets = np.sum([part.offsets for part in parts], axis=0)
        return Blend([member for part in parts for member in part.members], offsets)
