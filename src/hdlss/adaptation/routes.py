"""The two routes to a linear rule for another platform: for each sample alone, or for a cohort."""

from dataclasses import dataclass

import numpy as np

from hdlss.adaptation.mixture import ClassMixture, MixturePrior, estimate_mixture
from hdlss.adaptation.profile import Profile
from hdlss.adaptation.signature import LEADING_GENES
from hdlss.utils.arrays import Floats, Ints

# The effect of a transfer on the scores. Noise and drift are shares of the distance from the centre
# to a class's mean. All are round values that suit the cohorts of docs/predict.md.
RETAINED_SEPARATION = 0.85  # the share of the held-out separation of the classes that is left
ADDED_NOISE = 0.25
DRIFT = 0.15  # the error of the centre that the shifts of single genes do not explain
SINGLE_SAMPLE_DRIFT = 0.5  # the same for a single sample
SHIFT_VARIANCE_INFLATION = 4  # related genes shift together, which multiplies the variance
COMPACT_SHARE = 1 / 3  # of the compact signature in the rule for single samples


@dataclass(frozen=True)
class AdaptedRule:
    centre: Floats
    weights: Floats  # a row per class
    offsets: Floats

    def compute_logits(self, values: Floats) -> Floats:
        """Compute the logits of `values` on the common scale."""
        return (values - self.centre) @ self.weights.T + self.offsets


class Transfer:
    """A profile's signature on those of its columns that a new platform has.

    Its methods take values on the common scale, of the genes ``shared[selected]``, without NaN.
    """

    def __init__(self, profile: Profile, shared: Ints) -> None:
        self.profile = profile = profile.select_columns(shared)
        self.selected, self.signature = profile.build_signature()
        self.variances = profile.variances[self.selected]
        weights, n_classes = self.signature.weights, len(profile.means)
        scatter = profile.scatter + (weights * self.variances) @ weights.T  # more, with few genes
        plane = np.linalg.eigh(np.eye(n_classes) - 1 / n_classes)[1][:, 1:]
        variances, axes = np.linalg.eigh(plane.T @ scatter @ plane)
        # The classes' means, in units in which the scores have unit variance within a class.
        self.vertices = plane @ axes / np.sqrt(variances)
        self.radius = float(np.sqrt(self.vertices.var(axis=0).mean()))
        self.gain, self.noise = (
            RETAINED_SEPARATION * profile.reach,
            np.hypot(1, ADDED_NOISE * self.radius),
        )
        self._single_sample_variance = self.noise**2 + (SINGLE_SAMPLE_DRIFT * self.radius) ** 2
        self._leverage = ((self.vertices.T @ weights) ** 2).mean(axis=0)

    def build_sample_rule(self) -> AdaptedRule:
        """Build the rule for single samples, with the training decision boundaries.

        The boundary of one signature shifts between platforms. On ranks, it is therefore averaged
        with a compact one, whose shift has other causes.
        """
        centre, weights = self.signature.centre, self.signature.weights
        if self.profile.ranked:
            weights = weights + COMPACT_SHARE * (self.signature.compact_weights - weights)
        return self._build_rule(
            centre, weights, np.zeros(1), self.gain, self._single_sample_variance
        )

    def compute_shrinkage(self, values: Floats) -> Floats:
        """Compute a factor of at most 1 for each row's logits from `build_sample_rule`.

        The further `values` are from their training levels, the less certain is the boundary.
        """
        signature, shifts = self.signature, values - self.signature.centre
        class_component = shifts @ signature.weights.T @ signature.differences
        residuals = signature.remove_nuisance(shifts - class_component)
        excess = np.maximum((residuals**2 - self.variances) @ self._leverage, 0)
        return 1 / (1 + SHIFT_VARIANCE_INFLATION * excess / self._single_sample_variance)

    def fit_cohort_rule(self, values: Floats) -> tuple[AdaptedRule, ClassMixture]:
        """Refine the weights on the cohort `values`, and set the boundaries by its mixture."""
        mean = values.mean(axis=0, dtype=float)
        units = (
            np.ones(len(mean))
            if self.profile.ranked
            else self._compute_gene_scales(values.var(axis=0))
        )
        centred = (values - mean) * units
        weights = self.signature.weights
        mixture = self._estimate_mixture(mean, centred, weights)
        if not mixture.is_single_class:  # refining would make two classes of one
            weights = self.signature.refine_weights(centred)
            mixture = self._estimate_mixture(mean, centred, weights)
        return self._build_rule(
            mean, weights * units, mixture.origin, mixture.gain, mixture.variance
        ), mixture

    def count_concordant_genes(self, values: Floats) -> tuple[int, int]:
        """Count the leading genes that covary in `values` as in training, and all of them.

        Half do by chance. The leading genes are those that hold two thirds of the signal.
        """
        signature, centred = self.signature, values - values.mean(axis=0)
        weights, differences = signature.weights, signature.differences
        with_all = (centred @ weights.T).T @ centred
        with_others = with_all - weights * (centred**2).sum(axis=0)
        strength = (differences**2).sum(axis=0) / signature.variances
        ordered = np.argsort(-strength)
        count = np.searchsorted(strength[ordered].cumsum(), 2 / 3 * strength.sum()) + 1
        leading = ordered[: min(count, LEADING_GENES)]
        return int(((differences * with_others).sum(axis=0)[leading] > 0).sum()), len(leading)

    def _compute_gene_scales(self, variances: Floats) -> Floats:
        """Compute factors that move the cohort's `variances` towards the training proportions."""
        trained = self.variances + self.signature.differences.var(axis=0)
        ratios = variances / trained
        return (0.8 * ratios / (np.median(ratios) or 1) + 0.2) ** -0.5

    def _estimate_mixture(self, mean: Floats, centred: Floats, rule: Floats) -> ClassMixture:
        """Estimate the mixture from the scores by `rule`, with a prior from the signature."""
        signature, scores = self.signature, centred @ (self.vertices.T @ rule).T
        weights, shifts = self.vertices.T @ signature.weights, mean - signature.centre
        signature_scores, leverage = centred @ weights.T, self._leverage
        unit = (np.vdot(scores, scores) + 1e-12) / (abs(np.vdot(signature_scores, scores)) + 1e-12)
        # What the scores leave unexplained tells how the platform stretches and shifts the genes.
        slopes = np.linalg.pinv(signature_scores) @ centred
        stretch = np.sqrt(leverage @ (centred - signature_scores @ slopes).var(axis=0) + 1e-12)
        stretch /= np.sqrt(leverage @ self.variances + 1e-12)
        residuals = signature.remove_nuisance(shifts - (weights @ shifts) @ slopes)
        level = shifts.mean() * weights.sum(axis=1)  # which a panel's weights do not cancel
        drift = DRIFT * stretch * self.radius
        error = np.sqrt(leverage @ residuals**2 + 4 * np.mean(level**2) + drift**2)
        expected = MixturePrior(
            self.vertices,
            self.profile.spreads,
            separation=self.gain / self.noise,
            noise=unit * stretch,
            origin=-unit * weights @ shifts,
            origin_error=unit * error,
        )
        return estimate_mixture(scores, expected)

    def _build_rule(
        self, centre: Floats, weights: Floats, origin: Floats, gain: float, variance: float
    ) -> AdaptedRule:
        """Build the linear discriminant of the scores, for equally common classes."""
        offsets = -((origin + gain * self.vertices) ** 2).sum(axis=1) / (2 * variance)
        weights = gain / variance * self.vertices @ self.vertices.T @ weights
        return AdaptedRule(centre, weights, offsets - offsets.mean())
