"""What the slides, and the chapter that they present, say of ridge regression and of SRBCT."""

from hdlss.metrics.comparison import compute_corrected_t
from hdlss.report.style import format_number
from hdlss.study.report import published
from hdlss.study.report.claims.evidence import Evidence
from hdlss.study.report.claims.verdicts import (
    FAILS,
    HOLDS,
    LESS,
    UNDECIDED,
    Check,
    Judgement,
    get_exact_verdict,
    select_verdict,
)
from hdlss.study.report.formatting import format_difference, format_error_count, format_estimate
from hdlss.study.report.published import RIDGE_BEST, RIDGE_GRID
from hdlss.utils.text_format import format_percent, join_with_and

RELATIVE_TOLERANCE = 0.25  # the published means are estimates too


def judge_best_penalty(evidence: Evidence, p: int) -> Judgement:
    errors = {lam: evidence.select_replicates("ridge", p, lam)["error"] for lam in RIDGE_GRID}
    best = RIDGE_BEST[p]
    rivals = [lam for lam in RIDGE_GRID if lam != best]
    verdict, check = select_verdict(
        [
            Check(compute_corrected_t(errors[best] - errors[lam], 0), LESS, format_number(lam))
            for lam in rivals
        ]
    )
    means = join_with_and(f"{errors[lam].mean():.2f}" for lam in RIDGE_GRID)
    rival = f"than at λ = {check.description}"
    lead = format_difference(check.estimate, f"lower {rival}", f"higher {rival}", "", digits=3)
    return (
        verdict,
        f"The relative errors are {means} at λ = {join_with_and(map(format_number, RIDGE_GRID))}. "
        f"At λ = {format_number(best)} the error is {lead}.",
    )


def judge_approximate_means(evidence: Evidence, column: str) -> Judgement:
    checks = [
        Check(
            compute_corrected_t(evidence.select_replicates("ridge", p, RIDGE_BEST[p])[column], 0),
            ((1 - RELATIVE_TOLERANCE) * value, (1 + RELATIVE_TOLERANCE) * value),
        )
        for p, value in published.RIDGE_MEANS[column].items()
    ]
    ours = join_with_and(format_estimate(check.estimate) for check in checks)
    return (
        select_verdict(checks)[0],
        f"The means are {ours}. “About” is taken as within "
        f"{format_percent(RELATIVE_TOLERANCE, 0)}.",
    )


def _count_errors(evidence: Evidence, method: str) -> tuple[int, int]:
    """Return the error count and size of the test set, which all repeats share."""
    first = evidence.select_splits(method).iloc[0]
    return int(first["wrong"]), int(first["samples"])


def judge_lda_errors(evidence: Evidence) -> Judgement:
    error_count, sample_count = _count_errors(evidence, "diagonal_lda")
    return (
        get_exact_verdict(error_count == published.SRBCT_LDA_ERRORS),
        f"It misses {format_error_count(error_count, sample_count)}.",
    )


def judge_lda_genes(evidence: Evidence) -> Judgement:
    used, genes = evidence.select_splits("diagonal_lda").iloc[0][["genes", "dimension"]]
    return (
        get_exact_verdict(used == genes),
        f"It uses {format_number(used)} of {format_number(genes)} genes.",
    )


def judge_centroids(evidence: Evidence) -> Judgement:
    error_count, sample_count = _count_errors(evidence, "shrunken_centroids")
    genes = evidence.select_splits("shrunken_centroids").iloc[0]["genes"]
    verdict = get_exact_verdict(error_count == 0 and genes == published.SRBCT_GENES)
    ours = (
        f"At the book’s threshold they keep {format_number(genes)} genes and miss "
        f"{format_error_count(error_count, sample_count)}."
    )
    if len(tuned := evidence.experiment.select_final_splits("shrunken_centroids")):
        threshold, kept = tuned.iloc[0][["parameter", "genes"]]
        if threshold != published.SRBCT_THRESHOLD:
            ours += (
                f" The table of errors differs because there cross-validation chose the threshold "
                f"{format_number(threshold)}, which keeps {format_number(kept)} genes."
            )
    return (verdict, ours)


def judge_hard_margin(evidence: Evidence) -> Judgement:
    """Judge the claim that this can happen, which one instance confirms."""
    methods = "svm_hard", "svm"
    (hard, sample_count), (tuned, _) = (_count_errors(evidence, method) for method in methods)
    worse = evidence.experiment.is_significant(*map(evidence.compute_errors, methods))
    verdict = HOLDS if hard <= tuned else FAILS if worse else UNDECIDED
    ours = (
        f"Hard-margin SVM misses {format_error_count(hard, sample_count)}, and unscaled SVM with a "
        f"tuned cost {format_error_count(tuned, sample_count)}."
    )
    return (verdict, ours)


def judge_separability(evidence: Evidence) -> Judgement:
    error_count = evidence.experiment.tables["junctions"]["training_wrong"]
    ours = f"The tree’s branch points misclassify {join_with_and(error_count)} training samples."
    return (get_exact_verdict(not error_count.any()), ours)
