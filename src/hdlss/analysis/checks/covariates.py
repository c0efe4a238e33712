"""What the features add to the covariates."""

from collections.abc import Iterator

from hdlss.analysis.state import AnalysisState
from hdlss.analysis.verdict.tasks import build_assessment
from hdlss.remarks import Remark
from hdlss.utils.text_format import format_decimal, join_with_and, quote_text


def check(state: AnalysisState) -> Iterator[Remark]:
    """Compare the models with covariates, with features and with both."""
    if not (comparison := state.covariates):
        return
    assessment, names = build_assessment(state), join_with_and(map(quote_text, comparison.names))
    features = f"{assessment.noun}s"
    covariates_only, genes_only, both = map(
        assessment.format_value, comparison.performances.values()
    )
    gain, low, high = (format_decimal(bound, 3) for bound in comparison.gain)
    opening = "The" if comparison.genes_add else "These data do not show that the"
    subset = ""
    if comparison.samples < len(state.out_of_fold.samples):
        subset = f" in the {comparison.samples:,} samples that have all covariates"
    yield Remark(
        "covariates",
        f"{opening} {features} add to {names}. The {assessment.metric_name} is {covariates_only} "
        f"with the covariates alone, {genes_only} with the {features} alone, and {both} with "
        f"both. Adding the {features} lowers the {assessment.loss_name} from "
        f"{format_decimal(comparison.losses['covariates_only'], 3)} by {gain} (95% CI {low} to "
        f"{high}){subset}.",
        values={"genes_add": bool(comparison.genes_add), "samples": comparison.samples},
    )
