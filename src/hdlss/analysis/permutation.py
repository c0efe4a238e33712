"""A permutation test of whether the values predict the target.

The statistic is the best cross-validated AUC of five fast linear models: centroids, plain and
shrunk by each of SHRINKAGE_THRESHOLDS, which detect many weak genes or a few strong ones, and ridge
regression, which detects a signal among correlated genes. For every permutation all five are
refitted and the best is selected again. The folds do not depend on the target, so the test is
exact. For a continuous target the AUC generalises to (1 + Spearman's correlation) / 2.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hdlss.analysis.targets.contract import Target
from hdlss.metrics.classification import compute_auc
from hdlss.solvers.permutations import encode_items, permute_labels
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.blocks import iter_slices

FOLD_COUNT = 5
SHRINKAGE_THRESHOLDS = (0.4, 0.6, 0.8)  # relative to the threshold that drops every gene
RIDGE_PENALTY = 0.1  # relative to the mean eigenvalue
MIN_UNIT_COUNT = 8  # paired units that allow 2**8 permutations
WEIGHT_BLOCK_SIZE = 80_000  # fits in the CPU cache


@dataclass(frozen=True)
class PermutationTest(Stored):
    aucs: Floats  # permutations x models; the first row is the observed target's
    min_p: float  # the fraction of permutations that are equivalent to the observed target
    scores: Floats  # out of fold, of the best model for the observed target: samples x contrasts

    @property
    def statistics(self) -> Floats:
        return self.aucs.max(axis=1)

    @property
    def excess(self) -> float:
        """The observed statistic minus the median over the permutations."""
        return float(self.statistics[0] - np.median(self.statistics))

    @property
    def permutations(self) -> int:
        return len(self.aucs) - 1

    @property
    def p(self) -> float:
        """The fraction of permutations that score at least as well. The mean AUC breaks ties."""
        best, mean = self.statistics.round(12), self.aucs.mean(axis=1).round(12)
        return float(np.mean((best > best[0]) | ((best == best[0]) & (mean >= mean[0]))))


def run_permutation_test(
    values: Floats, target: Target, units: Ints, strata: Ints, permutations: int, rng: Generator
) -> PermutationTest:
    """Test standardised `values`, permuting `target` within `strata` and keeping `units` whole."""
    values = values.astype(np.float32, copy=False)  # only the ranks of the scores matter
    fold = rng.permutation(units.max() + 1)[units] % FOLD_COUNT
    folds = [fold == index for index in np.unique(fold)]
    codes = permute_target(target.codes, units, strata, permutations, rng)
    contrasts = target.get_contrasts(codes)
    if contrasts.shape[1] == 2:  # the two are complementary
        contrasts = contrasts[:, 1:]
    targets = contrasts.reshape(-1, len(values))

    scorers = _compute_dense_scores, _compute_shrunken_scores
    scores = np.concatenate([score(values, targets, folds) for score in scorers])
    scores = scores.reshape(-1, *contrasts.shape)
    weights = contrasts.astype(float)
    attainable = np.maximum(compute_auc(weights, weights), 0.5 + 1e-9)  # 1 for indicators
    excess = [(compute_auc(model, weights) - 0.5) / (2 * attainable - 1) for model in scores]
    aucs = 0.5 + np.mean(excess, axis=2).T
    best = scores[aucs[0].argmax(), 0].T.copy()
    # The scores of each fold have an offset that depends on the targets of its training set.
    effects = np.column_stack([*folds, target.contrasts])
    offsets = effects[:, : len(folds)] @ np.linalg.lstsq(effects, best)[0][: len(folds)]
    return PermutationTest(aucs, float(target.find_equivalent(codes).mean()), best - offsets)


def permute_target(codes: Ints, units: Ints, strata: Ints, count: int, rng: Generator) -> Ints:
    """Return `codes` and `count` permutations of them, a row each.

    A unit's samples with equal targets may be replicates, so they are permuted as one block,
    unless there are fewer than MIN_UNIT_COUNT units.
    """
    blocks = encode_items(zip(units, codes, strata, strict=True))
    if units.max() + 1 < MIN_UNIT_COUNT:
        blocks = np.arange(len(codes))
    first = np.unique(blocks, return_index=True)[1]
    permuted = permute_labels(codes[first], units[first], strata[first], count, rng)
    _exchange_mixed_units(permuted, units[first], strata[first], rng)
    return permuted[:, blocks]


def _exchange_mixed_units(permuted: Ints, units: Ints, strata: Ints, rng: Generator) -> None:
    """Exchange the targets of units that have several, in all rows of `permuted` but the first.

    Without this, repeated measurements of a response would be compared only within a subject.
    Units are exchangeable if they have as many samples in each of the `strata`.
    """
    pools = defaultdict(list)
    for unit in np.flatnonzero(np.bincount(units) > 1):
        rows = np.flatnonzero(units == unit)
        if np.ptp(permuted[0, rows]):
            pools[tuple(np.sort(strata[rows]))].append(rows[strata[rows].argsort(kind="stable")])
    for pool in map(np.array, pools.values()):
        if np.ptp(np.sort(permuted[0, pool]), axis=0).any():  # or else it would change nothing
            for codes in permuted[1:]:
                codes[pool] = codes[rng.permutation(pool)]


def _compute_dense_scores(values: Floats, targets: Floats, folds: list[Mask]) -> Floats:
    """Compute the scores of plain centroids and of ridge regression, in the samples' span."""
    if values.shape[1] > len(values):
        eigenvalues, eigenvectors = np.linalg.eigh((values @ values.T).astype(float))
        values = eigenvectors * np.sqrt(eigenvalues.clip(0))
    scores = np.empty((2, *targets.shape))
    for test_mask in folds:
        centered = values - values[~test_mask].mean(axis=0, dtype=float)
        train, test = centered[~test_mask], centered[test_mask]
        shifts, scatter = targets[:, ~test_mask] @ train, train.T @ train
        scatter += (RIDGE_PENALTY * scatter.trace() / min(train.shape) or 1) * np.eye(len(scatter))
        scores[0][:, test_mask] = _project_normalized(test, shifts)
        scores[1][:, test_mask] = _project_normalized(test, np.linalg.solve(scatter, shifts.T).T)
    return scores


