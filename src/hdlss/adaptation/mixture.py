"""Estimation of the class proportions and decision boundaries in an unlabelled cohort.

The scores of class k are taken to be normal, around ``origin + gain * vertices[k]``. A candidate
mix and a candidate separation of the classes fix the origin, the gain and the noise, through the
mean and variance of the scores. The candidates are then weighed by Bayes' rule, on three kinds of
evidence: the shape of the scores, their spread, and where they lie. None of these is safe alone.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from hdlss.solvers.calibration import softmax
from hdlss.utils.arrays import Floats

CANDIDATE_COUNT = 2_000
SINGLE_CLASS_PRIOR = 1 / 3  # the prior probability that a cohort holds a single class
SINGLE_CLASS_THRESHOLD = 0.5  # any lower, and the error on mixed cohorts rises quickly
SEPARATION_ERROR = 0.35  # the standard deviations of the logarithms of the separation
NOISE_ERROR = 0.25  # and of the noise, around what was expected
MAX_EFFECTIVE_SAMPLES = 30  # scores are not quite normal, so their shape counts for at most so many
MAX_SAMPLES = 200
ORIGIN_VARIANCE_INFLATION = 2  # the origin's variance counts twice, as its errors have long tails


@dataclass(frozen=True)
class MixturePrior:
    """The parameters expected from the training samples, in units of the scores."""

    vertices: Floats  # a row per class, with a mean of zero
    spreads: Floats  # of each class, with a mean square of one
    separation: float  # the gain over the noise
    noise: float
    origin: Floats
    origin_error: float


@dataclass(frozen=True)
class ClassMixture:
    shares: Floats  # of the classes in the cohort
    one_class: float  # the probability that it holds only one
    origin: Floats
    gain: float
    variance: float  # of a score around its class's mean, with that of the origin

    @property
    def is_single_class(self) -> bool:
        return self.one_class > SINGLE_CLASS_THRESHOLD


def estimate_mixture(scores: Floats, expected: MixturePrior) -> ClassMixture:
    """Estimate the mixture from `scores`, which have one column fewer than there are classes."""
    vertices, spreads = expected.vertices, expected.spreads
    (n, dimensions), mean = scores.shape, scores.mean(axis=0)
    shares, deviates, prior = _build_candidates(len(vertices))
    separation = expected.separation * np.exp(SEPARATION_ERROR * deviates)
    centres, lengths = shares @ vertices, (vertices**2).sum(axis=1)
    between = shares @ lengths - (centres**2).sum(axis=1)
    total = scores.var(axis=0).sum() + 1e-12
    noise = np.sqrt(total / (dimensions * shares @ spreads**2 + separation**2 * between))
    gain = separation * noise
    origins = mean - gain[:, None] * centres

    x = _subsample_scores(scores - mean)
    means = gain[:, None, None] * (vertices - centres[:, None])  # candidates x classes x dimensions
    deviations = noise[:, None, None] * spreads[:, None]
    squares = (x**2).sum(axis=1) - 2 * means @ x.T + (means**2).sum(axis=2, keepdims=True)
    joint = np.log(shares + 1e-300)[:, :, None] - dimensions * np.log(deviations)
    joint = joint - squares / (2 * deviations**2)
    top = joint.max(axis=1, keepdims=True)
    members = np.exp(joint - top)
    density = members.sum(axis=1, keepdims=True)
    single = shares.max(axis=1) == 1
    shape = (top + np.log(density)).mean(axis=(1, 2)) + single * _compute_anisotropy_gain(x)
    shape /= 1 / n + 1 / MAX_EFFECTIVE_SAMPLES

    spread = np.log(noise / expected.noise) ** 2 / (NOISE_ERROR**2 + 0.5 / n)
    location = ((origins - expected.origin) ** 2).sum(axis=1) / expected.origin_error**2
    weights = softmax(
        np.log(prior)
        + shape
        + _compute_t_log_density(spread, 1)
        + _compute_t_log_density(location, dimensions)
    )
    origin = weights @ origins
    origin_variance = weights @ ((origins - origin) ** 2).mean(axis=1)
    return ClassMixture(
        shares=weights @ (members / density).mean(axis=2),
        one_class=float(weights @ single),
        origin=origin,
        gain=float(weights @ gain),
        variance=float(weights @ noise**2 + ORIGIN_VARIANCE_INFLATION * origin_variance),
    )


def _build_candidates(n_classes: int) -> tuple[Floats, Floats, Floats]:
    """Build candidate proportions, a normal deviate of each one's separation, and priors."""
    deviates = np.array([NormalDist().inv_cdf((i + 0.5) / 7) for i in range(7)])
    if n_classes == 2:
        first = (np.arange(40) + 0.5) / 40
        mixes = np.c_[first, 1 - first]
    else:  # uniform among the mixes of all classes, and as often of only some of them
        rng = np.random.default_rng(0)
        mixes = rng.exponential(size=(CANDIDATE_COUNT // len(deviates), n_classes))
        present = rng.integers(2, n_classes, len(mixes))
        present[::2] = n_classes
        mixes *= rng.random(mixes.shape).argsort(axis=1) < present[:, None]
        mixes /= mixes.sum(axis=1, keepdims=True)
    sizes = np.array([n_classes, len(mixes)])
    prior = np.repeat([SINGLE_CLASS_PRIOR, 1 - SINGLE_CLASS_PRIOR] / sizes, sizes)
    mixes = np.vstack([np.eye(n_classes), mixes])
    return mixes.repeat(7, axis=0), np.tile(deviates, len(mixes)), prior.repeat(7)


def _compute_anisotropy_gain(centred: Floats) -> float:
    """Compute the log likelihood gain per row of `centred` from a non-spherical class."""
    variances = np.linalg.eigvalsh(centred.T @ centred).clip(0) + 1e-12
    variances /= variances.mean()
    fitted = 0.8 * variances + 0.2
    return float((variances - variances / fitted - np.log(fitted)).sum() / 2)


def _subsample_scores(scores: Floats) -> Floats:
    """Select at most MAX_SAMPLES rows of `scores`, independently of their order."""
    if len(scores) <= MAX_SAMPLES:
        return scores
    indices = (np.arange(MAX_SAMPLES) + 0.5) * len(scores) / MAX_SAMPLES
    return scores[scores[:, 0].argsort()[indices.astype(int)]]


def _compute_t_log_density(squares: Floats, dimensions: int, degrees_of_freedom: int = 3) -> Floats:
    """Compute the log density of Student's t, whose heavy tails yield to other evidence."""
    return -(degrees_of_freedom + dimensions) / 2 * np.log1p(squares / degrees_of_freedom)
