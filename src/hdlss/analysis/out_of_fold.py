"""Nested cross-validation of each method, and of their blend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hdlss.analysis.blend import Blend, Blender, ScoresByMethod
from hdlss.analysis.panel import PanelPredictions, calibrate_panels, select_panel_size
from hdlss.metrics.intervals import compute_overlap_inflation
from hdlss.storage.archive import Stored
from hdlss.tasks.contract import Targets, Task
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.validation.pipeline import BEST, PipelineSpec
from hdlss.validation.scores import NO_COHORT, Scores
from hdlss.validation.tuning import iter_outer_splits, select_final_rows, tune_grid


@dataclass(frozen=True)
class TuningScores(Stored):
    """BEST's predictions for the rows that tuned it. Thresholds and covariates use them too."""

    scores: Floats
    targets: Targets
    fold: Ints

    def select_rows(self, rows: Mask) -> TuningScores:
        """Return the predictions for `rows`."""
        return TuningScores(self.scores[rows], self.targets.select_rows(rows), self.fold[rows])


@dataclass(frozen=True)
class OutOfFoldPredictions(Stored):
    """Calibrated predictions, with a row for each test sample of each outer split."""

    task: Task
    methods: list[str]  # BEST, then the others
    scores: Floats  # methods x rows x outputs
    sample: Ints
    y: np.ndarray
    unit: Ints
    repeat: Ints
    split: Ints  # the outer splits, numbered through all repeats
    shares: list[dict[str, float]]  # in each split, the methods' shares of BEST, descending
    tuning: list[TuningScores]  # of each split
    final_blend: Blend  # BEST for the final model
    final_tuning: TuningScores
    panels: PanelPredictions | None = None  # if BEST is a panel
    cohort: Ints | None = None  # of each row, if there are several cohorts
    called: Mask | None = None  # whether each row passes the gate, if that was applied
    calls: Ints | None = None  # BEST's class for each row, if a threshold decides it

    @property
    def fold_count(self) -> int:
        """The number of outer folds in a repeat. A fixed test set is one fold."""
        return round(len(self.shares) / self.repeat_count)

    @property
    def repeat_count(self) -> int:
        return len(np.unique(self.repeat))

    @property
    def samples(self) -> Ints:
        return np.unique(self.sample)

    @property
    def sample_y(self) -> np.ndarray:
        """The target of each of `samples`."""
        return self.y[np.unique(self.sample, return_index=True)[1]]

    @property
    def targets(self) -> Targets:
        cohort = np.zeros_like(self.unit) if self.cohort is None else self.cohort
        return Targets(self.y, self.sample, self.unit, cohort)

    @property
    def inflation(self) -> float:
        """The factor by which overlapping training sets inflate the variance of a metric."""
        repeat_count = 1 if self.task.variance_averages_repeats else self.repeat_count
        return compute_overlap_inflation(self.fold_count, repeat_count)

    @property
    def is_called(self) -> Mask:
        return np.ones(len(self.y), bool) if self.called is None else self.called

    @property
    def is_scored(self) -> Mask:
        """The rows of BEST's metrics: those with a call, or all if most of a stratum has none."""
        strata = self.task.get_strata(self.y)
        is_representative = (2 * np.bincount(strata, self.is_called) >= np.bincount(strata)).all()
        return self.is_called | ~is_representative

    def assign_classes(self, method: str) -> Ints:
        """Return the class that `method` calls in each row. BEST calls as the saved model does."""
        if method == BEST and self.calls is not None:
            return self.calls
        return self.get_scores(method).argmax(axis=1)

    def get_scores(self, method: str) -> Floats:
        """Return the predictions (rows x outputs) of `method`."""
        return self.scores[self.methods.index(method)]

    def average_by_sample(self, values: np.ndarray) -> Floats:
        """Average the rows of `values` for each of `samples`."""
        _, index, counts = np.unique(self.sample, return_inverse=True, return_counts=True)
        totals = np.zeros((len(counts), *values.shape[1:]))
        np.add.at(totals, index, values)
        return (totals.T / counts).T

    def compute_miss_rates(self, method: str) -> Floats:
        """Compute the fraction of repeats in which `method` misclassified each of `samples`."""
        return self.average_by_sample(self.assign_classes(method) != self.y)


