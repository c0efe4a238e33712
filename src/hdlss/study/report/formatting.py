"""Format method names and estimates for the report's sentences."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from hdlss.metrics.comparison import ALPHA, Estimate
from hdlss.metrics.intervals import compute_proportion_interval
from hdlss.report.style import SeriesStyle, get_method_style
from hdlss.utils.text_format import format_decimal, format_percent


@dataclass(frozen=True)
class ErrorRate:
    """An error on real data. Repeats reuse the samples, so they do not narrow its interval."""

    mean: float
    sample_count: int

    def compute_interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        """Compute the confidence interval at level 1 - `alpha`."""
        interval = compute_proportion_interval(self.mean, self.sample_count, alpha)
        return interval.low, interval.high


def get_study_style(method: str, standardized: bool = False) -> SeriesStyle:
    """Get the style of `method`. SVM has one for standardised and one for unscaled features."""
    if method != "svm":
        return get_method_style(method)
    if standardized:
        return replace(get_method_style("svm"), name="Standardised SVM")
    return get_method_style("svm_unscaled")


def format_method(method: str, standardized: bool = False) -> str:
    """Format the name of `method` for the middle of a sentence."""
    name = get_study_style(method, standardized).name
    if method == "lasso_logistic":
        return "the lasso"
    is_word = name != method and name.split()[0][1:].islower()
    return name[0].lower() + name[1:] if is_word else name


def capitalize_first(text: str) -> str:
    return text[0].upper() + text[1:]


def format_range(fractions: Iterable[float]) -> str:
    """Format the minimum and maximum of `fractions` as percentages."""
    fractions = list(fractions)
    low, high = format_percent(min(fractions)), format_percent(max(fractions))
    return low if low == high else f"{low[:-1]}–{high}"


def format_estimate(
    estimate: Estimate | ErrorRate, unit: str = "", digits: int = 1, suffix: str = ""
) -> str:
    """Format `estimate`, `suffix` and the 95% interval. `%` and ` points` scale by 100."""
    scale = 100 if unit in ("%", " points") else 1
    values = np.array([estimate.mean, *estimate.compute_interval()])
    if unit == " points" and any(end and not round(scale * end, digits) for end in values[1:]):
        digits += 1  # a verdict may depend on the sign of that bound
    mean, low, high = (
        format_decimal(scale * value, digits)
        for value in (values.clip(0, 1) if unit == "%" else values).tolist()
    )
    interval = f"(95% CI {low} to {high})" if np.isfinite(values).all() else "(one replicate)"
    return " ".join(filter(None, [f"{mean}{unit}", suffix, interval]))


def format_difference(
    difference: Estimate | ErrorRate,
    negative: str,
    positive: str,
    unit: str = " points",
    digits: int = 1,
) -> str:
    """Format the magnitude of `difference` and a word for its sign: `2.0 points less (95% ...)`."""
    magnitude = replace(difference, mean=abs(difference.mean))
    return format_estimate(magnitude, unit, digits, negative if difference.mean < 0 else positive)


def format_error_count(error_count: int, sample_count: int) -> str:
    interval = ErrorRate(error_count / sample_count, sample_count).compute_interval()
    return f"{error_count} of {sample_count} (95% CI {format_range(interval)})"
