"""What the review says of data piling."""

from math import inf

from hdlss.metrics.comparison import compute_corrected_t
from hdlss.report.style import format_number
from hdlss.study.report.claims.evidence import Evidence
from hdlss.study.report.claims.verdicts import Check, Judgement, Range, select_verdict
from hdlss.study.report.formatting import format_difference, format_estimate
from hdlss.utils.text_format import join_with_and

LOW_DIMENSION, HIGH_DIMENSION, MAX_DIMENSION = 2, 82, 1000  # of its figures and dashboard
MORE = (0, inf)


def judge_piled_fraction(evidence: Evidence, method: str, d: int, allowed: Range) -> Judgement:
    fraction = compute_corrected_t(evidence.select_replicates(method, d)["piled"], 0)
    estimate = format_estimate(fraction, "%", suffix="of the samples")
    ours = f"At d = {format_number(d)}, {estimate} are piled."
    return (select_verdict([Check(fraction, allowed)])[0], ours)


def judge_piling_growth(evidence: Evidence) -> Judgement:
    fractions = {
        d: evidence.select_replicates("svm", d)["piled"]
        for d in (LOW_DIMENSION, HIGH_DIMENSION, MAX_DIMENSION)
    }
    steps = [
        compute_corrected_t(fractions[b] - fractions[a], 0)
        for a, b in [(LOW_DIMENSION, HIGH_DIMENSION), (HIGH_DIMENSION, MAX_DIMENSION)]
    ]
    descriptions = (
        f"{format_estimate(compute_corrected_t(s, 0), '%')} at d = {format_number(d)}"
        for d, s in fractions.items()
    )
    verdict, _ = select_verdict([Check(step, MORE) for step in steps])
    return (verdict, f"Unscaled SVM piles {join_with_and(descriptions)}.")


def judge_generalization(evidence: Evidence) -> Judgement:
    mdp, dwd = (evidence.select_replicates(method, HIGH_DIMENSION) for method in ("mdp", "dwd"))
    angle, error = (
        compute_corrected_t(mdp[column] - dwd[column], 0) for column in ("angle", "error")
    )
    ours = (
        f"At d = {HIGH_DIMENSION}, MDP’s angle to the ideal direction is "
        f"{format_difference(angle, 'smaller than DWD’s', 'larger than DWD’s', '°')}. "
        f"It errs {format_difference(error, 'less', 'more')}."
    )
    return (select_verdict([Check(angle, MORE), Check(error, MORE)])[0], ours)
