"""Out-of-fold scores per sample, from which every metric, test and figure derives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from hdlss.methods.contract import Linear, Model, Training
from hdlss.methods.shared.grids import score_models
from hdlss.storage.archive import Stored, load_object
from hdlss.tasks.contract import Targets, Task
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import CrossValidationPlan, Split
from hdlss.validation.preparation import PreparedSplit

INDEX_FIELDS = ["dimension", "split", "repeat", "fold", "inner_of", "sample", "unit", "cohort"]
UNCOUNTED = -1
NO_COHORT = -1


@dataclass(frozen=True)
class Scores(Stored):
    """The scores of one pipeline at each grid value, in one split or several."""

    method: str  # the pipeline's name
    grid: list[float | None]
    task: Task
    samples: list[str]
    rows: np.ndarray  # INDEX_FIELDS and the target ("label") of each test sample of each split
    values: Floats  # grid x rows x outputs
    genes: Ints  # grid x rows: the model's number of non-zero weights, or UNCOUNTED
    has_test_set: bool = False  # whether every repeat tests the same, fixed samples

    def get_targets(self, rows: Ints | Mask) -> Targets:
        """Return the targets of `rows`."""
        return Targets(*(self.rows[name][rows] for name in ("label", "sample", "unit", "cohort")))


def cross_validate(
    dataset: AnalysisDataset,
    plan: CrossValidationPlan,
    pipelines: Sequence[PipelineSpec],
    map_function: Callable = map,
    splits: Sequence[Split] | None = None,
) -> list[Scores]:
    """Score each of `pipelines` in `splits`, by default in all splits of `plan`.

    `map_function` is `map` or a parallel equivalent. An empty `splits` gives an empty list.
    """

    def score_pipelines(split: Split) -> list[Scores]:
        scores: dict[str, Scores] = {}
        for steps in {repr(pipeline.steps): pipeline.steps for pipeline in pipelines}.values():
            prepared = PreparedSplit(dataset, split, steps)
            scores |= {
                p.name: score_split(p, prepared, plan) for p in pipelines if p.steps == steps
            }
            del prepared  # before the next one is allocated
        return [scores[pipeline.name] for pipeline in pipelines]

    splits = plan.splits if splits is None else splits
    return merge_scores(chain.from_iterable(map_function(score_pipelines, splits)))


def score_split(
    pipeline: PipelineSpec, prepared: PreparedSplit, plan: CrossValidationPlan
) -> Scores:
    """Fit `pipeline` on the training set of `prepared`, and score its test set."""
    dataset, split = prepared.dataset, prepared.split
    dimension = len(dataset.genes if split.genes is None else split.genes)
    rows = build_split_rows(split, dimension, plan.units[split.test], dataset.y[split.test])
    if "cohort" in dataset.columns:
        rows["cohort"] = dataset.cohort_indices[split.test]
    training, test = prepared.span_space if pipeline.uses_inner_products else prepared.gene_space
    scores = fit_and_score(pipeline, dataset.task, training, test, rows, dataset.samples)
    return replace(scores, has_test_set=plan.has_test_set)


def build_split_rows(split: Split, dimension: int, units: Ints, y: np.ndarray) -> np.ndarray:
    """Build the `Scores.rows` of the test samples of `split`, which have these `units` and `y`."""
    dtype = [*((name, np.int32) for name in INDEX_FIELDS), ("label", y.dtype)]
    rows = np.zeros(len(split.test), dtype)
    indices = dimension, split.index, split.repeat, split.fold, split.inner_of, split.test, units
    for name, column in zip([*INDEX_FIELDS, "label"], [*indices, NO_COHORT, y], strict=True):
        rows[name] = column
    return rows


def fit_and_score(
    pipeline: PipelineSpec,
    task: Task,
    training: Training,
    test: Floats,
    rows: np.ndarray,
    samples: list[str],
) -> Scores:
    """Fit `pipeline` on `training`, and score `test`, which `rows` describes."""
    models = pipeline.fit(training)
    values = score_models(models, test)
    if np.isnan(values).any():
        raise FloatingPointError(f"{pipeline.method} gave NaN scores")
    counts = [UNCOUNTED if pipeline.uses_inner_products else _count_genes_used(m) for m in models]
    gene_counts = np.repeat(np.array(counts, np.int32)[:, None], len(rows), axis=1)
    return Scores(pipeline.name, pipeline.grid, task, samples, rows, values, gene_counts)


def merge_scores(parts: Iterable[Scores]) -> list[Scores]:
    """Merge `parts` into one `Scores` per method, however its splits and grid were divided.

    Splits are sorted by index. Methods and grid values keep their order of first appearance.
    """
    by_method: dict[str, dict[tuple, list[Scores]]] = {}
    for part in parts:
        by_method.setdefault(part.method, {}).setdefault(tuple(part.grid), []).append(part)
    return [
        _concatenate_grids([_concatenate_splits(same_grid) for same_grid in by_grid.values()])
        for by_grid in by_method.values()
    ]


def load_scores(paths: Sequence[Path]) -> list[Scores]:
    """Load and merge the files `paths`, each of which holds a `Scores` or a list of them."""
    contents = map(load_object, paths)
    return merge_scores(chain.from_iterable(c if isinstance(c, list) else [c] for c in contents))


def _concatenate_splits(parts: list[Scores]) -> Scores:
    """Join the scores of one grid in different splits."""
    rows = np.concatenate([part.rows for part in parts])
    order = np.argsort(rows["split"], kind="stable")
    return replace(
        parts[0],
        rows=rows[order],
        values=np.hstack([part.values for part in parts]).take(order, axis=1),
        genes=np.hstack([part.genes for part in parts]).take(order, axis=1),
    )


def _concatenate_grids(parts: list[Scores]) -> Scores:
    """Join the scores of different grids in the same splits."""
    return replace(
        parts[0],
        grid=[value for part in parts for value in part.grid],
        values=np.vstack([part.values for part in parts]),
        genes=np.vstack([part.genes for part in parts]),
    )


def _count_genes_used(model: Model) -> int:
    """Count the genes with a non-zero weight in `model`, if it is linear."""
    return int(model.coef.any(axis=0).sum()) if isinstance(model, Linear) else UNCOUNTED
