"""The figures and tables of a classification."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hdlss.model.decision import Decision
from hdlss.report.analysis.samples import SampleView
from hdlss.report.analysis.tasks.contract import GeneGroup, SampleGroups, TaskView
from hdlss.report.class_scores import (
    compute_confusion_matrix,
    compute_margins,
    format_score_label,
    get_decision_boundary,
)
from hdlss.report.figures import classification as figures
from hdlss.report.figures.canvas import Drawing
from hdlss.report.figures.samples import plot_scores
from hdlss.solvers.calibration import softmax
from hdlss.utils.arrays import Floats
from hdlss.utils.text_format import join_with_and
from hdlss.validation.pipeline import BEST

MAX_TITLE_LENGTH = 60


class Misclassification(NamedTuple):
    sample: str
    label: str
    predicted: str
    repeat_count: int  # the repeats in which the sample was misclassified
    true_probability: float


class ClassificationView(TaskView):
    model_noun = "classifier"
    metrics = ("balanced_error", "error", "auc")

    @property
    def title(self) -> str:
        if len(names := join_with_and(self.classes)) > MAX_TITLE_LENGTH:
            return f"Classification of samples into {len(self.classes)} classes"
        return f"Classification of {names}"

    @property
    def chance_level(self) -> float:
        return self.state.compute_chance_error(self.state.out_of_fold.sample)

    @property
    def sample_groups(self) -> SampleGroups:
        return SampleGroups(self.source.get("label", "class"), self.classes, self.state.cohort.y)

    @property
    def gene_groups(self) -> list[GeneGroup]:
        table = self.tables["genes"]
        marked = np.where(table["weight"] != 0, table["class"], "")
        return [
            GeneGroup(name, np.flatnonzero(marked == name), name not in self.verdict.unrecognized)
            for name in self.classes
        ]

    @property
    def classes(self) -> list[str]:
        return self.state.cohort.classes

    @property
    def class_sizes(self) -> dict[str, int]:
        return dict(zip(self.classes, np.bincount(self.state.cohort.y).tolist(), strict=True))

    @property
    def untested_classes(self) -> list[str]:
        return [name for k, name in enumerate(self.classes) if k not in self.state.out_of_fold.y]

    @property
    def decision(self) -> Decision | None:
        return self.state.decision.decision if self.state.decision else None

    @property
    def positive(self) -> int:
        """The index of the class to which the figures of two classes refer."""
        return self.decision.positive if self.decision else 1

    @property
    def threshold_probability(self) -> float:
        threshold = self.decision.threshold if self.decision else None
        return 1 / (1 + np.exp(-(threshold or 0)))

    @cached_property
    def logits(self) -> Floats:
        return self.state.out_of_fold.get_scores(BEST)

    @cached_property
    def confusion(self) -> Floats:
        """The confusion matrix of the scored out-of-fold calls, averaged over the repeats."""
        out_of_fold = self.state.out_of_fold
        rows, calls = out_of_fold.is_scored, out_of_fold.assign_classes(BEST)
        counts = compute_confusion_matrix(out_of_fold.y[rows], calls[rows], len(self.classes))
        return counts / out_of_fold.repeat_count

    @cached_property
    def misclassified(self) -> list[Misclassification]:
        """The samples whose `predicted` in predictions.tsv is wrong, the most confident first."""
        out_of_fold, table = self.state.out_of_fold, self.tables["predictions"]
        probabilities = out_of_fold.average_by_sample(softmax(self.logits))
        y = self.state.cohort.y[out_of_fold.samples]
        errors = [
            Misclassification(
                table["sample"][i],
                table["label"][i],
                table["predicted"][i],
                round(table["missed"][i] * out_of_fold.repeat_count),
                probabilities[i, y[i]],
            )
            for i in np.flatnonzero(self._is_misclassified)
        ]
        return sorted(errors, key=lambda error: error.true_probability)

    @cached_property
    def _is_misclassified(self) -> np.ndarray:
        table = self.tables["predictions"]
        predicted = np.asarray(table["predicted"], object)
        return np.isin(predicted, self.classes) & (predicted != np.asarray(table["label"], object))

    def plot_scores(self, samples: SampleView) -> Drawing:
        """Plot the log odds of each sample's mean out-of-fold probabilities."""
        rows, y = samples.tested_rows, samples.tested_groups
        probabilities = self.state.out_of_fold.average_by_sample(softmax(self.logits))[rows]
        margins = compute_margins(np.log(probabilities.clip(1e-300)), y, self.positive)
        label = format_score_label(self.classes, self.positive)
        line = get_decision_boundary(self.decision, len(self.classes))
        circled = self._is_misclassified[rows]
        drawing = plot_scores(margins, y, self.classes, label, line, circled=circled)
        return samples.link_points(drawing)

    def plot_roc(self, samples: SampleView) -> Drawing:
        """Plot the out-of-fold ROC curves, with the operating point of a requested threshold."""
        out_of_fold, result, point = self.state.out_of_fold, self.state.decision, None
        if result and result.asked:
            point = result.sensitivity.value, result.specificity.value
        return figures.plot_roc(
            self.logits, out_of_fold.y, out_of_fold.split, self.classes, self.positive, point
        )

    def plot_calibration(self, samples: SampleView) -> Drawing:
        """Plot the out-of-fold accuracy against the predicted probability."""
        return figures.plot_calibration(self.logits, self.state.out_of_fold.y)


VIEW = ClassificationView
