"""The held-out samples to which the model gave no call."""

from collections.abc import Iterator

import numpy as np

from hdlss.analysis.state import AnalysisState
from hdlss.remarks import Remark
from hdlss.utils.text_format import format_count, format_percent, join_with_and, quote_text

MAX_USUAL_SHARE = 0.1


def check(state: AnalysisState) -> Iterator[Remark]:
    """Report the samples without a call, which the metrics leave out, and warn if they are many."""
    samples, out_of_fold = state.out_of_fold.samples, state.out_of_fold
    has_no_call = np.isin(samples, out_of_fold.sample[~out_of_fold.is_called])
    if not (count := int(has_no_call.sum())):
        return
    by_class = {
        name: has_no_call[state.cohort.y[samples] == k]
        for k, name in enumerate(state.cohort.classes)
    }
    parts = [
        f"{m.sum()} of {len(m)} in {quote_text(name)}" for name, m in by_class.items() if m.any()
    ]
    text = (
        f"{count:,} of {format_count(len(samples), 'held-out sample')} "
        f"({format_percent(has_no_call.mean())}) got no call, for being unlike the training samples"
        f"{f': {join_with_and(parts)}' if parts else ''}. "
    )
    text += (
        "The figures include them, as too few samples would be left."
        if out_of_fold.is_scored.all()
        else "The figures are those of the others."
    )
    groups = [has_no_call, *by_class.values()]
    is_frequent = any(m.sum() > max(2, MAX_USUAL_SHARE * len(m)) for m in groups)
    values = {"count": count, "by_class": {name: int(m.sum()) for name, m in by_class.items()}}
    yield Remark("no_calls", text, warning=is_frequent, values=values)
