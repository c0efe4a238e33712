"""The genes that were kept out of the model for their technical bias."""

from collections.abc import Iterator

from hdlss.analysis.state import AnalysisState
from hdlss.analysis.verdict.tasks import build_assessment
from hdlss.remarks import Remark
from hdlss.utils.text_format import format_count


def check(state: AnalysisState) -> Iterator[Remark]:
    """Report how many genes lie near a detection limit that differs with the target."""
    if count := int(state.genes.biased.sum()):
        assessment = build_assessment(state)
        yield Remark(
            "detection_limit",
            f"The detection limit differs with the {assessment.wording.noun}, so the model and the "
            f"q-values leave out the {format_count(count, assessment.noun)} near it. Each fold "
            "decides that anew.",
            values={"genes": count},
        )
