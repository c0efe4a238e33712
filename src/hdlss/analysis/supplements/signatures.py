"""Published signatures, assessed on the folds of the analysis and compared with its model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from hdlss.analysis.gene_lists import resolve_gene_list
from hdlss.analysis.options import Options
from hdlss.analysis.out_of_fold import OutOfFoldPredictions, compute_nested_predictions
from hdlss.analysis.summary import assess_scores
from hdlss.data.genes import match_genes
from hdlss.data.readers.gene_sets import read_weights
from hdlss.errors import InputError
from hdlss.metrics.comparison import Estimate
from hdlss.storage.archive import Stored
from hdlss.tasks.contract import Targets
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.text_format import quote_text
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import BEST, CUSTOM, PipelineSpec, Steps
from hdlss.validation.plan import OUTER, CrossValidationPlan, Split
from hdlss.validation.preparation import PreparedSplit
from hdlss.validation.scores import cross_validate

MAX_JACKKNIFE_GROUPS = 50


@dataclass(frozen=True)
class SignaturePredictions(Stored):
    """A signature's calibrated predictions for the out-of-fold rows of the analysis."""

    name: str
    mode: str  # "weighted" or "refitted"
    listed_count: int
    found_count: int
    scores: Floats


def score_signatures(
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    pipelines: Sequence[PipelineSpec],
    options: Options,
    map_function: Callable = map,
) -> list[SignaturePredictions]:
    """Score each file of `options.signature` in the outer splits of `plan`."""
    paths = [Path(path) for path in dict.fromkeys(options.signature or [])]
    signatures = [read_signature(path, dataset) for path in paths]  # fail before any fit
    pipelines = [p for p in pipelines if not p.panel and p.method != CUSTOM]
    normalization = list(takewhile(lambda step: step[0] != "standardize", pipelines[0].steps))
    stems = [path.name.partition(".")[0] for path in paths]
    results: list[SignaturePredictions] = []
    for stem, (genes, weights, counts) in zip(stems, signatures, strict=True):
        restricted = replace(dataset, listed=genes)
        if weights is None:
            all_scores = cross_validate(restricted, plan, pipelines, map_function)
            scores = compute_nested_predictions(all_scores, pipelines).get_scores(BEST)
        else:
            scores = _score_weights(restricted, plan, normalization, weights, map_function)
        name = stem if stems.count(stem) == 1 else f"{stem}_{len(results) + 1}"
        mode = "refitted" if weights is None else "weighted"
        results.append(SignaturePredictions(name, mode, *counts, scores))
    return results


def read_signature(
    path: Path, dataset: AnalysisDataset
) -> tuple[Ints, Floats | None, tuple[int, int]]:
    """Return the signature's gene indices, any weights of all genes, and (listed, found) counts."""
    if not path.is_file():
        raise InputError(f"--signature: there is no file {path}")

    def count_known(ids: Sequence[str]) -> int:
        distinct = list(dict.fromkeys(filter(None, map(str.strip, ids))))
        return int(match_genes(dataset.genes, distinct, dataset.aliases).found.sum())

    weights = read_weights(path, count_known)
    source = str(path) if weights is None else list(weights)
    genes, absent = resolve_gene_list(source, dataset, f"--signature {quote_text(path.name)}")
    if weights is None:
        return genes, None, (len(genes) + len(absent), len(genes))
    match = match_genes(dataset.genes, list(weights), dataset.aliases)
    targets, by_gene = match.target[genes], np.zeros(len(dataset.genes))
    # Several probes of one gene share its weight.
    by_gene[genes] = np.array(list(weights.values()))[targets] / np.bincount(targets)[targets]
    return genes, by_gene, (len(weights), int(match.found.sum()))


def _score_weights(
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    normalization: Steps,
    weights: Floats,
    map_function: Callable,
) -> Floats:
    """Sum the normalised log values with fixed `weights`.

    Each training set only calibrates that sum: it gives the direction, slope and intercept.
    """
    task, steps = dataset.task, [*normalization, ("standardize", {"unit_sd": False})]

    def predict(split: Split) -> Floats:
        prepared = PreparedSplit(dataset, split, steps)
        (training, test), y = prepared.gene_space, dataset.y[split.train]
        train_sums, test_sums = (X @ weights[prepared.genes] for X in (training.X, test))
        covariances = (train_sums * task.compute_weights(y)) @ task.compute_residuals(y)
        # The least-squares slope, since a task's calibration may shrink its own slope towards 1.
        direction = covariances / (train_sums @ train_sums or 1)
        targets = Targets(y, split.train, plan.units[split.train], np.zeros_like(split.train))
        slope, intercept = task.fit_calibration(np.outer(train_sums, direction), targets)
        return slope * np.outer(test_sums, direction) + intercept

    outer = [split for split in plan.splits if split.inner_of[0] == OUTER]
    return np.concatenate(list(map_function(predict, outer[:1] if plan.has_test_set else outer)))


def build_signature_table(
    signatures: list[SignaturePredictions], baseline: Floats, out_of_fold: OutOfFoldPredictions
) -> list[dict[str, Any]]:
    """Build a row per signature, with its primary metric minus that of the `baseline` scores."""
    task, table = out_of_fold.task, []
    for signature in signatures:
        difference = estimate_difference(signature.scores, baseline, out_of_fold)
        low, high = difference.compute_interval()
        table.append(
            {
                "signature": signature.name,
                "mode": signature.mode,
                "genes_listed": signature.listed_count,
                "genes_found": signature.found_count,
                "metric": task.primary_metric,
                **task.get_primary(assess_scores(signature.scores, out_of_fold))._asdict(),
                "difference": difference.mean,
                "difference_low": low,
                "difference_high": high,
                "p_value": difference.p,
            }
        )
    return table


def estimate_difference(
    first: Floats, second: Floats, out_of_fold: OutOfFoldPredictions
) -> Estimate:
    """Estimate the primary metric of the scores `first` minus that of `second`.

    The variance is that of a paired jackknife over groups of units, inflated for overlapping
    training sets. The standard error is at least one unit, since agreement is no certainty.
    """

    def compute_difference(rows: Mask | slice) -> float:
        a, b = (assess_scores(scores, out_of_fold, rows) for scores in (first, second))
        return out_of_fold.task.get_primary(a).value - out_of_fold.task.get_primary(b).value

    unit_index = np.unique(out_of_fold.unit, return_inverse=True)[1]
    if not unit_index.any():
        return Estimate(compute_difference(slice(None)), np.nan, 0)
    groups = unit_index % MAX_JACKKNIFE_GROUPS
    replicates = np.array([compute_difference(groups != group) for group in np.unique(groups)])
    variance = np.nanvar(replicates) if np.isfinite(replicates).any() else np.nan
    se = np.sqrt(out_of_fold.inflation * (len(replicates) - 1) * variance)
    se = max(float(se), 1 / out_of_fold.targets.unit_count)
    return Estimate(compute_difference(slice(None)), se, len(replicates) - 1)
