"""The performance on each held-out cohort."""

from collections.abc import Iterator
from math import isnan

from hdlss.analysis.state import AnalysisState
from hdlss.analysis.verdict.tasks import build_assessment
from hdlss.remarks import Remark
from hdlss.utils.text_format import format_quoted_list, join_with_and, quote_text


def check(state: AnalysisState) -> Iterator[Remark]:
    """Report each cohort's metric, and warn of those at chance."""
    if not state.cohorts:
        return
    assessment, results = build_assessment(state), []
    for cohort in state.cohorts:
        interval = assessment.get_primary(cohort.performance)
        value, low, high = map(assessment.format_number, interval)
        limits = "" if isnan(interval.low) else f" ({low} to {high})"
        results.append(f"{value} on {quote_text(cohort.name)}{limits}")
    opening = "In the test part, the"
    if not state.plan.has_test_set:
        opening = "Each cohort was predicted by a model trained and tuned on the others. The"
    yield Remark("cohorts", f"{opening} {assessment.metric_name} was {join_with_and(results)}.")
    chance = assessment.chance_loss
    failed = [c.name for c in state.cohorts if assessment.get_loss(c.performance).value >= chance]
    if failed and assessment.get_loss(state.best).high < chance:
        yield Remark(
            "new_cohort",
            f"The {assessment.wording.model} did no better than chance on "
            f"{format_quoted_list(failed)}.",
            warning=True,
            values={"cohorts": failed},
        )
