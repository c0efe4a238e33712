"""Self-contained pages, from the templates beside this file."""

import re
from base64 import b64encode
from collections.abc import Callable, Mapping
from functools import cache
from math import isfinite
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from hdlss.report.labels import truncate_label
from hdlss.report.metrics import build_value_format, get_metric_format
from hdlss.report.style import format_number, get_method_style
from hdlss.utils.paths import PACKAGE_DIRECTORY
from hdlss.utils.text_format import (
    format_count,
    format_decimal,
    format_percent,
    format_percentage_points,
    join_with_and,
)


def prevent_line_breaks(text: str) -> Markup:
    """Escape `text`, and prevent line breaks within `d = 100`, `95% CI` and `2.1–2.3%`."""
    joined = str(escape(text)).replace(" = ", "\u00a0=\u00a0").replace("% CI", "%\u00a0CI")
    return Markup(re.sub(r"[\d.]+–[\d.]+%", r'<span class="range">\g<0></span>', joined))


def encode_data_uri(png: bytes) -> str:
    """Encode the image `png` as a data URI."""
    return f"data:image/png;base64,{b64encode(png).decode()}"


def format_p_value(p: float) -> str:
    """Format `p` with two significant digits, or as a dash if it is NaN."""
    return "–" if p != p else format_number(float(f"{p:.2g}"))


def list_records(table: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Convert `table`, which maps names to columns, to a dict for each row."""
    columns = dict(table)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


# By Jinja's convention, a filter is named after what it produces.
FILTERS: dict[str, Callable[..., Any]] = {
    "percent": format_percent,
    "points": format_percentage_points,
    "fixed": format_decimal,
    "counted": format_count,
    "series": join_with_and,
    "number": format_number,
    "thousands": "{:,}".format,
    "p_value": format_p_value,
    "records": list_records,
    "short": truncate_label,
    "look": get_method_style,
    "unbroken": prevent_line_breaks,
}


@cache
def _create_environment() -> Environment:
    """Create the Jinja environment once, so that each template is compiled once."""
    environment = Environment(
        loader=FileSystemLoader(sorted(PACKAGE_DIRECTORY.glob("*/templates"))),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= FILTERS
    environment.tests["finite"] = isfinite
    environment.globals |= {
        "get_metric_format": get_metric_format,
        "build_value_format": build_value_format,
    }
    return environment


def render_template(template: str, **context: Any) -> str:
    """Render `template` with `context`. Values are escaped, and an undefined name is an error."""
    return _create_environment().get_template(template).render(context)
