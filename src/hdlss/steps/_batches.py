"""Helpers of the steps that align batches or cohorts."""

from collections import defaultdict

import numpy as np

from hdlss.steps.contract import Samples
from hdlss.utils.arrays import Floats, Ints

MIN_BATCH_SIZE = 5  # to estimate a new batch's shift


def group_rows_by(samples: Samples, column: str) -> dict[str, Ints]:
    """Return the row indices for each value of `column`, sorted; "" if the column is absent."""
    rows = defaultdict(list)
    for row, name in enumerate(samples.columns.get(column, [""] * len(samples.values))):
        rows[name].append(row)
    return {name: np.array(rows[name]) for name in sorted(rows)}


def encode_batches(columns: dict[str, list[str]], rows: Ints | slice = slice(None)) -> Ints | None:
    """Return an integer batch code for each of `rows`, or None without a batch column."""
    return np.unique(columns["batch"], return_inverse=True)[1][rows] if "batch" in columns else None


def find_nearest_center(values: Floats, centers: Floats) -> Ints:
    """Return the index of the nearest center for each row, ignoring missing values."""
    return np.argmin([np.nansum((values - center) ** 2, axis=1) for center in centers], axis=0)
