"""What the verdict and the checks need to know of a task's metrics."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isnan
from typing import Any, ClassVar, NamedTuple

from hdlss.analysis.state import AnalysisState
from hdlss.analysis.targets.contract import Wording
from hdlss.analysis.verdict.prediction_interval import compute_prediction_interval
from hdlss.data.genes.noun import select_feature_noun
from hdlss.metrics.intervals import Interval
from hdlss.remarks import Remark
from hdlss.utils.arrays import Ints
from hdlss.utils.text_format import format_decimal


@dataclass(frozen=True)
class Finding:
    name: str
    headline: str
    warn_on_predict: bool = True  # whether the model repeats the headline as a warning
    unresolved_pairs: list[tuple[str, str]] = field(default_factory=list)  # of classes
    unrecognized: list[str] = field(default_factory=list)  # classes that are predicted at chance


class KeyFigure(NamedTuple):
    """The one figure to quote. For a new cohort, its interval is a prediction interval."""

    interval: Interval
    basis: str  # "cross-validation", "the test samples", "a new batch" or "a new cohort"


@dataclass(frozen=True)
class Assessment(ABC):
    """The primary metric of `state` as a loss, so that one set of rules serves every task."""

    state: AnalysisState

    metric_name: ClassVar[str]  # "balanced error"
    metric_range: ClassVar[tuple[float, float]] = (0, 1)
    loss_name: ClassVar[str]  # of `Task.compute_row_losses`
    batch_key: ClassVar[str]  # the suffix of the keys for a new batch or cohort in verdict.json
    gain_key: ClassVar[str] = "loss_gain"  # its key for the gain over the covariates
    success: ClassVar[str]  # "The classes can be told apart"
    qualifier: ClassVar[str]  # "with many errors"
    prediction: ClassVar[str]  # "new samples can be classified"

    @cached_property
    def wording(self) -> Wording:
        wording = self.state.evidence.wording
        return replace(wording, claim=wording.claim.format(features=f"{self.noun}s"))

    @cached_property
    def noun(self) -> str:
        """The singular noun for a feature of the data, such as "gene"."""
        return select_feature_noun(self.state.cohort.genes, self.state.cohort.aliases)

    @property
    def feature_metrics(self) -> Any:
        """The metrics of the features alone. The finding takes no credit for covariates."""
        covariates = self.state.covariates
        return covariates.performances["genes_only"] if covariates else self.state.best

    @property
    def chance_loss(self) -> float:
        return self.compute_chance_loss(self.state.out_of_fold.sample)

    @property
    def has_predictive_covariates(self) -> bool:
        """Whether the covariates alone are shown to beat chance."""
        if not (covariates := self.state.covariates):
            return False
        return bool(
            self.get_loss(covariates.performances["covariates_only"]).high < self.chance_loss
        )

    @property
    def is_worse_on_new_batches(self) -> bool:
        if not ((effect := self.state.batches) and effect.held_out):
            return False
        return self.get_loss(effect.held_out).value > self.get_loss(self.state.best).value + 1e-9

    @cached_property
    def new_cohort_interval(self) -> Interval | None:
        """The prediction interval of the primary metric on a further cohort."""
        if self.state.plan.has_test_set:  # whose cohorts may have been trained on
            return None
        estimates = [self.get_primary(cohort.performance) for cohort in self.state.cohorts]
        value = self.get_primary(self.state.best).value
        return compute_prediction_interval(value, estimates, self.metric_range)

    @property
    def key_figure(self) -> KeyFigure:
        """The saved model's primary metric, on the least favourable basis that was tested."""
        state = self.state
        if state.batches and self.is_worse_on_new_batches:
            return KeyFigure(self.get_primary(state.batches.held_out), "a new batch")
        if state.plan.has_test_set:
            return KeyFigure(self.get_primary(state.best), "the test samples")
        if self.new_cohort_interval:
            return KeyFigure(self.new_cohort_interval, "a new cohort")
        return KeyFigure(self.get_primary(state.best), "cross-validation")

    def get_primary(self, metrics: Any) -> Interval:
        """Return the primary metric of `metrics`."""
        return self.state.cohort.task.get_primary(metrics)

    def get_loss(self, metrics: Any) -> Interval:
        """Return the primary metric of `metrics`, or its complement if higher is better."""
        value, low, high = self.get_primary(metrics)
        if self.state.cohort.task.higher_is_better:
            return Interval(1 - value, 1 - high, 1 - low)
        return Interval(value, low, high)

    def compute_chance_loss(self, samples: Ints) -> float:
        """Compute the loss of an uninformative model on `samples`."""
        return 1 - self.state.cohort.task.chance_value

    def format_validation(self) -> str:
        """Format the opening of a sentence on how many samples were held out, and how."""
        out_of_fold = self.state.out_of_fold
        count = f"{len(set(out_of_fold.sample[out_of_fold.is_scored])):,}"
        inputs = f" from the {self.noun}s and covariates together" if self.state.covariates else ""
        if self.state.plan.has_test_set:
            return f"For the {count} test samples{inputs and ', predicted' + inputs}"
        scheme = (
            "with each cohort left out in turn" if self.state.cohorts else "in cross-validation"
        )
        return f"For {count} samples predicted{inputs} {scheme}"

    def format_number(self, value: float) -> str:
        """Format a `value` of the primary metric."""
        return format_decimal(value, 2)

    def format_value(self, metrics: Any) -> str:
        """Format the primary metric of `metrics`."""
        return self.format_number(self.get_primary(metrics).value)

    def format_interval(self, metrics: Any) -> str:
        """Format the primary metric of `metrics` with its confidence interval."""
        value, low, high = map(self.format_number, interval := self.get_primary(metrics))
        return value if isnan(interval.low) else f"{value} (95% CI {low} to {high})"

    def format_coverage(self, samples: Ints) -> str:
        """Format a clause on the targets that `samples` lack, or an empty string."""
        return ""

    def assess_success(self, is_imprecise: bool) -> Finding:
        """Determine the finding for a model that is shown to beat chance."""
        if is_imprecise:
            return Finding("partly_separable", f"{self.success}, but {self.qualifier}.", False)
        return Finding("separable", f"{self.success}.", warn_on_predict=False)

    @abstractmethod
    def describe_performance(self) -> Remark:
        """Describe the saved model's out-of-fold performance, in a remark of the kind "error"."""

    def describe_details(self, finding: Finding) -> Iterator[Remark]:
        """Yield any further remarks on the performance behind `finding`."""
        yield from ()

    def collect_metrics(self) -> dict[str, Any]:
        """Collect the task's entries of verdict.json."""
        return {**self.state.best.intervals, "chance": self.state.cohort.task.chance_value}
