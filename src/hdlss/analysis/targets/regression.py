"""A continuous response as the target of the statistical tests."""

from hdlss.analysis.targets._continuous import STATISTIC, ContinuousTarget
from hdlss.analysis.targets.contract import Wording
from hdlss.utils.arrays import Floats


class ResponseTarget(ContinuousTarget):
    wording = Wording(
        noun="response",
        values="responses",
        subject="the response is",
        association="the response is associated with",
        claim="the {features} are associated with the response",
        signal="the association with the response",
        remedy="samples with different responses",
        model="model",
        result="R²",
        statistic=STATISTIC,
    )
    tertile_names = (
        "the third with the lowest response",
        "the middle third",
        "the third with the highest response",
    )

    @property
    def fields(self) -> list[Floats]:
        return [self.y]


TARGET = ResponseTarget
