"""The verdict on a predicted risk."""

from typing import Any

from hdlss.analysis.verdict.tasks.contract import Assessment
from hdlss.remarks import Remark
from hdlss.utils.text_format import format_count


class SurvivalAssessment(Assessment):
    metric_name = "C-index"
    loss_name = "negative log likelihood per event"
    batch_key = "c_index"
    success = "The samples can be ranked by risk"
    qualifier = "only roughly"
    prediction = "new samples can be ranked by risk"

    def describe_performance(self) -> Remark:
        return Remark(
            "error",
            f"{self.format_validation()}, with {format_count(self._event_count, 'event')}, the "
            f"C-index is {self.format_interval(self.state.best)}; guessing gives 0.50. It is the "
            "share of comparable pairs in which the sample with the earlier event has the higher "
            "risk.",
            values={"samples": len(self.state.out_of_fold.samples), "events": self._event_count},
        )

    def collect_metrics(self) -> dict[str, Any]:
        return {"events": self._event_count, **super().collect_metrics()}

    @property
    def _event_count(self) -> int:
        return int(self.state.cohort.y["event"][self.state.out_of_fold.samples].sum())


ASSESSMENT = SurvivalAssessment
