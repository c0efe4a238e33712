"""What the tasks with a single, continuous score share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from hdlss.analysis.options import Options
from hdlss.errors import InputError
from hdlss.metrics.intervals import Interval
from hdlss.model.outputs import build_output
from hdlss.utils.arrays import Floats
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import BEST

if TYPE_CHECKING:
    from hdlss.analysis.state import AnalysisState

CLASS_OPTIONS = ("classes", "positive", "sensitivity", "specificity", "prevalence")


def check_options(dataset: AnalysisDataset, options: Options) -> None:
    """Raise an InputError if one of `options` concerns classes."""
    for name in (name for name in CLASS_OPTIONS if getattr(options, name) is not None):
        raise InputError(
            f"{name} applies to a label of classes, not to a {dataset.task.name} analysis; "
            "leave it out"
        )


def finalize(state: AnalysisState) -> AnalysisState:
    """Return `state`, whose model is complete already."""
    return state


def describe_genes(state: AnalysisState) -> dict[str, Any]:
    """Build the columns of each gene's own association with the outcome."""
    return {name: getattr(state.genes, name) for name in ("direction", "effect_size", "difference")}


def apply_fold_outputs(state: AnalysisState, function: Callable[[Any, Floats], Any]) -> Floats:
    """Evaluate ``function(output, scores)`` on the test rows of each outer split.

    Each `output` is calibrated on the inner folds of its split, as the saved model's is on all.
    """
    out_of_fold, output = state.out_of_fold, build_output(state.cohort.task)
    scores = out_of_fold.get_scores(BEST)
    parts = [
        function(
            output.calibrate(tuning.scores, tuning.targets), scores[out_of_fold.split == split]
        )
        for split, tuning in enumerate(out_of_fold.tuning)
    ]
    return np.concatenate(parts)


def tabulate_statistics(statistics: dict[str, Interval | float]) -> dict[str, Any]:
    """Build a row for each of `statistics`. A plain number has no limits."""
    rows = [x if isinstance(x, Interval) else (x, np.nan, np.nan) for x in statistics.values()]
    columns = np.array(rows, float).T
    return {"statistic": list(statistics), **dict(zip(Interval._fields, columns, strict=True))}
