"""A censored time as the target of the statistical tests, through its martingale residual."""

from hdlss.analysis.targets._continuous import STATISTIC, ContinuousTarget
from hdlss.analysis.targets.contract import Wording
from hdlss.utils.arrays import Floats


class SurvivalTarget(ContinuousTarget):
    wording = Wording(
        noun="outcome",
        values="outcomes",
        subject="the outcome is",
        association="the outcome is associated with",
        claim="the {features} are associated with the outcome",
        signal="the association with the outcome",
        remedy="samples with different outcomes",
        model="model",
        result="C-index",
        statistic=STATISTIC,
    )
    tertile_names = (
        "the third with the longest survival",
        "the middle third",
        "the third with the shortest survival",
    )

    @property
    def fields(self) -> list[Floats]:
        return [self.y["time"], self.y["event"].astype(float)]


TARGET = SurvivalTarget
