"""Distances of samples from a model's training data that hold across platforms.

Each gene has an unknown level on a new platform, so `NoveltyDetector` does not apply. What remains
is compared with the profile, on the common scale. Every distance is 1 at its limit.
"""

from statistics import NormalDist

import numpy as np

from hdlss.adaptation.profile import Profile
from hdlss.adaptation.signature import Signature
from hdlss.utils.arrays import Floats, Ints

NOISE_ALPHA = 0.001  # the share of the samples of pure noise that pass
MIN_RETAINED_STRUCTURE = 0.2  # a sample need never have more than this share of the training one
RETAINED_PATTERN = 0.75  # the share of the cosine with its class that a sample keeps in a transfer
SUFFICIENT_COSINE = 0.3  # however clear the classes were, as the platform may be far noisier
# Up to this share of the upper quartile of its class's cosines, a sample's odds are limited.
# The limit's logarithm grows by a factor of e with each transition beyond that share.
ATYPICAL_COSINE_RATIO, MAX_ATYPICAL_ODDS, ATYPICAL_TRANSITION = 0.75, 4.0, 0.01
OUTLIER_DEVIATIONS = 3.0
MIN_OUTLIER_RATIO = 1.2  # of the squared residuals
EPSILON = 1e-12


def compute_noise_distances(
    values: Floats, profile: Profile, columns: Ints, sample_count: int, is_cohort: bool
) -> Floats:
    """Measure how little the rows of `values` follow any pattern of the profile's `columns`.

    The patterns are the genes' levels, the class differences and the principal components. If the
    gene ids of a row are permuted, its squared projection on them has a chi-squared distribution.
    The profile was fitted to `sample_count` samples.
    """
    basis = _build_basis(profile, columns)
    centred = values - values.mean(axis=1, keepdims=True)
    statistics = ((centred @ basis) ** 2).sum(axis=1) / (centred.var(axis=1) + EPSILON)
    # Few genes, or centred ones without correlations, cannot be told from noise in training either.
    means, variance = profile.means[:, columns], profile.variances[columns].mean()
    signal = means.mean(axis=0).var() + profile.reach**2 * means.var(axis=0).mean()
    signal = np.maximum(signal - len(means) * variance / sample_count, 0)
    expected = len(columns) * signal / (signal + variance)
    limit = _compute_chi2_quantile(1 - NOISE_ALPHA, basis.shape[1])
    limit = min(limit, float(MIN_RETAINED_STRUCTURE * expected))
    if is_cohort and (median := np.median(statistics)) > _compute_chi2_quantile(
        0.9, basis.shape[1]
    ):
        limit = min(limit, MIN_RETAINED_STRUCTURE * median)  # the platform keeps little structure
    return np.sqrt(limit / (statistics + EPSILON))