class _Blends(NamedTuple):
    """What one set of tuning rows selects."""

    best: Blend
    all_genes: Blend
    panels: dict[int, Blend]  # by size; empty unless a panel is requested
    tuning: TuningScores


def compute_nested_predictions(
    all_scores: Sequence[Scores], pipelines: Sequence[PipelineSpec]
) -> OutOfFoldPredictions:
    """Predict each outer fold with the blend, grid values and calibration of its inner folds."""
    by_method, first = {scores.method: scores for scores in all_scores}, all_scores[0]
    splits = list(iter_outer_splits(first, pooled=True))
    if first.has_test_set:
        splits = splits[:1]  # its repeats differ only in their inner folds, which are pooled
    names = [pipeline.name for pipeline in pipelines if not pipeline.panel]
    compared = [scores for scores in all_scores if scores.method in names]
    blends = [_select_blends(by_method, pipelines, tuning) for _, tuning in splits]
    predictions = []
    for (test, tuning), selected in zip(splits, blends, strict=True):
        tuned = [tune_grid(scores, tuning, balanced=True).predict(test) for scores in compared]
        predictions.append([selected.best.predict(by_method, test), *tuned])
    final = blends[0]
    if not first.has_test_set:
        final = _select_blends(by_method, pipelines, select_final_rows(first))
    test_masks = [test for test, _ in splits]
    rows = np.concatenate([first.rows[test] for test in test_masks])
    return OutOfFoldPredictions(
        task=first.task,
        methods=[BEST, *(scores.method for scores in compared)],
        scores=np.concatenate(predictions, axis=1),
        sample=rows["sample"],
        y=rows["label"],
        unit=rows["unit"],
        repeat=rows["repeat"],
        split=np.repeat(np.arange(len(splits)), [test.sum() for test in test_masks]),
        shares=[selected.best.shares for selected in blends],
        tuning=[selected.tuning for selected in blends],
        final_blend=final.best,
        final_tuning=final.tuning,
        panels=_predict_panels(by_method, blends, test_masks),
        cohort=None if rows["cohort"][0] == NO_COHORT else rows["cohort"],
    )


def _select_blends(
    scores: ScoresByMethod, pipelines: Sequence[PipelineSpec], rows: Mask
) -> _Blends:
    """Fit the blend and any panels on the tuning `rows` alone, and select BEST among them."""
    blender = Blender(scores, rows)
    all_genes = blender.fit_blend([p for p in pipelines if not p.panel])
    panels, size = {}, None
    if pipeline := next((p for p in pipelines if p.panel), None):
        panels = calibrate_panels(blender, pipeline.name)
        if isinstance(pipeline.panel, int):
            size = min(pipeline.panel, max(panels))
        else:
            size = select_panel_size(blender, panels, all_genes)
    all_genes = blender.shrink(all_genes)
    panels = {n: blender.shrink(panel) for n, panel in panels.items()}
    best = all_genes if size is None else panels[size]
    folds = scores[best.members[0].method].rows["fold"][rows]
    tuning = TuningScores(blender.predict(best), blender.targets, folds)
    return _Blends(best, all_genes, panels, tuning)


def _predict_panels(
    scores: ScoresByMethod, blends: list[_Blends], test_masks: list[Mask]
) -> PanelPredictions | None:
    """Predict the test rows of each outer split with its panel of every size."""
    if not (sizes := list(blends[0].panels)):
        return None
    predictions = np.concatenate(
        [
            [blend.predict(scores, test) for blend in [*split.panels.values(), split.all_genes]]
            for split, test in zip(blends, test_masks, strict=True)
        ],
        axis=1,
    )
    selected = [next(n for n in sizes if split.panels[n] is split.best) for split in blends]
    return PanelPredictions(sizes, predictions[:-1], predictions[-1], selected)
