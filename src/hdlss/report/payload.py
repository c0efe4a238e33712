"""The data for a page's scripts: compressed, and truncated to a size that can be emailed.

It is embedded as Base64, so none of its text can be interpreted as markup or code.
"""

import gzip
import json
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hdlss.storage.tsv import FORMULA

SIGNIFICANT_DIGITS = 4
MAX_EXACT_POWER = 22  # the largest power of ten that a double holds exactly
MAX_CELLS = 800_000  # more cannot fit any budget, and are slow to compress


@dataclass(frozen=True)
class Payload:
    text: str
    count: int  # the number of items encoded
    total: int  # the number of items before truncation


def encode_payload(data: Any) -> str:
    """Encode `data` as JSON, compressed with gzip, in Base64."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()


def encode_within_budget(
    take_items: Callable[[int], Any], total: int, cells_per_item: int, budget: int
) -> Payload:
    """Encode `take_items(count)` for about the largest `count` that fits in `budget` bytes."""
    count = min(total, MAX_CELLS // cells_per_item)
    while len(text := encode_payload(take_items(count))) > budget and count:
        count = int(0.95 * count * budget / len(text))
    return Payload(text, count, total)


def encode_table(columns: Mapping[str, Any], budget: int = 400_000) -> Payload:
    """Encode the leading rows of `columns` that fit in `budget` bytes, for `scripts/tables.js`."""

    def take_rows(count: int) -> dict[str, Any]:
        return {
            "names": list(columns),
            "columns": [_serialize_column(column[:count]) for column in columns.values()],
            "formula": "^" + FORMULA.pattern.replace(r"\Z", "$"),
        }

    return encode_within_budget(take_rows, len(next(iter(columns.values()))), len(columns), budget)


def _serialize_column(column: Any) -> list[Any]:
    """Convert `column` for JSON: text unchanged, numbers rounded, and None for NaN."""
    if any(isinstance(cell, str) for cell in column):
        return ["" if cell is None else str(cell) for cell in column]
    values = np.asarray(column, float)
    is_finite = np.isfinite(values)
    exponents = np.floor(
        np.log10(np.abs(values), where=is_finite & (values != 0), out=np.zeros(len(is_finite)))
    )
    unit = 10 ** np.clip(SIGNIFICANT_DIGITS - 1 - exponents, 0, MAX_EXACT_POWER)
    rounded = np.rint(values * unit) / unit + 0
    is_tiny = SIGNIFICANT_DIGITS - 1 - exponents > MAX_EXACT_POWER  # such as a p-value
    rounded[is_tiny] = [float(f"{value:.{SIGNIFICANT_DIGITS}g}") for value in values[is_tiny]]
    return np.where(is_finite, rounded, np.array(None)).tolist()
