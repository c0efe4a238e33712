"""The performance on each of several cohorts while it was held out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hdlss.analysis.out_of_fold import OutOfFoldPredictions
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import BEST


@dataclass(frozen=True)
class CohortPerformance:
    """The performance of BEST on a cohort on which it was neither trained nor tuned."""

    name: str
    sample_count: int
    counts: dict[str, int]  # see `Task.count_samples`
    performance: Any  # the task's metrics


def assess_cohorts(
    dataset: AnalysisDataset, out_of_fold: OutOfFoldPredictions
) -> list[CohortPerformance]:
    """Assess each tested cohort of `dataset`, in order of name. One cohort gives an empty list."""
    if "cohort" not in dataset.columns:
        return []
    names, results = np.array(dataset.columns["cohort"], object)[out_of_fold.sample], []
    for name in sorted(set(names)):
        rows = names == name
        scores, y = out_of_fold.get_scores(BEST)[rows], out_of_fold.y[rows]
        counts = dataset.task.count_samples(y)
        stratum = np.zeros(len(y), int)  # as in the summary, the cohort's level does not count
        metrics = dataset.task.compute_metrics(scores, y, out_of_fold.unit[rows], strata=stratum)
        results.append(CohortPerformance(name, len(y), counts, metrics))
    return results
