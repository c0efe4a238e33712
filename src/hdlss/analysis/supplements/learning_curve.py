"""The primary metric at smaller training sizes, and its extrapolation to twice the size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from hdlss.analysis.covariates import add_covariates
from hdlss.analysis.options import Options
from hdlss.analysis.out_of_fold import OutOfFoldPredictions, compute_nested_predictions
from hdlss.analysis.summary import assess_scores
from hdlss.errors import InputError
from hdlss.metrics.intervals import ALPHA, UNKNOWN
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.seeds import derive_rng
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import BEST, PipelineSpec
from hdlss.validation.plan import OUTER, CrossValidationPlan, Repeat, Split
from hdlss.validation.scores import cross_validate

TRAINING_FRACTIONS = (0.25, 0.4, 0.65)
EXTRAPOLATION_FACTORS = (1.25, 1.5, 1.75, 2)
MIN_TRAINING_SAMPLES = 3  # of each required set, such as a class
PRIOR_CURVE_COUNT = 100_000
MIN_EXPONENT, MAX_EXPONENT = 0.5, 3
MISFIT_SD = 0.01  # of a point from any curve of the family, on the square-root scale


@dataclass(frozen=True)
class LearningCurve(Stored):
    """BEST's predictions for the same out-of-fold rows, from subsampled training sets."""

    sizes: list[int]  # the mean number of training samples, ascending; the last is the full one
    scores: list[Floats]  # at each size but the last


def compute_learning_curve(
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    pipelines: Sequence[PipelineSpec],
    options: Options,
    map_function: Callable = map,
) -> LearningCurve:
    """Repeat the nested cross-validation of `plan` at each of TRAINING_FRACTIONS."""
    rng = derive_rng(options.seed, options.experiment, "learning curve")
    quantiles = [_draw_quantiles(dataset, plan.units, repeat, rng) for repeat in plan.repeats]
    required_sets = dataset.task.get_required_sets(dataset.y).values()
    full_size = _compute_training_size(plan.splits)
    scores: dict[int, Floats] = {}
    for fraction in TRAINING_FRACTIONS:
        splits = list(_subsample_splits(plan.splits, [q < fraction for q in quantiles]))
        size = _compute_training_size(splits)
        smallest = min(members[split.train].sum() for members in required_sets for split in splits)
        if size in [*scores, full_size] or smallest < MIN_TRAINING_SAMPLES:
            continue
        all_scores = cross_validate(dataset, plan, pipelines, map_function, splits)
        out_of_fold = compute_nested_predictions(all_scores, pipelines)
        if options.covariates:
            out_of_fold = add_covariates(out_of_fold, dataset, options.covariates)[0]
        scores[size] = out_of_fold.get_scores(BEST)
    if not scores:
        raise InputError(
            "there are too few samples to train on a part of them; leave out --learning-curve"
        )
    return LearningCurve([*scores, full_size], list(scores.values()))


def _draw_quantiles(
    dataset: AnalysisDataset, units: Ints, repeat: Repeat, rng: Generator
) -> Floats:
    """Rank the `units` at random within each fold and required set, scaled to [0, 1).

    The samples below any fraction are then a stratified subsample with whole units, and contain
    those below any smaller fraction. Each cell keeps one unit at any fraction, so finer strata,
    such as the quantiles of a response, would leave little to drop.
    """
    _, first_rows, unit_index = np.unique(units, return_index=True, return_inverse=True)
    required_sets = dataset.task.get_required_sets(dataset.y).values()
    strata = sum(number * members for number, members in enumerate(required_sets, 1))
    cells = np.column_stack([repeat.folds, strata])[first_rows]
    quantiles = np.zeros(len(cells))
    for cell in np.unique(cells, axis=0):
        members = np.flatnonzero((cells == cell).all(axis=1))
        ranks = rng.permutation(len(members))
        quantiles[members] = np.where(ranks > 0, ranks + rng.random(), 0) / len(members)
    return quantiles[unit_index]


def _subsample_splits(splits: list[Split], kept_by_repeat: list[np.ndarray]) -> Iterator[Split]:
    """Restrict training and tuning to the kept samples. The outer test sets stay whole."""
    for split in splits:
        is_kept = kept_by_repeat[split.repeat]
        rows = is_kept[split.test] | (split.inner_of == OUTER)
        if rows.any():
            test = {name: getattr(split, name)[rows] for name in ("test", "fold", "inner_of")}
            yield replace(split, train=split.train[is_kept[split.train]], **test)


def _compute_training_size(splits: list[Split]) -> int:
    return round(np.mean([len(split.train) for split in splits if split.inner_of[0] == OUTER]))


