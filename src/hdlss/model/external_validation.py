"""A saved model's performance on new samples with known outcomes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hdlss.data.dataset import Dataset
from hdlss.metrics.intervals import Interval
from hdlss.model.prediction import Prediction
from hdlss.remarks import Remark
from hdlss.utils.arrays import Mask
from hdlss.utils.text_format import format_count
from hdlss.validation.folds import find_independent_units


@dataclass(frozen=True)
class ExternalValidation:
    prediction: Prediction
    y: np.ndarray  # of each sample; see `Output.parse_target`
    scored: Mask
    performance: Any  # `Output.compute_metrics` of the scored samples; None if they are too few
    remarks: list[Remark]  # why the other samples are not scored

    @classmethod
    def from_prediction(
        cls, prediction: Prediction, data: Dataset, trained_on: Mask | None = None
    ) -> Self:
        """Evaluate `prediction` on the samples of `data` that have an outcome and a call.

        `trained_on` marks the training samples, by default as `prediction` does.
        """
        output = prediction.model.output
        output.check_column_names(data.columns, data.column_names)
        target = output.parse_target(data.columns)
        scored, remarks = target.is_known.copy(), list(target.remarks)
        is_training = scored & (prediction.trained_on if trained_on is None else trained_on)
        values = {"count": int(is_training.sum())}
        if is_training.any() and (is_training == scored).all():
            text = "The model was trained on these samples, so these figures flatter it."
            remarks.append(Remark("only_training_samples", text, values=values))
        elif is_training.any():
            samples = format_count(values["count"], "sample")
            text = f"Not scored: {samples} that the model was trained on."
            remarks.append(Remark("training_samples_not_scored", text, values=values))
            scored &= ~is_training
        if count := int((scored & ~prediction.called).sum()):
            samples = format_count(int(scored.sum()), "labelled sample")
            text = f"Not scored: {count:,} of {samples} got no call."
            remarks.append(Remark("uncalled_samples_not_scored", text, values={"count": count}))
            scored &= prediction.called
        performance = None
        if 0 < (count := int(scored.sum())) < output.min_validation_size:
            samples = format_count(count, "sample")
            text = f"No accuracy is estimated from only {samples} with a known outcome."
            remarks.append(Remark("too_few_outcomes", text, values={"count": count}))
        elif scored.any():
            units = find_independent_units(data.values, data.columns.get("group"))[scored]
            performance = output.compute_metrics(prediction.scores[scored], target.y[scored], units)
        return cls(prediction, target.y, scored, performance, remarks)

    @property
    def intervals(self) -> dict[str, Interval]:
        """The metrics that apply to the prediction, by name."""
        output = self.prediction.model.output
        return output.get_intervals(self.performance) if self.performance else {}

    def format_lines(self) -> list[str]:
        """Format the remarks and the metrics as lines of text."""
        lines, output = list(map(str, self.remarks)), self.prediction.model.output
        if self.performance:
            scores, y = self.prediction.scores[self.scored], self.y[self.scored]
            lines += output.format_metrics(self.performance, scores, y)
        return lines
