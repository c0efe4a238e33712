"""TSV output in which a spreadsheet shows users' text as text."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

# A spreadsheet would run these. Plain numbers and a lone sign are harmless.
FORMULA = re.compile(r"(?![+-][\d.]*\Z)\s*[=+@-]")


def write_tsv(columns: Any, path: Path, digits: int = 6) -> None:
    """Write `columns` to `path`, with `digits` significant digits."""
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_columns(columns, stream, digits)


def write_columns(columns: Any, stream: IO[str], digits: int = 6) -> None:
    """Write a dict of columns or a data frame to `stream`. A missing value is an empty cell."""

    format_number = f"{{:.{digits}g}}".format

    def format_cell(value: Any) -> str:
        if isinstance(value, str):
            return f"'{value}" if FORMULA.match(value) else value
        if isinstance(value, float):
            return "" if value != value else format_number(value + 0)
        return "" if str(value) in ("None", "<NA>") else str(value)

    def format_column(column: Any) -> Iterator[str]:
        """Format every cell; `tolist` is faster than indexing, and converts float32."""
        return map(format_cell, column.tolist() if hasattr(column, "tolist") else column)

    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    writer.writerow(map(format_cell, columns))
    writer.writerows(zip(*(format_column(column) for _, column in columns.items()), strict=True))
