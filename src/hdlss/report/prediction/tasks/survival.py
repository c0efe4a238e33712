"""The figures of a survival model's predictions."""

import numpy as np

from hdlss.report.figures import survival as figures
from hdlss.report.figures.canvas import Drawing
from hdlss.report.prediction.tasks.contract import TaskView
from hdlss.utils.arrays import Floats, Ints


class SurvivalView(TaskView):
    metrics = ("c_index", "c_index_uno", "hazard_ratio", "calibration_slope")

    @property
    def score_axis(self) -> tuple[str, tuple[float, str]]:
        return "Risk score", (0, "average")

    @property
    def row_names(self) -> list[str]:
        return super().row_names if self.output.is_calibrated else ["Samples"]

    def assign_rows(self, scores: Floats, classes: Ints | None = None) -> Ints:
        """Assign the risk groups. A model that only ranks has none."""
        return super().assign_rows(scores) * self.output.is_calibrated

    @property
    def survival_columns(self) -> dict[str, str]:
        """The columns of survival probabilities, keyed by their time."""
        prefix = "survival_"
        return {name.removeprefix(prefix): name for name in self.columns if name.startswith(prefix)}

    def plot_kaplan_meier(self) -> Drawing:
        """Plot the survival of the model's risk groups; without those, of each half by risk."""
        (scores, y), output = self.scored, self.output
        if output.is_calibrated:
            return figures.plot_kaplan_meier(
                y, output.assign_calls(scores), output.categories, "Time"
            )
        halves = 2 * (scores[:, 0] > np.median(scores))
        return figures.plot_kaplan_meier(y, halves, ["lower half", "", "upper half"], "Time")


VIEW = SurvivalView
