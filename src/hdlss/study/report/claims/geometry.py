"""What the review says of distances and support vectors in high dimensions."""

from collections.abc import Sequence
from itertools import pairwise

from hdlss.metrics.comparison import compute_corrected_t
from hdlss.report.style import format_number
from hdlss.study.report.claims.evidence import Evidence
from hdlss.study.report.claims.verdicts import LESS, Check, Judgement, Range, select_verdict
from hdlss.study.report.formatting import format_estimate, format_range
from hdlss.study.report.published import DIMENSIONS


def judge_rigidity(evidence: Evidence) -> Judgement:
    spreads = {d: evidence.select_replicates("svm", d)["spread"] for d in DIMENSIONS}
    decreases = [Check(compute_corrected_t(b - a, 0), LESS) for a, b in pairwise(spreads.values())]
    ends = " and ".join(
        f"{format_estimate(compute_corrected_t(spreads[d], 0), '%')} at d = {format_number(d)}"
        for d in (DIMENSIONS[0], DIMENSIONS[-1])
    )
    return (select_verdict(decreases)[0], f"The distances’ coefficient of variation is {ends}.")


def judge_support_fraction(
    evidence: Evidence, column: str, dimensions: Sequence[int], allowed: Range
) -> Judgement:
    """Judge `column` for the review's own SVM, whose features are standardised."""
    checks = [
        Check(
            compute_corrected_t(evidence.select_replicates("svm", d)[column], 0),
            allowed,
            format_number(d),
        )
        for d in dimensions
    ]
    verdict, check = select_verdict(checks)
    unscaled = format_range(
        evidence.select_replicates("svm_unscaled", d)[column].mean() for d in dimensions
    )
    return (
        verdict,
        "With standardised SVM the share is "
        f"{format_range(check.estimate.mean for check in checks)}; at d = {check.description} it "
        f"is {format_estimate(check.estimate, '%')}. With unscaled SVM it is {unscaled}.",
    )
