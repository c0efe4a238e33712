"""Parsing the text of cells as numbers."""

import re
import unicodedata
from collections.abc import Iterable
from math import nan

import numpy as np
import pyarrow as pa
from pyarrow import csv

from hdlss.errors import InputError
from hdlss.utils.arrays import Floats
from hdlss.utils.text_format import quote_text

SEPARATOR = "\x1f"  # between the cells of a line, whatever the file used
MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "[not available]", "[null]"}
    | {".", "n.a."}  # SAS and Stata write a full stop
    | {"undetermined", "undet", "undet.", "no ct", "no cq", "no data", "filtered"}  # instruments'
)

# pyarrow looks these up exactly, before it trims the spaces around a number.
_SPELLINGS = [
    padded
    for word in MISSING
    for cased in (word, word.upper(), word.title())
    for padded in (cased, f" {cased}", f"{cased} ", f" {cased} ")
]
_FORMS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[+-]?\d+)?|[+-]?inf(?:inity)?",
        re.IGNORECASE | re.ASCII,
    )
    for mark, grouping in (".,", ",.")
}
# Also what only looks like a measurement, such as <0.1 or 5%. That is an error, not annotation.
_NUMERIC = re.compile(
    r"(?!\d\d?\.\d\d?\.\d+$)"  # but not a date
    r"\s*[<>~($€£]?\s*[-+−]?(?:[.,]?\d[\d.,'’\s]*(?:e[-+]?\d+)?|inf)[%)*-]?\s*",
    re.IGNORECASE,
)


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return not is_numeric(cell) and not is_missing(cell)


def detect_decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that most `cells` require. 1,234 and 1.234 require neither."""
    vote = sum(
        (_parse_with_mark(c, ".") is not None) - (_parse_with_mark(c, ",") is not None)
        for c in cells
    )
    return None if vote == 0 else "." if vote > 0 else ","


def is_ambiguous(cell: str) -> bool:
    """Check whether `cell` parses to different numbers with a decimal point and a comma."""
    point, comma = _parse_with_mark(cell, "."), _parse_with_mark(cell, ",")
    return point is not None and comma is not None and point != comma


def parse_number(cell: str, mark: str | None) -> float | None:
    """Parse `cell` with the decimal `mark`: NaN if missing, None if invalid or ambiguous."""
    if is_missing(cell):
        return nan
    return _parse_with_mark(
        cell, mark or ("," if "," in cell and _parse_with_mark(cell, ".") is None else None)
    )


def parse_numbers(text: str, mark: str | None) -> Floats | None:
    """Parse the cells of `text` at once, or return None if any needs `parse_number`.

    They go to pyarrow as a single column: its cost per column would dominate for wide tables.
    """
    if "\n" in text or (mark == "," and "." in text):
        return None
    # Each separator becomes a line end, in a fraction of the time that `replace` takes.
    data = np.frombuffer(f"{text}\n".encode(), np.uint8)
    lines = data - (data == ord(SEPARATOR)) * np.uint8(ord(SEPARATOR) - ord("\n"))
    try:
        table = csv.read_csv(
            pa.py_buffer(lines),
            csv.ReadOptions(column_names=["cell"], use_threads=False),
            csv.ParseOptions(delimiter=SEPARATOR, quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types={"cell": pa.float64()},
                null_values=_SPELLINGS,
                decimal_point=mark or ".",
            ),
        )
    except pa.ArrowInvalid:
        return None
    return convert_to_array(table).ravel()


def convert_to_array(table: pa.Table) -> Floats:
    """Convert `table` to an array, with NaN for null. `to_numpy` would import pandas."""
    blocks = [np.asarray(batch.to_tensor(null_to_nan=True)) for batch in table.to_batches()]
    return np.concatenate(blocks, dtype=np.float64)


def build_cell_error(name: str, gene: str, sample: str, cell: str) -> InputError:
    cell = cell.strip()
    if is_ambiguous(cell):
        problem = "may have decimals or thousands; save the file with plain numbers such as 1234.5"
    elif cell.lower().lstrip("+-") in ("inf", "infinity"):
        problem = "is not a finite number; if it is the log of zero, give the values before the log"
    else:
        problem = (
            "is not a number; correct it, or if it marks a missing value, name it with --na-values"
        )
    return InputError(
        f"{name}, gene {quote_text(gene)}, sample {quote_text(sample)}: {quote_text(cell)} "
        f"{problem}"
    )


def _parse_with_mark(cell: str, mark: str | None) -> float | None:
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if not _FORMS[mark or "."].fullmatch(text) or (mark is None and "," in text):
        return None
    return float(re.sub("[. '’]" if mark == "," else "[, '’]", "", text).replace(",", "."))
