"""The sensitivity and specificity of the decision threshold on held-out samples."""

from collections.abc import Iterator

import numpy as np

from hdlss.analysis.state import AnalysisState
from hdlss.remarks import Remark
from hdlss.utils.text_format import format_percent, format_percent_interval, quote_text

TASKS = ("classification",)


def check(state: AnalysisState) -> Iterator[Remark]:
    """Report the threshold, and warn if there are too few samples to set it."""
    if not (result := state.decision) or not result.asked:
        return
    options, dataset, decision = state.options, state.cohort, result.decision
    requested = options.sensitivity or options.specificity
    measure = "sensitivity" if options.sensitivity else "specificity"
    rule = "at even odds"
    if requested:
        rule = f"set for a {measure} of {100 * requested:g}% inside each fold"
    yield Remark(
        "decision",
        f"With {quote_text(dataset.classes[decision.positive])} as the positive class and the "
        f"threshold {rule}, held-out samples have a sensitivity of "
        f"{format_percent_interval(result.sensitivity)} and a specificity of "
        f"{format_percent_interval(result.specificity)}. The saved model calls samples "
        "in this way.",
    )
    if decision.prevalence:
        yield Remark("prevalence", decision.describe_prevalence(dataset.classes))
    rows = ((dataset.y == decision.positive) == bool(options.sensitivity)) & ~dataset.test_mask
    count = len(np.unique(state.plan.units[rows]))
    if requested and requested > (attainable := count / (count + 1)):
        yield Remark(
            "threshold",
            f"A {measure} of {100 * requested:g}% cannot be set from {count:,} samples. The "
            "threshold lets all of them pass, and can be expected to reach "
            f"{format_percent(attainable, 0)}.",
            warning=True,
            values={"samples": count, "attainable": attainable},
        )
