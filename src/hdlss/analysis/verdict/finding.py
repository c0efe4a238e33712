"""The rules that select one of the five findings, and its headline."""

from dataclasses import replace

from hdlss.analysis.confounding.differences import INFLATES, format_names
from hdlss.analysis.verdict.tasks.contract import Assessment, Finding
from hdlss.utils.text_format import format_quoted_list, join_with_and, quote_text

MIN_FAILURE_FRACTION = 0.75  # of the loss by chance; below it, a wide interval is inconclusive


def determine_finding(assessment: Assessment) -> Finding:
    """Determine the finding on the features. Its headline also reports any covariates."""
    finding, covariates = _assess_features(assessment), assessment.state.covariates
    if not covariates:
        return finding
    headline, names = finding.headline, join_with_and(map(quote_text, covariates.names))
    wording, features = assessment.wording, f"{assessment.noun}s"
    if finding.name in ("separable", "partly_separable"):
        opening = "The" if covariates.genes_add else "It is not shown that the"
        return replace(finding, headline=f"{headline} {opening} {features} add to {names}.")
    if not assessment.has_predictive_covariates:
        return finding
    if finding.name == "no_evidence":
        headline = f"These data do not show that {wording.association} the {features}."
    value = assessment.format_value(covariates.performances["covariates_only"])
    return replace(
        finding, headline=f"{headline} From {names} alone, the {assessment.metric_name} is {value}."
    )


def _assess_features(assessment: Assessment) -> Finding:
    """Return the finding of the first rule that applies."""
    state, wording = assessment.state, assessment.wording
    evidence, loss = state.evidence, assessment.get_loss(assessment.feature_metrics)
    claim = wording.claim.capitalize()
    if evidence.confounders:
        return Finding("confounded", _format_confounded_headline(assessment))
    if not evidence.signal:
        return Finding("no_evidence", f"These data do not show that {wording.claim}.")
    if not loss.high < assessment.chance_loss:
        headline = f"{claim}, but it is not shown that {assessment.prediction}."
        if state.cohorts and not state.plan.has_test_set:
            headline = f"{claim} within the cohorts, but the {wording.model} fails on a new one."
        return Finding("differ", headline)
    if inflating := evidence.select_differences(INFLATES):
        return Finding(
            "differ", f"{claim}, but much of the signal is due to {format_names(inflating)}."
        )
    if state.plan.clusters is not None:
        return Finding("differ", f"{claim}, but too few samples are independent to test a model.")
    finding = assessment.assess_success(is_imprecise=loss.value > assessment.chance_loss / 2)
    if state.cohorts and not state.plan.has_test_set:
        value = assessment.format_value(assessment.feature_metrics)
        sentence = f"On a cohort that was left out, the {assessment.metric_name} is {value}."
        finding = replace(finding, headline=f"{finding.headline} {sentence}")
    return _adjust_for_new_batches(assessment, finding)


def _format_confounded_headline(assessment: Assessment) -> str:
    confounders, wording = assessment.state.evidence.confounders, assessment.wording
    names, class_count = format_names(confounders), assessment.state.cohort.task.output_count
    if all(0 < len(confounder.classes) < class_count for confounder in confounders):
        affected = sorted({name for confounder in confounders for name in confounder.classes})
        return f"For {format_quoted_list(affected)}, {wording.noun} is confounded with {names}."
    return (
        f"{wording.subject.capitalize()} confounded with {names}, so these data do not show a "
        "biological signal."
    )


def _adjust_for_new_batches(assessment: Assessment, finding: Finding) -> Finding:
    """Base `finding` on the held-out batches, if the model does worse on them."""
    effect, wording = assessment.state.batches, assessment.wording
    if not (effect and assessment.is_worse_on_new_batches):
        return finding
    loss, chance = (
        assessment.get_loss(effect.held_out),
        assessment.compute_chance_loss(effect.tested),
    )
    is_much_worse = loss.value > assessment.get_loss(assessment.state.best).high
    value = assessment.format_value(effect.held_out)
    clause = f"on a new batch ({assessment.metric_name} {value})"
    if not loss.high < chance:
        outcome = "fails" if loss.value > MIN_FAILURE_FRACTION * chance else "is not shown to work"
        headline = f"{wording.claim.capitalize()}, but the {wording.model} {outcome} {clause}."
        return Finding("differ", headline)
    if loss.value > chance / 2 and finding.name == "separable":
        headline = f"{assessment.success}, but {assessment.qualifier} {clause}."
        return Finding("partly_separable", headline)
    return replace(
        finding,
        headline=f"{finding.headline} On a new batch, the {assessment.metric_name} is {value}.",
        warn_on_predict=finding.warn_on_predict or is_much_worse,
    )
