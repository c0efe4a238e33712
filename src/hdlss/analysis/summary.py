"""Each method's nested performance, and which methods are statistically tied."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hdlss.analysis.out_of_fold import OutOfFoldPredictions
from hdlss.metrics.comparison import adjust_holm, compute_corrected_t
from hdlss.metrics.intervals import ALPHA
from hdlss.utils.arrays import Floats, Mask
from hdlss.validation.pipeline import BEST


@dataclass(frozen=True)
class Summary:
    """The comparison of the methods."""

    performances: dict[str, Any]  # the task's metrics: of BEST, then of the methods, best first
    p_values: dict[str, float]  # of each method against the leader, adjusted

    @property
    def leader(self) -> str:
        return list(self.performances)[1]

    @property
    def tied(self) -> list[str]:
        """The leader, and the methods that are not significantly worse."""
        return [method for method, p in self.p_values.items() if p > ALPHA]


def summarize_methods(out_of_fold: OutOfFoldPredictions) -> Summary:
    """Assess each method of `out_of_fold`, rank them by the primary metric, and compare them."""
    task, methods = out_of_fold.task, out_of_fold.methods
    metrics = {
        name: assess_scores(out_of_fold.get_scores(name), out_of_fold) for name in methods[1:]
    }
    metrics[BEST] = assess_best(out_of_fold)
    sign = -1 if task.higher_is_better else 1
    ranked = sorted(methods[1:], key=lambda name: sign * task.get_primary(metrics[name]).value)
    p_values = _compare_with_leader(out_of_fold, ranked)
    return Summary({name: metrics[name] for name in [BEST, *ranked]}, p_values)


def assess_best(out_of_fold: OutOfFoldPredictions, subset: Mask | bool = True) -> Any:
    """Assess BEST as the saved model calls: at its threshold, on the rows that pass its gate."""
    rows = out_of_fold.is_scored & subset
    options = {} if out_of_fold.calls is None else {"calls": out_of_fold.calls[rows]}
    return assess_scores(out_of_fold.get_scores(BEST), out_of_fold, rows, **options)


def assess_scores(
    scores: Floats,
    out_of_fold: OutOfFoldPredictions,
    rows: Mask | slice = slice(None),
    **options: Any,
) -> Any:
    """Compute the task's metrics of any calibrated `scores` for the `rows` of `out_of_fold`."""
    cohort, inflation = out_of_fold.cohort, out_of_fold.inflation
    y, units = out_of_fold.y[rows], out_of_fold.unit[rows]
    split = (out_of_fold.split if cohort is None else cohort)[rows]
    # Pooled over cohorts, a model would gain from following each cohort's mix of outcomes.
    strata = None if cohort is None else cohort[rows]
    return out_of_fold.task.compute_metrics(
        scores[rows], y, units, split, inflation, strata, **options
    )


def _compare_with_leader(out_of_fold: OutOfFoldPredictions, ranked: list[str]) -> dict[str, float]:
    """Test each of `ranked` against the first, paired by split or by a fixed test set's units.

    The leader was selected on the same data, so Holm's correction covers all pairs of methods.
    """
    task, targets, fold_count = out_of_fold.task, out_of_fold.targets, out_of_fold.fold_count
    parts = out_of_fold.split if fold_count > 1 else np.unique(targets.unit, return_inverse=True)[1]
    errors = [
        np.bincount(parts, task.compute_row_errors(out_of_fold.get_scores(method), targets))
        for method in ranked
    ]
    overlap = 1 / (fold_count - 1) if fold_count > 1 else 0
    pairs = zip(*np.triu_indices(len(ranked), 1), strict=True)  # the leader's come first
    adjusted = adjust_holm(
        [compute_corrected_t(errors[i] - errors[j], overlap).p for i, j in pairs]
    )
    return dict(zip(ranked, [1.0, *adjusted.tolist()], strict=False))