def build_learning_curve_table(
    curve: LearningCurve, out_of_fold: OutOfFoldPredictions
) -> list[dict[str, Any]]:
    """Build a row for each size of `curve`, and for each of EXTRAPOLATION_FACTORS."""
    task, best = out_of_fold.task, out_of_fold.get_scores(BEST)
    all_scores, constant = [*curve.scores, best], np.zeros_like(best) + best.mean(axis=0)
    *measured, chance = (
        task.get_primary(assess_scores(scores, out_of_fold)) for scores in [*all_scores, constant]
    )
    sample_losses = [
        out_of_fold.average_by_sample(task.compute_row_losses(scores, out_of_fold.targets))
        for scores in all_scores
    ]
    correlations = np.zeros((len(sample_losses),) * 2)
    if len(out_of_fold.samples) > 1:
        with np.errstate(invalid="ignore", divide="ignore"):
            correlations = np.nan_to_num(np.corrcoef(sample_losses))
    np.fill_diagonal(correlations, 1)

    def convert(values: Any) -> Floats:
        """Convert between the metric, whose best value is 1 or 0, and a loss."""
        return 1 - np.asarray(values) if task.higher_is_better else np.asarray(values)

    sizes = [*curve.sizes, *(round(factor * curve.sizes[-1]) for factor in EXTRAPOLATION_FACTORS)]
    fitted = convert(
        extrapolate_losses(sizes, convert(measured), correlations, float(convert(chance.value)))
    )
    return [
        {
            "training_samples": size,
            "metric": task.primary_metric,
            **(measured[index] if index < len(measured) else UNKNOWN)._asdict(),
            "fitted": median,
            "fitted_low": min(limits),
            "fitted_high": max(limits),
            "extrapolated": index >= len(measured),
        }
        for index, (size, (median, *limits)) in enumerate(zip(sizes, fitted, strict=True))
    ]


def extrapolate_losses(
    sizes: list[int], losses: Floats, correlations: Floats, chance_loss: float
) -> Floats:
    """Return the posterior median and 95% limits of the loss at each of `sizes`.

    `losses` has the value and limits measured at the first sizes. A few noisy points cannot
    identify a curve, so curves from a wide prior are weighted by their likelihood. Beyond the
    measured sizes, the limits include the sampling error of the samples that would be added.
    The result is NaN if a measurement is undefined or unbounded, as on a very small test set.
    """
    if not np.isfinite([*losses.flat, chance_loss]).all():
        return np.full((len(sizes), 3), np.nan)
    rng, count = np.random.default_rng(0), len(losses)
    ratios = np.array(sizes) / sizes[count - 1]
    curves = np.sqrt(chance_loss * _draw_prior_curves(ratios, rng))

    # On the square-root scale, the variance of a loss hardly depends on its value.
    roots, low, high = np.sqrt(losses.clip(0)).T
    sd = np.abs(high - low) / (2 * ndtri(1 - ALPHA / 2))
    covariance = correlations * np.outer(sd, sd) + MISFIT_SD**2 * np.eye(count)
    residuals = curves[:count] - roots[:, None]
    deviance = (residuals * np.linalg.solve(covariance, residuals)).sum(axis=0)
    weights = np.exp((deviance.min() - deviance) / 2)

    added_sd = sd[-1] * np.sqrt((ratios - 1).clip(0)) / ratios
    curves += added_sd[:, None] * rng.standard_normal(PRIOR_CURVE_COUNT)
    levels = [0.5, ALPHA / 2, 1 - ALPHA / 2]
    quantiles = np.quantile(curves, levels, axis=1, weights=weights, method="inverted_cdf")
    return quantiles.T.clip(0) ** 2


def _draw_prior_curves(ratios: Floats, rng: Generator) -> Floats:
    """Draw losses (ratios x curves) relative to chance, at sizes relative to the full one.

    A curve falls from 1 to a floor. Half of them follow a power law, as with noisy labels, and half
    a stretched exponential, as with separable classes.
    """
    level = rng.random(PRIOR_CURVE_COUNT) ** 2  # at the full size
    floor = level * rng.random(PRIOR_CURVE_COUNT) ** 2
    exponents = MIN_EXPONENT * (MAX_EXPONENT / MIN_EXPONENT) ** rng.random(PRIOR_CURVE_COUNT)
    growth = ratios[:, None] ** exponents
    excess = (level - floor) / (1 - floor)
    power_law, exponential = 1 / (1 + (1 / excess - 1) * growth), excess ** np.sqrt(growth)
    return floor + (1 - floor) * np.where(np.arange(PRIOR_CURVE_COUNT) % 2, power_law, exponential)
