"""From logits to classes and probabilities."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from hdlss.errors import InputError
from hdlss.metrics.classification import Performance, compute_performance
from hdlss.model.decision import Decision, resolve_positive_class
from hdlss.model.held_out import HeldOutScores
from hdlss.model.outputs.contract import Output, ParsedTarget, format_interval_lines
from hdlss.remarks import Remark
from hdlss.solvers.calibration import softmax
from hdlss.storage.archive import require
from hdlss.tasks.classification import Classification
from hdlss.tasks.contract import Columns
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text


@dataclass(frozen=True)
class ClassificationOutput(Output, kind="classification_output"):
    """The scores are logits, with a column for each of `classes`."""

    task_name = "classification"
    option_names = ("prevalence", "positive")

    classes: list[str]
    labels: list[Any] | None = None  # the classes as `analyze` received them, if not as text
    decision: Decision | None = None
    held_out: HeldOutScores | None = field(default=None, kw_only=True)

    def check(self) -> None:
        class_count = len(self.classes)
        require(len(set(self.classes)) == class_count > 1, "the classes are not distinct")
        require(len(self.labels or self.classes) == class_count, "labels has other classes")
        if self.held_out:
            require(len(self.held_out.recalls) == class_count, "held_out has other classes")
        if self.decision:
            require(self.decision.positive < class_count, "the positive class is out of range")

    @property
    def output_count(self) -> int:
        return len(self.classes)

    @property
    def categories(self) -> list[str]:
        return self.classes

    def add_held_out(self, scores: Floats, y: Ints, metrics: Performance) -> Self:
        return replace(self, held_out=HeldOutScores.from_logits(scores, y, metrics))

    def configure(self, **options: Any) -> Self:
        """Return a copy for a population in which the `positive` class has this `prevalence`."""
        prevalence, positive = options.get("prevalence"), options.get("positive")
        if prevalence is None:
            if positive is not None:
                raise InputError("--positive names the class of --prevalence; give both")
            return self
        if not (isinstance(prevalence, float) and 0 < prevalence < 1):
            raise InputError(f"the prevalence is {prevalence!r}; give a share such as 0.05")
        decision = self.decision
        if positive is not None or not decision:
            index = resolve_positive_class(
                self.classes, None if positive is None else str(positive)
            )
            if decision and decision.threshold is not None and index != decision.positive:
                name = quote_text(self.classes[decision.positive])
                raise InputError(
                    f"the model's threshold is set for {name}; give the prevalence of that class"
                )
            if not (decision and index == decision.positive):
                decision = self._build_argmax_decision(index)
        return replace(self, decision=replace(decision, prevalence=prevalence))

    def assign_calls(self, scores: Floats) -> Ints:
        logits = np.nan_to_num(scores)
        return self.decision.assign_classes(logits) if self.decision else logits.argmax(axis=1)

    def compute_predicted(self, scores: Floats) -> np.ndarray:
        """Return each row's class. If some have no call, an object array with None for those."""
        predicted = np.array(self.labels or self.classes)[self.assign_calls(scores)]
        if (has_no_call := np.isnan(scores[:, 0])).any():
            predicted = predicted.astype(object)
            predicted[has_no_call] = None
        return predicted

    def compute_probabilities(self, scores: Floats) -> Floats:
        return softmax(self.decision.adjust_for_prevalence(scores) if self.decision else scores)

    def build_columns(self, scores: Floats) -> dict[str, Any]:
        probabilities = zip(self.classes, self.compute_probabilities(scores).T, strict=True)
        columns: dict[str, Any] = {"predicted": self.compute_predicted(scores).tolist()}
        columns |= {f"p_{name}": column for name, column in probabilities}
        if self.decision and self.decision.changes_calls:
            columns["threshold"] = self.decision.compute_probability_thresholds(scores)
        return columns

    def compute_contrast(self, sample_scores: Floats) -> Floats:
        """Contrast the called class with the most probable other class in `sample_scores`."""
        [called] = self.assign_calls(sample_scores[None])
        runner_up = next(k for k in np.argsort(-sample_scores) if k != called)
        return np.eye(len(self.classes))[called] - np.eye(len(self.classes))[runner_up]

    def describe_results(self, is_adapted: bool) -> list[Remark]:
        if not (decision := self.decision):
            return []
        remarks = []
        if decision.changes_calls:
            remarks.append(Remark("threshold", decision.describe_threshold(self.classes)))
        if decision.threshold is not None and is_adapted:
            text = (
                "The threshold was set in the training laboratory. Measure its sensitivity and "
                "specificity on labelled samples of this one."
            )
            remarks.append(Remark("threshold_not_validated", text, warning=True))
        if decision.prevalence:
            if is_adapted:  # the held-out rates are those of the training laboratory
                decision = replace(decision, sensitivity=None, specificity=None)
            text, values = decision.describe_prevalence(self.classes), vars(decision)
            remarks.append(Remark("prevalence", text, values=dict(values)))
        return remarks

    def parse_target(self, columns: Columns) -> ParsedTarget:
        """Match the labels in `columns` to `classes` in any letter case; -1 for other labels."""
        index_by_name = {name.casefold(): k for k, name in enumerate(self.classes)}
        y = np.array([index_by_name.get(label.casefold(), -1) for label in columns["label"]])
        unknown = [label for label, k in zip(columns["label"], y, strict=True) if label and k < 0]
        names = sorted(set(unknown))
        text = (
            f"Not scored: {format_count(len(unknown), 'sample')} of {format_quoted_list(names)}, "
            f"as the model knows only {format_quoted_list(self.classes, 20)}."
        )
        remark = Remark("unknown_labels", text, values={"count": len(unknown), "labels": names})
        return ParsedTarget(y, y >= 0, [remark] if unknown else [])

    def compute_metrics(self, scores: Floats, y: Ints, units: Ints) -> Performance:
        return compute_performance(scores, y, units, calls=self.assign_calls(scores))

    def format_metrics(self, metrics: Performance, scores: Floats, y: Ints) -> list[str]:
        intervals = {
            "error": metrics.error,
            "balanced error": metrics.balanced_error,
            "AUC": metrics.auc,
        }
        for k in np.flatnonzero(np.bincount(y) >= self.min_validation_size):
            intervals[f"sensitivity for {quote_text(self.classes[k])}"] = metrics.recalls[k]
        error_count = np.count_nonzero(self.assign_calls(scores) != y)
        samples = format_count(len(y), "labelled sample")
        heading = f"Misclassified {error_count:,} of {samples} (95% intervals):"
        return [heading, *format_interval_lines(intervals)]

    def _build_argmax_decision(self, positive: int) -> Decision:
        """Build the decision without a threshold, with its held-out rates for `positive`."""
        if not self.held_out or len(set(self.held_out.y == positive)) < 2:
            return Decision(positive)
        is_positive = self.held_out.y == positive
        is_correct = (self.held_out.logits.argmax(axis=1) == positive) == is_positive
        sensitivity, specificity = is_correct[is_positive].mean(), is_correct[~is_positive].mean()
        return Decision(positive, sensitivity=float(sensitivity), specificity=float(specificity))


def build_output(task: Classification) -> ClassificationOutput:
    """Build the output for the classes of `task`."""
    return ClassificationOutput(task.classes)