class ClassPatterns:
    """The cosines of samples with the classes of `signature`, whose genes have these `variances`.

    Where the classes overlap in training, a low cosine is normal and has no consequence.
    """

    def __init__(self, profile: Profile, signature: Signature, variances: Floats) -> None:
        self._signature = signature
        self._differences = signature.remove_nuisance(signature.differences)
        self._weights = signature.differences.var(axis=0) / signature.variances
        self._squared_norms = self._differences**2 @ self._weights
        signal = self._squared_norms.mean()
        self._expected = np.sqrt(signal / (signal + variances @ self._weights))
        # The held-out scatter is on all genes. Fewer scatter at least as independent genes do.
        variance = max(np.diag(profile.scatter).mean(), (signature.weights**2 @ variances).mean())
        variation = np.sqrt(variance) / (profile.reach * (1 - 1 / len(self._differences)))
        # The pattern of a training sample two standard deviations below the mean, over the mean.
        self._weakest = 1 - 2 * variation

    def compute_distances(self, values: Floats, is_cohort: bool) -> Floats:
        """Measure how little each row of `values` shows the pattern of any class."""
        if self._weakest <= 0:
            return np.zeros(len(values))
        limit = min(RETAINED_PATTERN * self._weakest * self._expected, SUFFICIENT_COSINE)
        cosines = self._compute_cosines(values).max(axis=1)
        if is_cohort and (passes := cosines >= limit).mean() >= 0.5:
            shifted = values - self._estimate_shift(values[passes])
            cosines = np.maximum(cosines, self._compute_cosines(shifted).max(axis=1))
        elif is_cohort:  # most of it is foreign, so there is no benefit of the doubt
            limit = self._weakest * self._expected
        return ((self._expected - cosines) / (self._expected - limit)).clip(0)

    def compute_max_log_odds(self, values: Floats) -> Floats:
        """Limit the log odds of rows of the cohort `values` that are atypical of their class.

        A class that the model has not seen may be closer to one class than to the others, and so
        would get confident calls. Its cosines are below those of the true members.
        """
        if self._weakest <= 0:
            return np.full(len(values), np.inf)
        cosines = self._compute_cosines(values - self._estimate_shift(values))
        nearest, ratios = cosines.argmax(axis=1), cosines.max(axis=1).clip(EPSILON)
        for k in np.unique(nearest):
            ratios[nearest == k] /= np.quantile(ratios[nearest == k], 0.75)
        excess = (ratios - min(ATYPICAL_COSINE_RATIO, 2 * self._weakest)).clip(0, 1)
        return np.log(MAX_ATYPICAL_ODDS) * np.exp(excess / ATYPICAL_TRANSITION)

    def _compute_cosines(self, values: Floats) -> Floats:
        """Compute the cosine of each row of `values` with each class."""
        deviations = self._signature.remove_nuisance(values - self._signature.centre)
        norms = np.sqrt(np.outer(deviations**2 @ self._weights, self._squared_norms)) + EPSILON
        return (deviations * self._weights) @ self._differences.T / norms

    def _estimate_shift(self, values: Floats) -> Floats:
        """Estimate the platform's shift of each gene from the clearer half of each class."""
        cosines, signature = self._compute_cosines(values), self._signature
        nearest, shifts = cosines.argmax(axis=1), []
        for k in np.unique(nearest):
            is_clear = (nearest == k) & (cosines[:, k] >= np.median(cosines[nearest == k, k]))
            shifts.append(values[is_clear].mean(axis=0) - signature.differences[k])
        return np.mean(shifts, axis=0) - signature.centre


def compute_outlier_distances(values: Floats, profile: Profile, columns: Ints) -> Floats:
    """Measure how much further each row of `values` is from the patterns than its cohort is.

    Fourth powers of the residuals emphasize a few large ones, such as an unknown class's markers.
    The spread is estimated below the median, so that up to a third of the cohort may be foreign.
    """
    basis = _build_basis(profile, columns)
    centred = values - values.mean(axis=1, keepdims=True)
    residuals = centred - centred @ basis @ basis.T
    residuals -= np.median(residuals, axis=0)
    logs = np.log(np.sqrt((residuals**4).mean(axis=1)) + EPSILON)
    low, median = np.quantile(logs, [NormalDist().cdf(-1), 0.5])
    chance = np.sqrt(2 / max(len(columns) - basis.shape[1], 1))  # the SD of the log of a variance
    spread = max(median - low, chance) * (1 + 4 / len(values))
    return ((logs - median) / max(OUTLIER_DEVIATIONS * spread, np.log(MIN_OUTLIER_RATIO))).clip(0)


def _build_basis(profile: Profile, columns: Ints) -> Floats:
    """Build orthonormal, centred columns that span the class means and factors of `columns`."""
    patterns = np.vstack(
        [np.ones(len(columns)), profile.means[:, columns], profile.factors[:, columns]]
    )
    return np.linalg.qr(patterns[: max(2, len(columns) // 2)].T.astype(float))[0][:, 1:]


def _compute_chi2_quantile(probability: float, degrees_of_freedom: int) -> float:
    """Approximate the chi-squared quantile by Wilson and Hilferty's cube root, without SciPy."""
    variance = 2 / (9 * max(degrees_of_freedom, 1))
    return degrees_of_freedom * NormalDist(1 - variance, variance**0.5).inv_cdf(probability) ** 3
