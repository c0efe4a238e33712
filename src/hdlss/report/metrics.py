"""How pages and figures name and format each metric of summary.tsv."""

from math import floor, inf, isfinite, log10
from typing import NamedTuple

from hdlss.utils.text_format import format_decimal, format_percent


class MetricFormat(NamedTuple):
    name: str  # as it stands in a sentence
    digits: int | None = 3  # decimals; None for three significant digits
    is_percent: bool = False
    scale: float = 0  # the least magnitude from which significant digits are counted

    @property
    def label(self) -> str:
        return self.name[0].upper() + self.name[1:]

    def format_range(self, low: float, high: float) -> str:
        """Format the limits `low` and `high` compactly, with one decimal less than a value."""
        first, last = (self.format_value(limit, is_limit=True) for limit in (low, high))
        return f"{first.removesuffix('%')}{' to ' if low < 0 else '–'}{last}"

    def format_value(self, value: float, is_limit: bool = False) -> str:
        """Format `value`, with one decimal less if it `is_limit`."""
        if not isfinite(value):
            return "–"
        if self.digits is None:
            return format_decimal(value, _count_decimals(max(abs(value), self.scale)))
        format_value = format_percent if self.is_percent else format_decimal
        return format_value(value, self.digits - is_limit)


METRIC_FORMATS = {
    "balanced_error": MetricFormat("balanced error", 1, is_percent=True),
    "error": MetricFormat("error", 1, is_percent=True),
    "rate": MetricFormat("rate", 1, is_percent=True),
    "auc": MetricFormat("AUC"),
    "calibration_slope": MetricFormat("calibration slope", 2),
    "calibration_intercept": MetricFormat("calibration intercept", None),
    "c_index": MetricFormat("C-index"),
    "c_index_uno": MetricFormat("Uno’s C"),
    "hazard_ratio": MetricFormat("hazard ratio", None),
    "r2": MetricFormat("R²"),
    "rmse": MetricFormat("RMSE", None),
    "mae": MetricFormat("MAE", None),
}


def build_value_format(spread: float) -> MetricFormat:
    """Build the format of values that vary by about `spread`, however far from 0 they lie."""
    return MetricFormat("value", _count_decimals(spread))


def _count_decimals(magnitude: float) -> int:
    """Count the decimals that give a number of this `magnitude` three significant digits."""
    return min(max(2 - floor(log10(magnitude or 1)), 0), 12)


def get_metric_format(metric: str, *limits: float) -> MetricFormat:
    """Return the format of `metric`, for a value between any confidence `limits`."""
    metric_format = METRIC_FORMATS.get(metric) or MetricFormat(metric.replace("_", " "))
    if (
        limits and min(limits) < 0 < max(limits) and max(map(abs, limits)) < inf
    ):  # the value's own size says nothing
        return metric_format._replace(scale=max(map(abs, limits)))
    return metric_format
