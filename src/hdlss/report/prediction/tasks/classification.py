"""The figures and tables of a classifier's predictions."""

import numpy as np

from hdlss.model.decision import Decision
from hdlss.report.class_scores import (
    compute_confusion_matrix,
    compute_margins,
    format_score_label,
    get_decision_boundary,
)
from hdlss.report.figures import classification as figures
from hdlss.report.figures.canvas import Drawing
from hdlss.report.prediction.tasks.contract import TaskView
from hdlss.utils.arrays import Floats, Ints


class ClassificationView(TaskView):
    metrics = ("balanced_error", "error", "auc")

    @property
    def classes(self) -> list[str]:
        return self.output.categories

    @property
    def decision(self) -> Decision | None:
        return self.output.decision

    @property
    def positive(self) -> int:
        """The index of the class to which the figures of two classes refer."""
        return self.decision.positive if self.decision else 1

    @property
    def call_counts(self) -> dict[str, int]:
        calls = self.prediction.calls[self.prediction.called]
        return {self.classes[k]: int(np.sum(calls == k)) for k in np.unique(calls)}

    @property
    def confusion(self) -> Floats:
        scores, y = self.scored
        calls = self.output.assign_calls(scores)
        return compute_confusion_matrix(y, calls, len(self.classes))

    @property
    def score_axis(self) -> tuple[str, tuple[float, str]]:
        label = format_score_label(self.classes, self.positive)
        return label, get_decision_boundary(self.decision, len(self.classes))

    def assign_rows(self, scores: Floats, classes: Ints | None = None) -> Ints:
        return super().assign_rows(scores) if classes is None else classes

    def project_scores(self, scores: Floats, calls: Ints) -> Floats:
        return compute_margins(scores, calls, self.positive)

    def plot_roc(self) -> Drawing:
        """Plot the ROC curves of the scored samples."""
        logits, y = self.scored
        return figures.plot_roc(logits, y, np.zeros_like(y), self.classes, self.positive)

    def plot_calibration(self) -> Drawing:
        """Plot the accuracy on the scored samples against the predicted probability."""
        return figures.plot_calibration(*self.scored)


VIEW = ClassificationView
