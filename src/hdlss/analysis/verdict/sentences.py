"""The remarks that support a finding. Each function of DESCRIBERS yields some."""

import re
from collections.abc import Iterator
from itertools import filterfalse

import numpy as np

from hdlss.analysis.confounding.differences import (
    EXPLAINS,
    INFLATES,
    INSEPARABLE,
    NO_SIGNAL,
    PERSISTS,
    REDUNDANT,
    SHARED,
)
from hdlss.analysis.state import AnalysisState
from hdlss.analysis.verdict.tasks.contract import Assessment, Finding
from hdlss.metrics.intervals import ALPHA
from hdlss.remarks import Remark
from hdlss.utils.method_names import get_display_name
from hdlss.utils.text_format import format_percent, join_with_and, quote_text

# Templates whose fields are those of a `Wording`, the `features` and the `cause`.
CONSEQUENCES = {
    INSEPARABLE: "The signal may be technical, and so may the {result} and the listed {features}. "
    "No analysis can correct that: it takes {remedy} that are processed together.",
    EXPLAINS: "Once {cause} is adjusted for, it is no longer shown that {claim}, so the {result} "
    "and the listed {features} may reflect nothing else.",
    INFLATES: "Once {cause} is adjusted for, a signal remains, but it is far weaker.",
    SHARED: "So it is not shown that the {features} add to {cause}. Use --covariates to compare.",
    PERSISTS: "The signal remains once {cause} is adjusted for, though the {result} and some of "
    "the listed {features} may owe something to it.",
}
# Sentences for the user of the command, which have no place in a paper.
ADVICE = re.compile(r"(?<!\S)--[a-z]|^(Check|Expect|Give|Otherwise)\b|\.tsv|column's name")
RESTRICTIONS = {
    "group": "respecting the groups",
    "batch": "within batches",
    "cohort": "within cohorts",
}


def describe_performance(assessment: Assessment, finding: Finding) -> Iterator[Remark]:
    """Describe the out-of-fold performance of the saved model."""
    yield assessment.describe_performance()


def describe_permutation_test(assessment: Assessment, finding: Finding) -> Iterator[Remark]:
    """Describe the permutation test, and why it failed if it did."""
    evidence, test, wording = assessment.state.evidence, assessment.state.test, assessment.wording
    extreme_count = round(test.p * (test.permutations + 1)) - 1
    text = (
        f"The permutation test gives p = {test.p:.3g}: {extreme_count or 'none'} of "
        f"{test.permutations:,} permutations of the {wording.values}"
        f"{_format_restrictions(assessment.state)} could be predicted as well as the true "
        f"{wording.values}."
    )
    if evidence.level < test.p <= ALPHA:
        text += (
            f" As the samples differ technically too, it takes p ≤ {evidence.level:.2g} to pass."
        )
    elif finding.name == "no_evidence":
        text += f" {_explain_no_evidence(assessment)}"
    yield Remark("test", text, values={"p": test.p, "min_p": test.min_p, "level": evidence.level})


def describe_details(assessment: Assessment, finding: Finding) -> Iterator[Remark]:
    """Yield the task's own remarks."""
    yield from assessment.describe_details(finding)


def describe_confounding(assessment: Assessment, finding: Finding) -> Iterator[Remark]:
    """Describe the differences. The last warning of each status states its consequence."""
    evidence = assessment.state.evidence
    for status in (*CONSEQUENCES, NO_SIGNAL, REDUNDANT):
        if status == PERSISTS and evidence.confounders:
            continue
        warned = [d for d in evidence.select_differences(status) if d.warning]
        consequence = CONSEQUENCES.get(status, "").format(
            cause="all this" if len(warned) > 1 else "that",
            features=f"{assessment.noun}s",
            **vars(assessment.wording),
        )
        for difference in warned:
            text = f"{difference.text} {consequence if difference is warned[-1] else ''}".strip()
            yield Remark(difference.kind, text, True, {"name": difference.name, "status": status})
    for difference in evidence.select_differences(REDUNDANT):
        if not difference.warning:
            values = {"name": difference.name, "status": REDUNDANT}
            yield Remark(difference.kind, difference.text, values=values)
    has_warning = any(d.warning and d.status != REDUNDANT for d in evidence.differences)
    if not has_warning and (evidence.summaries or evidence.columns):
        yield Remark("confounding", evidence.conclusion)