def _compute_shrunken_scores(values: Floats, targets: Floats, folds: list[Mask]) -> Floats:
    """Compute the scores of shrunken centroids, as thresholds x targets x samples.

    The first pass finds each target's largest shift, to which the thresholds are relative.
    """
    largest = np.full((len(folds), len(targets), 1), 1e-20, np.float32)
    for fold, _, shifts in _iter_centroid_shifts(values, targets, folds):
        block_maximum = np.abs(shifts, out=shifts).max(axis=1, keepdims=True)
        np.maximum(largest[fold], block_maximum, out=largest[fold])
    sums = [
        np.zeros((len(SHRINKAGE_THRESHOLDS), len(targets), test_mask.sum())) for test_mask in folds
    ]
    squares = np.zeros((len(folds), len(SHRINKAGE_THRESHOLDS), len(targets)))
    for fold, test, shifts in _iter_centroid_shifts(values, targets, folds):
        shifts *= 1 / largest[fold]
        weights = np.empty_like(shifts)
        for i, threshold in enumerate(SHRINKAGE_THRESHOLDS):
            np.subtract(shifts, shifts.clip(-threshold, threshold, out=weights), out=weights)
            sums[fold][i] += weights @ test.T
            squares[fold, i] += np.vecdot(weights, weights)
    scores = np.empty((len(SHRINKAGE_THRESHOLDS), *targets.shape))
    for test_mask, products, norms in zip(folds, sums, np.sqrt(squares), strict=True):
        scores[:, :, test_mask] = products / np.where(norms > 0, norms, 1)[:, :, None]
    return scores


def _iter_centroid_shifts(
    values: Floats, targets: Floats, folds: list[Mask]
) -> Iterator[tuple[int, Floats, Floats]]:
    """Yield (fold index, test samples, shifts) for each block of genes and each fold.

    A shift is a target's weighted sum over the training samples, computed as the total minus the
    fold's sum. Both arrays are centred on the training mean.
    """
    weights = targets.astype(np.float32)
    rows = [
        np.append(np.flatnonzero(test_mask), 0) for test_mask in folds
    ]  # the extra row will hold the mean
    mean_weights = [~test_mask / np.float32((~test_mask).sum()) for test_mask in folds]
    subtracted_weights = [
        np.column_stack([weights[:, test_mask], weights[:, ~test_mask].sum(axis=1)])
        for test_mask in folds
    ]
    for genes in iter_slices(values.shape[1], max(256, WEIGHT_BLOCK_SIZE // len(targets))):
        block = np.ascontiguousarray(values[:, genes])
        totals = weights @ block
        for fold, mean in enumerate(np.array(mean_weights) @ block):
            test = block[rows[fold]]
            test[-1] = mean
            shifts = subtracted_weights[fold] @ test
            yield fold, test[:-1] - mean, np.subtract(totals, shifts, out=shifts)


def _project_normalized(test: Floats, weights: Floats) -> Floats:
    """Project `test` on unit-length `weights`, so that the scores of different folds can be
    pooled.
    """
    norms = np.sqrt(np.vecdot(weights, weights))
    return weights @ test.T / np.where(norms > 0, norms, 1)[:, None]
