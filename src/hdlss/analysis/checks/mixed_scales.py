"""A matrix in which only some samples are log-transformed."""

from collections.abc import Iterator
from itertools import compress

from hdlss.analysis.state import AnalysisState
from hdlss.data.scale import find_logged_samples
from hdlss.remarks import Remark
from hdlss.utils.text_format import format_quoted_list


def check(state: AnalysisState) -> Iterator[Remark]:
    """Warn if some samples stay in the range of logarithms and all others lie far above it."""
    if (is_logged := find_logged_samples(state.cohort.values)).any():
        logged, raw = (list(compress(state.cohort.samples, m)) for m in (is_logged, ~is_logged))
        yield Remark(
            "two_scales",
            f"The samples seem to be on two scales: {format_quoted_list(logged, 3)} in the range "
            f"of log values, and {format_quoted_list(raw, 3)} far above it. All are treated alike, "
            "so a model may learn the scale.",
            warning=True,
            values={"logged": logged},
        )
