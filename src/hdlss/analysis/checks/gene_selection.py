"""What a panel costs, and whether a list of genes may have been selected on these samples."""

from collections.abc import Iterator

import numpy as np

from hdlss.analysis.state import ALL_GENES, AnalysisState
from hdlss.analysis.verdict.tasks import build_assessment
from hdlss.analysis.verdict.tasks.contract import Assessment
from hdlss.metrics.intervals import ALPHA
from hdlss.remarks import Remark
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.text_format import format_count

GENOME_SIZE = 20_000  # the number of genes from which a small matrix may have been selected
MIN_PRESELECTED_GENES, MAX_PRESELECTED_GENES = 5, 1_000
MIN_SIGNIFICANT_FRACTION = 0.9
TOP_FACTOR, MAX_TOP_FRACTION = 5, 0.1  # the top of a ranking, relative to the list and to all genes
ADVICE = "To get a small model with an unbiased estimate from these samples, use --panel."


def check(state: AnalysisState) -> Iterator[Remark]:
    """Describe the panel or the gene list, and warn of signs of selection bias."""
    assessment = build_assessment(state)
    noun, result = assessment.noun, assessment.wording.result
    p_values = np.nan_to_num(state.genes.statistics.p_values, nan=1)
    if state.genes.panel:
        yield _describe_panel(assessment)
    if state.options.genes is None or (listed := state.cohort.listed) is None:
        yield from _check_preselected_matrix(assessment, p_values)
    elif _is_selected_by_chance(p_values, listed):
        yield Remark(
            "selected_genes",
            f"Most of the listed {noun}s rank among the best in these very samples, yet no better "
            f"than chance allows among so many. If the list came from these samples, the {result} "
            f"and the permutation test are far too optimistic. {ADVICE}",
            warning=True,
        )
    else:
        yield Remark(
            "genes",
            f"The analysis used only the {format_count(len(listed), f'listed {noun}')}. Its "
            f"figures hold if the list was made without these samples. {ADVICE}",
            values={"listed": len(listed)},
        )


def _check_preselected_matrix(assessment: Assessment, p_values: Floats) -> Iterator[Remark]:
    """Flag a small matrix in which nearly every gene is significant, as it was selected."""
    is_small = MIN_PRESELECTED_GENES <= len(p_values) <= MAX_PRESELECTED_GENES
    if not is_small or np.mean(p_values < ALPHA) < MIN_SIGNIFICANT_FRACTION:
        return
    wording = assessment.wording
    text = f"Nearly every {assessment.noun} of this small matrix changes with the {wording.noun}"
    if may_be_chance := bool(np.median(p_values) > ALPHA / GENOME_SIZE):
        text += ", most by no more than the best of a whole genome can by chance"
    yield Remark(
        "selected_genes" if may_be_chance else "genes",
        f"{text}. If they were selected with these samples, as from an earlier genes.tsv, the "
        f"{wording.result} and the permutation test are too optimistic. {ADVICE}",
        warning=may_be_chance,
    )


def _describe_panel(assessment: Assessment) -> Remark:
    state, noun = assessment.state, assessment.noun
    panel, predictions = state.genes.panel, state.out_of_fold.panels
    assert panel and predictions
    text = f"The model is a panel of {format_count(len(panel.genes), noun)}"
    if len(panel.reference):
        text += f", normalised by {format_count(len(panel.reference), f'reference {noun}')}"
    selected = f"{noun}s"
    if state.options.panel == "auto":
        low, high = min(predictions.chosen), max(predictions.chosen)
        selected += f" and their number ({f'{low} to {high}' if low < high else f'always {high}'})"
    return Remark(
        "panel",
        f"{text}. The {selected} were selected anew in every fold, so the estimate allows for "
        f"that. With all {noun}s the {assessment.metric_name} is "
        f"{assessment.format_value(state.panel_curve[ALL_GENES])}.",
        values={"genes": len(panel.genes), "reference_genes": len(panel.reference)},
    )


def _is_selected_by_chance(p_values: Floats, listed: Ints) -> bool:
    """Test whether most `listed` genes lead the ranking, but fail Bonferroni's threshold."""
    top_count = int(min(TOP_FACTOR * max(len(listed), 10), MAX_TOP_FRACTION * len(p_values)))
    is_top = p_values[listed] < np.sort(p_values)[top_count]
    return bool(np.mean(is_top & (p_values[listed] > ALPHA / len(p_values))) > 0.5)
