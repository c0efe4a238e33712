"""The verdict on a predicted response."""

import math

from hdlss.analysis.verdict.tasks.contract import Assessment
from hdlss.remarks import Remark


class RegressionAssessment(Assessment):
    metric_name = "R²"
    metric_range = (-math.inf, 1)
    loss_name = "loss, half the squared error of the standardised response,"
    batch_key = "r2"
    success = "The response can be predicted"
    qualifier = "with large errors"
    prediction = "it can be predicted for new samples"

    def describe_performance(self) -> Remark:
        best = self.state.best
        return Remark(
            "error",
            f"{self.format_validation()}, R² is {self.format_interval(best)}; predicting the mean "
            f"gives 0. The root mean squared error is {best.rmse.value:.3g}, and the correlation "
            f"of predicted and observed values is {self.format_number(best.correlation.value)}.",
            values={"samples": len(self.state.out_of_fold.samples)},
        )


ASSESSMENT = RegressionAssessment
