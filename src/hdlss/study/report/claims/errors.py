"""Judges of claims about errors. `allowed` is the range in which each comparison must lie."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import pandas as pd

from hdlss.report.style import format_number
from hdlss.study.report import formatting
from hdlss.study.report.claims.evidence import Evidence
from hdlss.study.report.claims.verdicts import (
    HOLDS,
    LESS,
    MARGIN,
    Check,
    Judgement,
    Range,
    select_verdict,
)
from hdlss.study.report.formatting import capitalize_first, format_difference, format_range
from hdlss.study.report.protocols import format_protocol_method
from hdlss.study.report.published import DIMENSIONS, REVIEW_ERRORS
from hdlss.utils.text_format import format_percent, format_percentage_points, join_with_and

type Errors = dict[str, dict[int | None, pd.Series]]  # of each split, by method and dimension


def judge_difference(
    evidence: Evidence, methods: list[str], allowed: Range, rivals: list[str], **options: Any
) -> Judgement:
    """Judge each error of `methods` minus each of `rivals`."""
    errors = _collect_errors(evidence, methods + rivals, **options)
    experiment, checks = evidence.experiment, []
    for method, rival, d in product(methods, rivals, errors[methods[0]]):
        difference = experiment.estimate_mean(errors[method][d] - errors[rival][d])
        name, rival_name = map(experiment.format_method, (method, rival))
        text = format_difference(difference, f"less than {rival_name}", f"more than {rival_name}")
        checks.append(Check(difference, allowed, f"{_format_dimension(d)}{name} errs {text}"))
    verdict, description = _judge_checks(checks, _describe_errors(evidence, errors))
    estimate = select_verdict(checks)[1].estimate
    low, high = estimate.compute_interval()
    is_tolerated = allowed[1] == MARGIN and (estimate.mean > 0 or allowed[0] == -MARGIN)
    if verdict == HOLDS and is_tolerated and not low <= 0 <= high:
        limit = format_percentage_points(MARGIN, 0)
        description += (
            f" That gap is significant, but the claim allows any gap below {limit} points."
        )
    return verdict, description


def judge_level(evidence: Evidence, methods: list[str], allowed: Range) -> Judgement:
    """Judge the error of each of `methods`."""
    errors, experiment, checks = _collect_errors(evidence, methods), evidence.experiment, []
    for method, d in product(methods, errors[methods[0]]):
        error = experiment.estimate_error(errors[method][d])
        text = (
            f"{experiment.format_method(method)} errs on {formatting.format_estimate(error, '%')}"
        )
        checks.append(Check(error, allowed, _format_dimension(d) + text))
    return _judge_checks(checks, _describe_errors(evidence, errors) if len(checks) > 1 else "")


def judge_trend(
    evidence: Evidence, methods: list[str], allowed: Range, **options: Any
) -> Judgement:
    """Judge the error of one method at each dimension minus that at the first."""
    errors, checks = _collect_errors(evidence, methods, **options), []
    (first, baseline), *others = errors[methods[0]].items()
    for d, split_errors in others:
        change = evidence.experiment.estimate_mean(split_errors - baseline)
        text = format_difference(
            change, f"lower than at d = {first}", f"higher than at d = {first}"
        )
        checks.append(Check(change, allowed, f"{_format_dimension(d)}the error is {text}"))
    return _judge_checks(checks, _describe_errors(evidence, errors))


def judge_lasso_penalty(evidence: Evidence, strong: float = 0.01, weak: float = 0.001) -> Judgement:
    """Judge whether the lasso errs less at the `strong` penalty than at the `weak` one."""
    checks = []
    for d in DIMENSIONS:
        first, second = (evidence.compute_errors("lasso_logistic", d, x) for x in (strong, weak))
        gain = evidence.experiment.estimate_mean(first - second)
        description = (
            f"At d = {format_number(d)} it errs on {format_percent(first.mean())} with λ = "
            f"{strong} and on {format_percent(second.mean())} with λ = {weak}. "
            f"The first is {format_difference(gain, 'lower', 'higher')}."
        )
        checks.append(Check(gain, LESS, description))
    verdict, check = select_verdict(checks)
    return verdict, check.description


def describe_published(experiment: str, flaw: str, **claim: Any) -> str:
    """Quote the review's errors for a judge's arguments `claim`, and say if they contradict it."""
    reported, dimensions = REVIEW_ERRORS.get(experiment, {}), claim.get("dimensions", DIMENSIONS)
    methods, rivals = claim.get("methods", []), claim.get("rivals", [])
    if not methods or not reported.keys() >= {*methods, *rivals}:
        return "The source gives no figure."
    text = _format_error_ranges(
        (format_protocol_method(experiment, method), [reported[method][d] for d in dimensions])
        for method in methods + rivals
    )
    low, high = claim["allowed"]
    cases = product(methods, rivals, dimensions)
    if all(low < reported[method][d] - reported[rival][d] < high for method, rival, d in cases):
        return text
    return f"{text} These values go against the review’s own claim. {flaw}".rstrip()


def _collect_errors(
    evidence: Evidence, methods: list[str], dimensions: Sequence[int] = DIMENSIONS
) -> Errors:
    keys: Sequence[int | None] = dimensions if evidence.experiment.kind == "simulation" else [None]
    return {method: {d: evidence.compute_errors(method, d) for d in keys} for method in methods}


def _format_dimension(d: int | None) -> str:
    return f"at d = {format_number(d)}, " if d else ""


def _describe_errors(evidence: Evidence, errors: Errors) -> str:
    return _format_error_ranges(
        (evidence.experiment.format_method(method), [e.mean() for e in by_dimension.values()])
        for method, by_dimension in errors.items()
    )


def _format_error_ranges(errors: Iterable[tuple[str, list[float]]]) -> str:
    parts = (
        f"{name} {'on' if index else 'errs on'} {format_range(fractions)}"
        for index, (name, fractions) in enumerate(errors)
    )
    return f"{capitalize_first(join_with_and(parts))}."


def _judge_checks(checks: list[Check], error_ranges: str) -> Judgement:
    """Return the verdict, with `error_ranges`, the least favourable check and the number met."""
    verdict, worst = select_verdict(checks)
    sentences = [error_ranges, f"{capitalize_first(worst.description)}."]
    if 0 < (met_count := sum(check.is_met() for check in checks)) < len(checks):
        sentences.append(f"The claim is borne out in {met_count} of its {len(checks)} comparisons.")
    return verdict, " ".join(filter(None, sentences))
