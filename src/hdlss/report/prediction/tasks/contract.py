"""The interface through which the page of a prediction handles its task."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hdlss.model.external_validation import ExternalValidation
from hdlss.model.prediction import Prediction
from hdlss.report.figures.canvas import Drawing
from hdlss.report.figures.samples import plot_scores, subsample_by_group
from hdlss.utils.arrays import Floats, Ints


@dataclass(frozen=True)
class TaskView:
    """A subclass also has a method ``plot_<name>()`` for each figure of its validation."""

    prediction: Prediction
    columns: dict[str, Any]  # the table that the command prints
    validation: ExternalValidation | None

    metrics: ClassVar[tuple[str, ...]]  # the rows of a table of results, the primary one first

    @property
    def output(self) -> Any:
        """The task's subclass of `model.outputs.Output`."""
        return self.prediction.model.output

    @property
    def metric_names(self) -> list[str]:
        """Those of `metrics` that the model can be judged by: after adaptation, the ranking's."""
        is_calibrated = getattr(self.output, "is_calibrated", True)
        return [m for m in self.metrics if is_calibrated or m in self.output.ranking_metrics]

    @cached_property
    def plotted(self) -> Ints:
        """The samples in the figures. The page's script indexes them in this order."""
        called = np.flatnonzero(self.prediction.called)
        return called[subsample_by_group(self.prediction.calls[called])]

    @property
    def scored(self) -> tuple[Floats, np.ndarray]:
        """The scores and targets of the samples in the validation."""
        assert self.validation
        rows = self.validation.scored
        return self.prediction.scores[rows], self.validation.y[rows]

    @property
    def score_axis(self) -> tuple[str, tuple[float, str] | None]:
        """The label of the axis of `project_scores`, and its reference line, if any."""
        return "Score", None

    @property
    def row_names(self) -> list[str]:
        """The rows of the figure of the scores: the model's categories, if it has any."""
        return self.output.categories or ["Samples"]

    def assign_rows(self, scores: Floats, classes: Ints | None = None) -> Ints:
        """Return the index in `row_names` for `scores`, whose true `classes` may be known."""
        return self.output.assign_calls(scores)

    def project_scores(self, scores: Floats, calls: Ints) -> Floats:
        """Reduce `scores` to one value per row, for a figure with a row per category of `calls`."""
        return self.output.compute_predicted(scores)

    def plot_scores(self) -> Drawing:
        """Plot the new samples by category, in front of the training samples' scores."""
        prediction, background = self.prediction, None
        if (reference := prediction.reference) and reference.source == "training":
            rows = subsample_by_group(reference.categories)
            categories = self.assign_rows(reference.scores[rows], reference.categories[rows])
            background = self.project_scores(reference.scores[rows], categories), categories
        calls = self.assign_rows(prediction.scores[self.plotted])
        values = self.project_scores(prediction.scores[self.plotted], calls)
        return plot_scores(values, calls, self.row_names, *self.score_axis, background)
