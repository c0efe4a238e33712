"""Conversion of a sample sheet's cells to numbers."""

import re
from collections.abc import Sequence

import numpy as np

from hdlss.errors import InputError
from hdlss.utils.arrays import Floats
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text


def parse_numbers(cells: Sequence[str]) -> Floats:
    """Parse `cells` as floats. A cell that is not a finite number gives NaN."""

    def parse_number(cell: str) -> float:
        try:
            return float(cell)
        except ValueError:
            return np.nan

    numbers = np.array([parse_number(cell) for cell in cells], float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def parse_measurements(cells: Sequence[str], role: str) -> Floats:
    """Parse the `cells` of the numeric column `role`, which may have decimal commas or grouping.

    A cell that is no number, or a column that can be read in two ways, raises an InputError.
    """
    texts = [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in cells]
    readings = [
        parse_numbers([_normalize_separators(text, decimal, grouping) for text in texts])
        for decimal, grouping in (".,", ",.")
    ]
    has_comma = [text for text in texts if "," in text]
    numbers = (
        max(readings, key=lambda values: np.isfinite(values).sum()) if has_comma else readings[0]
    )
    if invalid := [cell for cell, x in zip(cells, numbers, strict=True) if np.isnan(x)]:
        raise InputError(
            f"the {role} must be a number, and is not for {format_count(len(invalid), 'sample')}: "
            f"{format_quoted_list(dict.fromkeys(invalid))}; give plain numbers without units, or "
            "leave a cell empty to exclude its sample"
        )
    if has_comma and np.isfinite(readings).all():
        raise InputError(
            f"the {role} has values such as {quote_text(has_comma[0])}, whose comma may mark "
            "decimals or thousands; write them with a decimal point and no grouping"
        )
    return numbers


def _normalize_separators(text: str, decimal: str, grouping: str) -> str:
    """Rewrite `text` with a decimal point; return "" if `grouping` does not separate thousands."""
    if grouping in text and not re.fullmatch(
        rf"[-+]?[1-9]\d{{0,2}}([{grouping}]\d{{3}})+([{decimal}]\d*)?", text
    ):
        return ""
    return text.replace(grouping, "").replace(decimal, ".")
