"""Nested blending of the assays' out-of-fold predictions.

Scores are stacked as assays x rows x outputs, with NaN where a sample lacks an assay. Each
combination of assays has its own weights, so a missing assay needs no imputation.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hdlss.analysis.blend import TEMPERING
from hdlss.analysis.out_of_fold import OutOfFoldPredictions, TuningScores
from hdlss.analysis.state import AnalysisState
from hdlss.assays.folds import index_samples, merge_groupings
from hdlss.model.assays import AssayWeights, encode_combinations, reject_samples
from hdlss.solvers.calibration import softmax
from hdlss.tasks.contract import Targets, Task
from hdlss.utils.arrays import Floats, Ints
from hdlss.validation.folds import MIN_UNITS_PER_STRATUM
from hdlss.validation.pipeline import BEST


@dataclass(frozen=True)
class Stacking:
    """The blend of the assays, cross-validated and fitted for the final model."""

    samples: list[str]  # of any assay
    out_of_fold: OutOfFoldPredictions  # its methods are BEST and the assays
    weights: AssayWeights


def stack_assays(states: Mapping[str, AnalysisState]) -> Stacking:
    """Blend BEST of each of `states` in every outer fold, by that fold's tuning rows alone."""
    ids, rows = index_samples({name: state.cohort for name, state in states.items()})
    units = merge_groupings([(rows[name], s.plan.units) for name, s in states.items()], len(ids))
    parts = [(state.out_of_fold, rows[name]) for name, state in states.items()]
    first, task = parts[0][0], parts[0][0].task

    keys = [each.split * len(ids) + index[each.sample] for each, index in parts]
    targets = [_reindex_targets(each.targets, index, units) for each, index in parts]
    scores, joint, key = _align_rows([each.get_scores(BEST) for each, _ in parts], targets, keys)
    called = _align_rows([each.is_called[:, None] for each, _ in parts], targets, keys)[0][..., 0]
    split, is_rejected = key // len(ids), called == 0
    # As in prediction, an assay that rejects a sample is left out, unless all of them do.
    usable = np.where((is_rejected & (called == 1).any(axis=0))[..., None], np.nan, scores)

    blended, tunings = np.empty(scores.shape[1:]), []
    for number in range(len(first.tuning)):
        tuning = _align_tuning([(each.tuning[number], index) for each, index in parts], units)
        test = usable[:, split == number]
        codes = np.union1d(encode_combinations(test), encode_combinations(tuning[0]))
        weights = fit_assay_weights(task, *tuning, codes)
        blended[split == number] = weights.combine_scores(test)
        tunings.append(_blend_tuning(weights, *tuning))
    final_scores, final_targets = _align_tuning(
        [(each.final_tuning, index) for each, index in parts], units
    )
    weights = fit_assay_weights(task, final_scores, final_targets, range(1, 2 ** len(parts)))
    out_of_fold = OutOfFoldPredictions(
        task=task,
        methods=[BEST, *states],
        scores=np.concatenate([blended[None], scores]),
        sample=joint.sample,
        y=joint.y,
        unit=joint.unit,
        repeat=split // first.fold_count,
        split=split,
        shares=first.shares,
        tuning=tunings,
        final_blend=first.final_blend,
        final_tuning=_blend_tuning(weights, final_scores, final_targets),
        called=~reject_samples(is_rejected, ~np.isnan(called)),
    )
    return Stacking(ids, out_of_fold, weights)


def fit_assay_weights(
    task: Task, scores: Floats, targets: Targets, codes: Iterable[int]
) -> AssayWeights:
    """Fit the weights of the combinations with these `codes` on the rows that have all of it.

    The candidates are the calibrated means of each subset of the combination. They are averaged by
    their tempered likelihood, as methods are. With too few rows, the assays count equally.
    Each assay's class boundaries already allow for small classes, so they are not refitted.
    """
    assay_count, available = len(scores), encode_combinations(scores)
    factors = np.zeros((2**assay_count, assay_count))
    offsets = np.zeros((2**assay_count, scores.shape[2]))
    for code in codes:
        assays = [a for a in range(assay_count) if code >> a & 1]
        rows = available & code == code
        own = targets.select_rows(rows)
        factors[code, assays] = 1 / len(assays)
        if len(assays) == 1 or not _has_enough_units(task, targets, rows):
            continue
        candidates, intercepts, losses = [], [], []
        for subset in (s for size in range(len(assays)) for s in combinations(assays, size + 1)):
            mean = scores[list(subset)][:, rows].mean(axis=0)
            slope, intercept = task.fit_calibration(mean, own, recentering=0)
            candidates.append(np.isin(range(assay_count), subset) * slope / len(subset))
            intercepts.append(intercept)
            losses.append(task.compute_loss(slope * mean + intercept, own))
        shares = softmax(-TEMPERING * own.unit_count * np.array(losses))
        factors[code], offsets[code] = shares @ np.array(candidates), shares @ np.array(intercepts)
        blended = offsets[code] + np.tensordot(factors[code, assays], scores[assays][:, rows], 1)
        shrinkage, _ = task.compute_shrinkage(blended, own)
        factors[code] *= shrinkage
        offsets[code] *= shrinkage
    return AssayWeights(factors, offsets)


def _blend_tuning(weights: AssayWeights, scores: Floats, targets: Targets) -> TuningScores:
    """Combine the assays' tuning `scores` by `weights`."""
    return TuningScores(weights.combine_scores(scores), targets, np.zeros(len(targets.y), int))


def _has_enough_units(task: Task, targets: Targets, rows: np.ndarray) -> bool:
    """Test whether `rows` hold enough units of every set that `task` requires."""
    required = task.get_required_sets(targets.y).values()
    return all(len(set(targets.unit[rows & each])) >= MIN_UNITS_PER_STRATUM for each in required)


def _reindex_targets(targets: Targets, index: Ints, units: Ints) -> Targets:
    """Replace the samples and units of one assay's `targets` by those among all samples."""
    return Targets(targets.y, index[targets.sample], units[index[targets.sample]], targets.cohort)


def _align_tuning(parts: list[tuple[TuningScores, Ints]], units: Ints) -> tuple[Floats, Targets]:
    """Stack the assays' tuning scores, with a row for each sample."""
    targets = [_reindex_targets(tuning.targets, index, units) for tuning, index in parts]
    return _align_rows([t.scores for t, _ in parts], targets, [t.sample for t in targets])[:2]


def _align_rows(
    values: list[np.ndarray], targets: list[Targets], keys: Sequence[Ints]
) -> tuple[Floats, Targets, Ints]:
    """Stack the assays' `values` with a row for each distinct key, averaging repeated keys.

    Also returns the targets and the key of each row.
    """
    distinct, first = np.unique(np.concatenate(keys), return_index=True)
    stacked = np.full((len(values), len(distinct), values[0].shape[1]), np.nan)
    for layer, own_values, own_keys in zip(stacked, values, keys, strict=True):
        present, inverse, counts = np.unique(own_keys, return_inverse=True, return_counts=True)
        sums = np.zeros((len(present), stacked.shape[2]))
        np.add.at(sums, inverse, own_values)
        layer[distinct.searchsorted(present)] = sums / counts[:, None]
    columns = zip(*((t.y, t.sample, t.unit, t.cohort) for t in targets), strict=True)
    return stacked, Targets(*(np.concatenate(column)[first] for column in columns)), distinct
