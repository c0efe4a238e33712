"""The results of the stages of an analysis, and the metrics that follow from them."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hdlss.analysis.batches import BatchPredictions
from hdlss.analysis.cohort_performance import CohortPerformance, assess_cohorts
from hdlss.analysis.confounding.differences import Evidence
from hdlss.analysis.covariates import CovariateComparison, add_covariates
from hdlss.analysis.decision import DecisionResult
from hdlss.analysis.genes import GeneList
from hdlss.analysis.options import Options
from hdlss.analysis.out_of_fold import BEST, OutOfFoldPredictions
from hdlss.analysis.permutation import PermutationTest
from hdlss.analysis.strata import Batches, find_batches
from hdlss.analysis.summary import Summary, assess_best, assess_scores, summarize_methods
from hdlss.analysis.supplements.tables import build_supplements
from hdlss.analysis.tasks import load_task_module
from hdlss.model import TrainedModel
from hdlss.storage.archive import load_object
from hdlss.utils.arrays import Ints
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import CrossValidationPlan

if TYPE_CHECKING:
    from pandas import DataFrame

    from hdlss.analysis.supplements.gene_sets import GeneSetTable
    from hdlss.analysis.supplements.learning_curve import LearningCurve
    from hdlss.analysis.supplements.signatures import SignaturePredictions

ALL_GENES = "all"


@dataclass(frozen=True)
class BatchEffect:
    """The performance of the saved model's procedure on held-out batches."""

    batches: Batches
    held_out: Any  # the task's metrics of BEST, or None if no batch can be held out
    tested: Ints  # the samples of those batches


@dataclass(frozen=True)
class AnalysisState:
    """What the stages have computed. Checks, tables, the verdict and the page read it."""

    options: Options
    pipelines: list[PipelineSpec]
    cohort: AnalysisDataset
    plan: CrossValidationPlan
    out_of_fold: OutOfFoldPredictions
    evidence: Evidence
    model: TrainedModel
    genes: GeneList
    new_batches: BatchPredictions | None = None
    covariates: CovariateComparison | None = None
    decision: DecisionResult | None = None
    learning_curve: LearningCurve | None = None
    signatures: list[SignaturePredictions] | None = None
    gene_sets: GeneSetTable | None = None

    @classmethod
    def load(
        cls,
        options: Options,
        pipelines: list[PipelineSpec],
        dataset: Path,
        plan: Path,
        *stages: Path,
    ) -> AnalysisState:
        """Read the files that jobs wrote for `dataset`, `plan` and `stages`, and finalize."""
        results = {name: value for path in stages for name, value in load_object(path).items()}
        inputs = AnalysisDataset.load(dataset), CrossValidationPlan.load(plan)
        return cls(options, pipelines, *inputs, **results).finalize()

    def finalize(self) -> AnalysisState:
        """Run the last stage, which completes BEST and the model from out-of-fold scores alone."""
        state, dataset, out_of_fold = self, self.cohort, self.out_of_fold
        if names := self.options.covariates:
            out_of_fold, rule, comparison = add_covariates(out_of_fold, dataset, names)
            state = replace(self, model=replace(self.model, covariates=rule), covariates=comparison)
        tuning = out_of_fold.final_tuning
        output = state.model.output.calibrate(tuning.scores, tuning.targets)
        state = replace(state, out_of_fold=out_of_fold, model=replace(state.model, output=output))
        state = load_task_module(dataset.task).finalize(state)
        if state.covariates:  # the saved model has one figure
            performances = state.covariates.performances | {"both": assess_best(state.out_of_fold)}
            state = replace(state, covariates=replace(state.covariates, performances=performances))
        return state

    @cached_property
    def summary(self) -> Summary:
        return summarize_methods(self.out_of_fold)

    @property
    def test(self) -> PermutationTest:
        return self.evidence.test

    @cached_property
    def supplements(self) -> dict[str, DataFrame]:
        """The supplementary tables that apply, by name."""
        return build_supplements(self)

    @property
    def best(self) -> Any:
        """The task's metrics of BEST."""
        return self.summary.performances[BEST]

    @cached_property
    def panel_curve(self) -> dict[int | str, Any]:
        """The metrics by panel size, and last for ALL_GENES. Empty without a panel."""
        if not (panels := self.out_of_fold.panels):
            return {}
        sizes: list[int | str] = [*panels.sizes, ALL_GENES]
        by_size = zip(sizes, [*panels.scores, panels.all_genes], strict=True)
        return {size: assess_scores(scores, self.out_of_fold) for size, scores in by_size}

    @cached_property
    def batches(self) -> BatchEffect | None:
        if not (self.new_batches and (batches := find_batches(self.cohort))):
            return None
        if not (out_of_fold := self.new_batches.out_of_fold):
            return BatchEffect(batches, None, np.zeros(0, int))
        state = replace(self, out_of_fold=out_of_fold, new_batches=None).finalize()
        return BatchEffect(batches, state.best, out_of_fold.samples)

    @cached_property
    def cohorts(self) -> list[CohortPerformance]:
        return assess_cohorts(self.cohort, self.out_of_fold)

    def compute_chance_error(self, samples: Ints) -> float:
        """Compute the balanced error of a random guess among the classes of `samples`."""
        present = len(np.unique(self.cohort.y[samples]))
        return 1 - 1 / (present if present > 1 else len(self.cohort.classes))
