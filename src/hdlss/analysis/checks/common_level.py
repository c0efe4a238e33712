"""A matrix too small to be normalised, in which nearly all features shift in one direction."""

from collections.abc import Iterator

from hdlss.analysis.state import AnalysisState
from hdlss.analysis.verdict.tasks import build_assessment
from hdlss.remarks import Remark
from hdlss.steps.normalize import MIN_GENES, MIN_REFERENCE_GENES

MIN_CONCORDANT_FRACTION = 0.9


def check(state: AnalysisState) -> Iterator[Remark]:
    """Warn of a common shift. Fewer than MIN_REFERENCE_GENES features may be one pathway."""
    dataset = state.cohort
    is_unnormalized = dataset.reference is None and "cohort" not in dataset.columns
    is_small = MIN_REFERENCE_GENES <= len(dataset.genes) < MIN_GENES
    if not (is_small and is_unnormalized and state.evidence.signal):
        return
    differences = state.genes.statistics.differences
    fraction = max((sign * differences > 0).mean(axis=1).max() for sign in (1, -1))
    if fraction >= MIN_CONCORDANT_FRACTION:
        assessment = build_assessment(state)
        yield Remark(
            "common_level",
            f"Nearly all {assessment.noun}s change with the {assessment.wording.noun} in the same "
            "direction. With so few, that cannot be told from a difference in depth or in the "
            "amount of material. Unless the values are normalised already, give --reference-genes "
            "or the whole matrix.",
            warning=True,
            values={"fraction": float(fraction)},
        )