def describe_batches(assessment: Assessment, finding: Finding) -> Iterator[Remark]:
    """Describe the performance on held-out batches."""
    state, model = assessment.state, assessment.wording.model
    if not (effect := state.batches):
        return
    if not effect.held_out:
        yield Remark(
            "new_batch",
            f"It cannot be told how the {model} does on a new batch: without any one batch, too "
            "few samples are left to train on.",
            values={"status": "untested"},
        )
        return
    batches = np.array(effect.batches.labels, object)
    tested_count, count = len(set(batches[effect.tested])), len(set(batches))
    subject = "whole batches"
    if effect.batches.column:
        subject += f" of the column {quote_text(effect.batches.column)}"
    subject += " left out of training"
    if tested_count < count:
        coverage = assessment.format_coverage(effect.tested)
        subject += f" ({tested_count} of the {count} could be{coverage})"
    interval = assessment.format_interval(effect.held_out)
    clause = f"with {subject}, the {assessment.metric_name} on them is {interval}"
    new, usual = map(assessment.get_loss, (effect.held_out, state.best))
    chance = assessment.compute_chance_loss(effect.tested)
    if usual.high < min(new.value, assessment.chance_loss):
        status = "worse"
        text = (
            f"Batch effects are a problem: {clause}, against "
            f"{assessment.format_value(state.best)} otherwise. Expect the former "
            "on a new batch."
        )
    elif new.high < chance and finding.name != "confounded":
        status, text = "holds", f"The {model} holds up on a new batch: {clause}."
    else:
        status, text = (
            "not_shown",
            f"It is not shown that the {model} works on a new batch: {clause}.",
        )
    assert state.new_batches and state.new_batches.out_of_fold
    if no_call := float(np.mean(~state.new_batches.out_of_fold.is_called)):
        text += f" Of a new batch's samples, {format_percent(no_call)} get no call."
    values = {
        "no_call": no_call,
        "status": status,
        "column": effect.batches.column,
        "tested_batches": tested_count,
        "batches": count,
    }
    yield Remark("new_batch", text, status == "worse", values)


def describe_new_cohort(assessment: Assessment, finding: Finding) -> Iterator[Remark]:
    """Give the prediction interval of the metric on a further cohort."""
    if interval := assessment.new_cohort_interval:
        _, low, high = map(assessment.format_number, interval)
        count = len(assessment.state.cohorts)
        yield Remark(
            "cohort_interval",
            f"On a further cohort like these {count}, the {assessment.metric_name} is expected "
            f"between {low} and {high} (95% prediction interval).",
            values={"low": interval.low, "high": interval.high},
        )


def describe_methods(assessment: Assessment, finding: Finding) -> Iterator[Remark]:
    """Compare the methods, or advise against a model that is not shown to work."""
    if finding.name in ("no_evidence", "confounded", "differ"):
        exception = ", beyond its covariates" if assessment.has_predictive_covariates else ""
        yield Remark("model", f"Do not rely on the saved model for new samples{exception}.")
        return
    summary = assessment.state.summary
    worse = [method for method in summary.p_values if method not in summary.tied]
    leader, values = get_display_name(summary.tied[0]), {"tied": summary.tied, "worse": worse}
    if len(summary.tied) > 1 and not worse:
        text = f"The {len(summary.tied)} methods do not differ significantly in error."
        yield Remark("methods", text, values=values)
    elif len(summary.tied) > 1:
        names = join_with_and(map(get_display_name, worse))
        yield Remark("methods", f"{names} did significantly worse than {leader}.", values=values)
    elif worse:
        text = f"{leader} did significantly better than every other method."
        yield Remark("methods", text, values=values)


DESCRIBERS = (
    describe_performance,
    describe_new_cohort,
    describe_batches,
    describe_permutation_test,
    describe_details,
    describe_confounding,
    describe_methods,
)


def format_methods_text(assessment: Assessment, finding: Finding, warnings: list[Remark]) -> str:
    """Describe the test, the checks and all `warnings` for a paper, without advice or repeats."""
    evidence, test = assessment.state.evidence, assessment.state.test
    texts = [
        f"A permutation test with {test.permutations:,} permutations"
        f"{_format_restrictions(assessment.state)} gave p = {test.p:.3g}; its statistic was the "
        f"best cross-validated {assessment.wording.statistic} of four centroid models and ridge "
        "regression, all refitted for each permutation."
    ]
    if evidence.adjustments:
        texts.append(f"It was run after {join_with_and(evidence.adjustments)}.")
    if not evidence.confounders:  # or else the headline says the same
        texts.append(evidence.conclusion)
    remarks = [*describe_batches(assessment, finding), *describe_new_cohort(assessment, finding)]
    texts += [*(r.text for r in remarks), finding.headline, *(r.text for r in warnings)]
    sentences = (s for text in dict.fromkeys(texts) for s in re.split(r"(?<=\.) (?=[A-Z-])", text))
    return " ".join(dict.fromkeys(filterfalse(ADVICE.search, sentences)))


def _format_restrictions(state: AnalysisState) -> str:
    rules = [rule for role, rule in RESTRICTIONS.items() if role in state.cohort.columns]
    return f" ({', '.join(rules)})" if rules else ""


def _explain_no_evidence(assessment: Assessment) -> str:
    state, wording = assessment.state, assessment.wording
    if state.test.min_p > ALPHA:
        needed = "independent samples"
        if "batch" in state.cohort.columns:
            needed = f"batches with {wording.remedy}"
        return f"There are too few permutations for any data to pass: that takes more {needed}."
    if assessment.get_loss(assessment.feature_metrics).high < assessment.chance_loss:
        return f"The {wording.result} may be due to luck, an artefact or a non-linear pattern."
    return "A weak signal may still be there, but it would take more samples to show."
