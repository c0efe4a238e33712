"""Selection of a method's grid value from its out-of-fold scores."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.validation.plan import OUTER, get_tuning_level
from hdlss.validation.scores import Scores


@dataclass(frozen=True)
class TuningResult:
    """A value of a method's grid, with the calibration of its scores."""

    scores: Scores
    index: int  # in the grid
    offsets: Floats  # grid x outputs, added to the scores
    slope: float

    def shift_scores(self, rows: Ints | Mask) -> Floats:
        """Return the scores of `rows` at every grid value, with the offsets added."""
        return self.scores.values[:, rows] + self.offsets[:, None]

    def predict(self, rows: Ints | Mask) -> Floats:
        """Return the calibrated scores of `rows` at the selected grid value."""
        return self.slope * self.shift_scores(rows)[self.index]


def tune_grid(scores: Scores, rows: Mask, balanced: bool) -> TuningResult:
    """Select the grid value of `scores` that performs best on `rows`."""
    candidates, targets = scores.values[:, rows], scores.get_targets(rows)
    return TuningResult(scores, *scores.task.select_candidate(candidates, targets, balanced))


def iter_outer_splits(scores: Scores, pooled: bool) -> Iterator[tuple[Mask, Mask]]:
    """Yield the test rows and the tuning rows of each outer split of `scores`.

    If `pooled`, all repeats of a fixed test set share their tuning rows.
    """
    rows, pooled = scores.rows, pooled and scores.has_test_set
    repeats, folds, inner_of = (rows[name].copy() for name in ("repeat", "fold", "inner_of"))
    is_outer = inner_of == OUTER
    for repeat in np.unique(repeats[is_outer]):
        in_repeat = repeats == repeat
        for fold in np.unique(folds[is_outer & in_repeat]):
            yield is_outer & in_repeat & (folds == fold), (inner_of == fold) & (in_repeat | pooled)


def select_final_rows(scores: Scores) -> Mask:
    """Select the rows of `scores` that tune the final model: those of all training samples."""
    return scores.rows["inner_of"] == get_tuning_level(scores.has_test_set)
