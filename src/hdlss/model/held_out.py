"""A model's cross-validation results, for comparison with new samples."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from hdlss.metrics.classification import Performance, compute_log_odds
from hdlss.metrics.intervals import Interval
from hdlss.storage.archive import Stored, require
from hdlss.utils.arrays import Floats, Ints


@dataclass(frozen=True)
class HeldOutScores(Stored, kind="held_out_scores"):
    """The samples are sorted by class and score, and have no ids."""

    logits: Annotated[Floats, "samples classes"]  # means over the repeats
    y: Annotated[Ints, "samples"]
    figures: Annotated[Floats, "3 3"]  # the error, balanced error and AUC, each with its interval
    recalls: Annotated[Floats, "classes 3"]  # -1 stands for a figure that is not known

    def check(self) -> None:
        require(np.isin(self.y, range(len(self.recalls))).all(), "a sample has no class")

    @classmethod
    def from_logits(cls, logits: Floats, y: Ints, estimate: Performance) -> Self:
        """Store the held-out `logits` and classes `y`, and the `estimate` from them."""
        order = np.lexsort((logits[:, 0], y))
        figures = [estimate.error, estimate.balanced_error, estimate.auc]
        known = (np.nan_to_num(np.array(rows), nan=-1) for rows in (figures, estimate.recalls))
        return cls(logits[order], y[order], *known)

    @property
    def estimate(self) -> Performance:
        rows = np.vstack([self.figures, self.recalls])
        error, balanced, auc, *recalls = (Interval(*r) for r in np.where(rows < 0, np.nan, rows))
        return Performance(error, balanced, auc, recalls)

    @property
    def intervals(self) -> dict[str, Interval]:
        return self.estimate.intervals


@dataclass(frozen=True)
class HeldOutMetrics(Stored, kind="held_out_metrics"):
    """Named metrics with their intervals. Those that are not known are left out."""

    names: Annotated[list[str], "metrics"]
    figures: Annotated[Floats, "metrics 3"]

    @classmethod
    def from_intervals(cls, intervals: dict[str, Interval]) -> Self:
        """Store the finite ones of `intervals`."""
        finite = {name: row for name, row in intervals.items() if np.isfinite(row).all()}
        return cls(list(finite), np.array(list(finite.values()), float).reshape(-1, 3))

    @property
    def intervals(self) -> dict[str, Interval]:
        return {name: Interval(*row) for name, row in zip(self.names, self.figures, strict=True)}


@dataclass(frozen=True)
class ScoreReference(Stored, kind="score_reference"):
    """The scores among which a new sample's percentile is taken. They have no ids."""

    scores: Annotated[Floats, "samples outputs"]
    categories: Annotated[Ints, "samples"]  # a sample is compared with those of its class
    source: str  # "training" for out-of-fold training samples, or "cohort" for an adapted one

    @classmethod
    def from_scores(cls, scores: Floats, categories: Ints, source: str) -> Self:
        """Store `scores` and their `categories`, sorted so that their order reveals nothing."""
        order = np.lexsort((scores[:, 0], categories))
        return cls(scores[order], categories[order], source)

    def compute_percentiles(self, scores: Floats, categories: Ints) -> Floats:
        """Compute the share of the reference that scores lower than each row of `scores`.

        With several outputs, that is within the row's one of `categories`, on its log odds.
        """
        percentiles, is_called = np.full(len(scores), np.nan), ~np.isnan(scores[:, 0])
        for k in np.unique(self.categories):
            rows = is_called & (categories == k)
            known, new = (
                compute_log_odds(values, k) if values.shape[1] > 1 else values[:, 0]
                for values in (self.scores[self.categories == k], scores[rows])
            )
            known = np.sort(known)
            ranks = known.searchsorted(new) + known.searchsorted(new, side="right")
            percentiles[rows] = ranks / (2 * len(known))
        return percentiles
