"""Colour schemes that map a column of the sample sheet to the points of a figure."""

from collections.abc import Sequence
from itertools import cycle, islice, pairwise
from typing import TypedDict

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from hdlss.report.labels import truncate_label
from hdlss.report.style import CLASS_COLORS, format_number

MAX_LEVELS, BIN_COUNT = 8, 5  # numbers with more levels are binned by quantile
MISSING_COLOR = "#d0d7de"


class ColorScheme(TypedDict):
    name: str
    labels: list[str]
    colors: list[str]  # of each label
    codes: list[int]  # each sample's label


def build_categorical_scheme(name: str, labels: Sequence[str], codes: Sequence[int]) -> ColorScheme:
    """Build a scheme with a colour for each of `labels`. `codes` has each sample's label."""
    colors = list(islice(cycle(CLASS_COLORS), len(labels)))
    short_labels = [truncate_label(label, 60) for label in labels]
    return ColorScheme(
        name=truncate_label(name, 40), labels=short_labels, colors=colors, codes=list(codes)
    )


def build_column_scheme(name: str, cells: Sequence[str]) -> ColorScheme:
    """Build a scheme for `cells`: quantile bins for many distinct numbers, else categories."""
    levels = sorted(set(cells) - {""})
    numbers = _parse_numbers(levels)
    if len(numbers) > MAX_LEVELS:
        values = np.array([numbers[cell] for cell in cells if cell])
        edges = np.unique(np.quantile(values, np.linspace(0, 1, BIN_COUNT + 1), method="nearest"))
        edges = edges if len(edges) > 1 else edges.repeat(2)
        labels = [f"{format_number(low)} to {format_number(high)}" for low, high in pairwise(edges)]
        code_by_cell = {cell: int(edges[1:-1].searchsorted(x)) for cell, x in numbers.items()}
    else:
        labels = sorted(numbers, key=numbers.__getitem__) or levels
        code_by_cell = {cell: i for i, cell in enumerate(labels)}
    scheme = build_categorical_scheme(
        name, labels, [code_by_cell.get(cell, len(labels)) for cell in cells]
    )
    if len(numbers) > MAX_LEVELS:
        scheme["colors"] = list(
            map(to_hex, colormaps["viridis"](np.linspace(0, 0.95, len(labels))))
        )
    if "" in cells:
        scheme["labels"].append("missing")
        scheme["colors"].append(MISSING_COLOR)
    return scheme


def _parse_numbers(cells: list[str]) -> dict[str, float]:
    """Map `cells` to their numbers. Return an empty dict unless all are finite numbers."""
    try:
        numbers = {cell: float(cell) for cell in cells}
    except ValueError:
        return {}
    return numbers if np.isfinite(list(numbers.values())).all() else {}
