"""Rows of results, their verdicts and their Markdown."""

from collections.abc import Sequence
from math import inf
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.processes import Usage
from benchmarks.timing import ACCURACY_THRESHOLD, Result


class Row(NamedTuple):
    work: str
    ours: str = ""
    our_accuracy: str = ""
    against: str = ""
    theirs: str = ""
    their_accuracy: str = ""
    ratio: str = ""
    target: str = ""
    met: str = ""

    def __str__(self) -> str:
        return f"| {' | '.join(self)} |"


HEADER = "\n".join(
    [
        "| Work | Ours | Accuracy | Against | Its time | Its accuracy | Ratio | Target | Met |",
        "|---|--:|--:|---|--:|--:|--:|---|---|",
    ]
)
MET, MISSED, OPEN = "yes", "**no**", "not shown"


def build_speedup_row(
    work: str, ours: Result, peer: str, theirs: Result, target: float | None, errors: bool = False
) -> Row:
    """Compare our time with a peer's. With `errors`, the accuracies are error rates."""
    row = _build_base_row(work, ours, peer, theirs, errors)
    if theirs.seconds is None:
        return row._replace(target=_format_factor(target), met=OPEN if target else "")
    inaccurate = not errors and (ours.accuracy or 0) > ACCURACY_THRESHOLD
    return _compare_with_target(
        row, theirs.seconds / ours.seconds, theirs.is_lower_bound, target, inaccurate
    )


def build_timing_row(work: str, ours: Result) -> Row:
    """Report our time and error rate, where there is no peer."""
    return _build_base_row(work, ours, "", Result(None), errors=True)


def build_mean_speedup_row(
    work: str, peer: str, pairs: Sequence[tuple[Result, Result]], target: float
) -> Row:
    row = Row(f"{work}, geometric mean", against=peer)
    if any(theirs.seconds is None for _, theirs in pairs):
        return row._replace(target=_format_factor(target), met=OPEN)
    ratio = geometric_mean(theirs.seconds / ours.seconds for ours, theirs in pairs)
    inaccurate = any((ours.accuracy or 0) > ACCURACY_THRESHOLD for ours, _ in pairs)
    return _compare_with_target(
        row, ratio, any(theirs.is_lower_bound for _, theirs in pairs), target, inaccurate
    )


def build_cost_row(work: str, ours: Result, name: str, unit: Result, maximum: float) -> Row:
    """Report our time as a multiple of the time of `unit`."""
    ratio = ours.seconds / unit.seconds
    met = ratio <= maximum and (ours.accuracy or 0) <= ACCURACY_THRESHOLD
    return _build_base_row(work, ours, name, unit, errors=False)._replace(
        ratio=f"costs {_format_number(ratio)}x",
        target=f"at most {maximum:g}x",
        met=MET if met else MISSED,
    )


def build_limit_row(work: str, seconds: float, maximum: float) -> Row:
    met = MET if seconds <= maximum else MISSED
    return Row(work, f"{_format_number(seconds)} s", target=f"at most {maximum:g} s", met=met)


def build_usage_row(work: str, used: Usage, seconds: float = inf, gigabytes: float = inf) -> Row:
    """Report a command's wall time and peak memory against the limits, if any."""
    wall, peak = used.wall, used.peak_bytes / 1e9
    row = Row(work, f"{_format_number(wall)} s, {peak:.2f} GB")
    limits = [
        f"{maximum:g} {unit}"
        for maximum, unit in ((seconds, "s"), (gigabytes, "GB"))
        if maximum < inf
    ]
    if not limits:
        return row
    met = MET if wall <= seconds and peak <= gigabytes else MISSED
    return row._replace(target=f"at most {', '.join(limits)}", met=met)


def _compare_with_target(
    row: Row, ratio: float, is_lower_bound: bool, target: float | None, inaccurate: bool
) -> Row:
    """Fill in the ratio and the target. A lower bound can meet `target` but cannot miss it."""
    text = f"over {_format_number(ratio)}x" if is_lower_bound else f"{_format_number(ratio)}x"
    row = row._replace(ratio=text if is_lower_bound or ratio >= 1 else f"**{text}: we lose**")
    if target is None:
        return row
    met = MISSED if inaccurate else MET if ratio >= target else OPEN if is_lower_bound else MISSED
    return row._replace(target=_format_factor(target), met=met)


def _build_base_row(work: str, ours: Result, peer: str, theirs: Result, errors: bool) -> Row:
    def format_cells(result: Result) -> tuple[str, str]:
        if result.seconds is None:
            return result.note, ""
        seconds, value = result.seconds, result.accuracy
        time = (
            f"{_format_number(seconds)} s"
            if seconds >= 1
            else f"{_format_number(1000 * seconds)} ms"
        )
        if result.is_lower_bound:
            time = f"over {time}"
        if result.note:
            time += f" ({result.note})"
        if value is None:
            return time, ""
        return time, f"{value:.1%} wrong" if errors else f"{value:.0e}" if value else "0"

    return Row(work, *format_cells(ours), peer, *format_cells(theirs))


def _format_factor(target: float | None) -> str:
    return f"{target:g}x" if target else ""


def _format_number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
