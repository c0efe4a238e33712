"""The conclusion of an analysis, as sentences and as data.

`finding` selects the finding, `sentences` describes the metrics, and `tasks` holds what depends on
the task. To add a sentence or a warning, add a module to `analysis.checks`.
"""

import json
import math
import textwrap
from dataclasses import dataclass, replace
from typing import Any

from hdlss.analysis.checks import run_checks
from hdlss.analysis.state import AnalysisState
from hdlss.analysis.verdict import sentences
from hdlss.analysis.verdict.finding import determine_finding
from hdlss.analysis.verdict.tasks import build_assessment
from hdlss.analysis.verdict.tasks.contract import Assessment, KeyFigure
from hdlss.metrics.intervals import Interval
from hdlss.remarks import Remark

__all__ = ["Verdict", "build_verdict"]

# The sentence that each of these kinds of warning adds to the headline, which the model repeats.
HEADLINE_CAVEATS = {
    "drift": "Drift along the order of the samples may be the cause.",
    "subgroups": "A few subjects or batches may be the cause.",
    "label_among_genes": "A {noun} that copies the label may be the cause.",
    "selected_genes": "If the {noun}s were picked from these samples, that may be the cause.",
    "common_level": "Depth or the amount of material may be the cause.",
    "new_cohort": "On some cohorts, though, the model does no better than chance.",
}


@dataclass(frozen=True)
class Verdict:
    finding: str  # separable, partly_separable, differ, no_evidence or confounded
    headline: str
    key_figure: KeyFigure
    points: list[Remark]  # the metrics in words, and the checks' remarks other than warnings
    warnings: list[Remark]
    notes: list[Remark]  # on how the files were read and the folds were made
    model_warnings: list[Remark]  # which the model repeats whenever it predicts
    unrecognized: list[str]  # the classes that the classifier predicts at chance
    covariates_predict: bool  # whether they beat chance on their own
    figures: dict[str, Any]
    methods_text: str  # the test, the checks and all warnings, for a methods section

    @property
    def remarks(self) -> list[Remark]:
        return [*self.warnings, *self.notes]

    @property
    def signal(self) -> bool:
        """Whether it claims an association between the features and the target."""
        return self.finding not in ("no_evidence", "confounded")

    @property
    def usable(self) -> bool:
        """Whether the model was shown to predict new samples."""
        return self.finding in ("separable", "partly_separable")

    def __str__(self) -> str:
        wrapper = textwrap.TextWrapper(100, "- ", "  ", break_on_hyphens=False)
        items = map(str, [*self.warnings, *self.points])
        return "\n".join([self.headline, *map(wrapper.fill, items), ""])

    def to_json(self) -> str:
        """Serialise the verdict as the content of verdict.json."""
        lists = {"warnings": self.warnings, "points": self.points, "notes": self.notes}
        content = {"finding": self.finding, "headline": self.headline, **self.figures}
        for name, remarks in lists.items():
            content[name] = [{"kind": remark.kind, "text": remark.text} for remark in remarks]
        return json.dumps(content, indent=2, allow_nan=False) + "\n"


def build_verdict(state: AnalysisState) -> Verdict:
    """Determine the finding of `state`, run the checks, and collect all remarks."""
    assessment = build_assessment(state)
    finding = determine_finding(assessment)
    results = [r for describe in sentences.DESCRIBERS for r in describe(assessment, finding)]
    results += run_checks(state)
    inputs = [*state.cohort.remarks, *state.plan.remarks]
    # The confounding checks supersede the reader's remarks on batches.
    inputs = [remark for remark in inputs if remark.kind != "batch"]
    warnings = [remark for remark in [*results, *inputs] if remark.warning]
    kinds = {remark.kind for remark in warnings} if state.evidence.signal else set()
    if caveats := [caveat for kind, caveat in HEADLINE_CAVEATS.items() if kind in kinds]:
        headline = " ".join([finding.headline, *caveats]).replace("{noun}", assessment.noun)
        finding = replace(finding, headline=headline, warn_on_predict=True)
    model_warning = Remark(
        "verdict",
        f"The analysis behind this model found: {finding.headline}",
        warning=True,
        values={"finding": finding.name},
    )
    return Verdict(
        finding=finding.name,
        headline=finding.headline,
        key_figure=assessment.key_figure,
        points=[remark for remark in results if not remark.warning],
        warnings=warnings,
        notes=[remark for remark in inputs if not remark.warning],
        model_warnings=[model_warning] if finding.warn_on_predict else [],
        unrecognized=finding.unrecognized,
        covariates_predict=assessment.has_predictive_covariates,
        figures=serialize_metrics(_collect_metrics(assessment)),
        methods_text=sentences.format_methods_text(assessment, finding, warnings),
    )


def _collect_metrics(assessment: Assessment) -> dict[str, Any]:
    state, get_primary = assessment.state, assessment.get_primary
    metrics: dict[str, Any] = {
        "samples": len(state.out_of_fold.samples),
        **assessment.collect_metrics(),
        "p": state.test.p,
        "permutations": state.test.permutations,
    }
    if state.batches and state.batches.held_out:
        metrics[f"new_batch_{assessment.batch_key}"] = get_primary(state.batches.held_out)
    if assessment.new_cohort_interval:
        metrics[f"new_cohort_{assessment.batch_key}"] = assessment.new_cohort_interval
    if state.cohorts:
        primary = state.cohort.task.primary_metric
        metrics["cohorts"] = [
            {"cohort": c.name, "samples": c.sample_count, primary: get_primary(c.performance)}
            for c in state.cohorts
        ]
    if covariates := state.covariates:
        metrics["covariates"] = {
            "genes_add": bool(covariates.genes_add),
            **{name: get_primary(m).value for name, m in covariates.performances.items()},
            assessment.gain_key: covariates.gain,
        }
    return metrics


def serialize_metrics(metrics: Any) -> Any:
    """Convert `metrics` to JSON types. An interval takes three keys, named as in summary.tsv."""
    if isinstance(metrics, list):
        return [serialize_metrics(item) for item in metrics]
    if isinstance(metrics, float):
        return round(float(metrics), 6) if math.isfinite(metrics) else None
    if not isinstance(metrics, dict):
        return metrics
    flat: dict[str, Any] = {}
    for name, value in metrics.items():
        if isinstance(value, Interval):
            flat |= dict(zip((name, f"low_{name}", f"high_{name}"), value, strict=True))
        else:
            flat[name] = value
    return {name: serialize_metrics(value) for name, value in flat.items()}
