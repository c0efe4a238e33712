"""The verdict on the blend of several assays, from the verdicts on each."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hdlss.analysis.out_of_fold import OutOfFoldPredictions
from hdlss.analysis.verdict import Verdict, serialize_metrics
from hdlss.analysis.verdict.tasks import build_assessment
from hdlss.analysis.verdict.tasks.contract import KeyFigure
from hdlss.metrics.comparison import compute_corrected_t
from hdlss.metrics.intervals import ALPHA, Interval
from hdlss.remarks import Remark
from hdlss.result import Result
from hdlss.utils.text_format import quote_text
from hdlss.validation.pipeline import BEST


def build_assay_verdict(
    results: Mapping[str, Result], out_of_fold: OutOfFoldPredictions, metrics: Any
) -> Verdict:
    """Build the verdict on the blend, whose `metrics` follow from `out_of_fold`.

    A claim needs an assay that is significant after Bonferroni's correction for their number. One
    confounded assay confounds the blend.
    """
    assessments = {name: build_assessment(result.state) for name, result in results.items()}
    ranked = sorted(results, key=lambda n: assessments[n].get_loss(results[n].state.best).value)
    leader, assessment = ranked[0], assessments[ranked[0]]
    verdicts = {name: results[name].verdict for name in ranked}
    confounded = [name for name in ranked if verdicts[name].finding == "confounded"]
    significant = [
        name
        for name in ranked
        if verdicts[name].signal and results[name].state.test.p * len(results) <= ALPHA
    ]
    source = (confounded or significant or ranked)[0]
    basis, state = verdicts[source], results[source].state
    finding, headline = basis.finding, basis.headline
    if not (confounded or significant):
        finding, headline = "no_evidence", "There is no evidence of a signal in any assay."
    elif confounded or state.batches or state.covariates:  # none is assessed for the blend
        headline = f"In {quote_text(source)}: {headline}"
    design = "the test samples" if state.plan.has_test_set else "cross-validation"

    gain = _estimate_gain(out_of_fold, leader)
    helps = bool(gain.low > 0 and significant and not confounded)
    verb = "helps" if helps else "is not shown to help"
    comparison = f"Combining the assays {verb} over {quote_text(leader)} alone."
    text = (
        f"For {len(out_of_fold.samples):,} samples, each predicted from the assays that it has, "
        f"the {assessment.metric_name} is {assessment.format_interval(metrics)}."
    )
    points = [Remark("error", text)]
    for name, verdict in verdicts.items():
        value, count = verdict.key_figure.interval.value, len(results[name].state.cohort.samples)
        text = (
            f"{quote_text(name)} alone, with {count:,} samples: {assessment.format_number(value)} "
            f"on {verdict.key_figure.basis}. {verdict.headline}"
        )
        points.append(Remark("assay", text, values={"assay": name, "finding": verdict.finding}))
    model_warning = Remark("verdict", f"The analysis behind this model found: {headline}", True)
    figures = {
        "samples": len(out_of_fold.samples),
        **metrics.intervals,
        "no_call_share": float(1 - out_of_fold.is_called.mean()),
        "best_assay": leader,
        "combining_helps": helps,
        "loss_gain": gain,
    }
    return replace(
        basis,
        finding=finding,
        headline=f"{headline} {comparison}" if significant and not confounded else headline,
        key_figure=KeyFigure(assessment.get_primary(metrics), design),
        points=points,
        warnings=[r for name in ranked for r in _prefix_remarks(name, verdicts[name].warnings)],
        notes=[r for name in ranked for r in _prefix_remarks(name, verdicts[name].notes)],
        model_warnings=[model_warning] if basis.model_warnings or not significant else [],
        figures=serialize_metrics(figures),
    )


def _estimate_gain(out_of_fold: OutOfFoldPredictions, assay: str) -> Interval:
    """Estimate by how much BEST lowers the mean loss of `assay`, on the samples that have it."""
    task, fold_count = out_of_fold.task, out_of_fold.fold_count
    rows = ~np.isnan(out_of_fold.get_scores(assay)[:, 0])
    targets = out_of_fold.targets.select_rows(rows)
    alone, blended = (
        task.compute_row_losses(out_of_fold.get_scores(name)[rows], targets)
        for name in (assay, BEST)
    )
    parts = out_of_fold.split[rows] if fold_count > 1 else targets.unit
    parts = np.unique(parts, return_inverse=True)[1]
    gains = np.bincount(parts, task.compute_weights(targets.y) * (alone - blended))
    estimate = compute_corrected_t(
        gains / np.bincount(parts), 1 / (fold_count - 1) if fold_count > 1 else 0
    )
    return Interval(estimate.mean, *estimate.compute_interval())


def _prefix_remarks(assay: str, remarks: list[Remark]) -> list[Remark]:
    return [replace(remark, text=f"In {quote_text(assay)}: {remark.text}") for remark in remarks]
