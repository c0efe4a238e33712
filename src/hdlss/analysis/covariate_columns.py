"""Lookup and validation of the sheet's columns that are requested as covariates."""

from collections.abc import Sequence

import numpy as np

from hdlss.errors import InputError
from hdlss.model.covariates import find_column
from hdlss.tasks.shared.cells import parse_numbers
from hdlss.utils.text_format import format_quoted_list, quote_text
from hdlss.validation.dataset import AnalysisDataset

MAX_NUMERIC_CATEGORIES = 10  # numbers with more distinct values are measurements


def get_covariate_columns(dataset: AnalysisDataset, names: Sequence[str]) -> dict[str, list[str]]:
    """Return the columns `names` of the sheet. An absent or unusable one raises an InputError."""
    columns = {}
    for name in names:
        if (column := find_column(name, dataset.sheet)) is None:
            raise InputError(
                f"there is no column {quote_text(name)} to take as a covariate; apart from the "
                "outcome, the groups and the batches, there are "
                f"{format_quoted_list(dataset.sheet, 20)}"
            )
        columns[column] = dataset.sheet[column]
        _check_covariate(column, [cell for cell in columns[column] if cell])
    return columns


def _check_covariate(name: str, cells: list[str]) -> None:
    """Reject non-empty `cells` that are constant, mix numbers with text, or are identifiers."""
    texts = [cell for cell, x in zip(cells, parse_numbers(cells), strict=True) if np.isnan(x)]
    distinct_count, subject = len(set(cells)), f"the covariate {quote_text(name)}"
    if distinct_count < 2:
        raise InputError(f"{subject} does not vary; leave it out")
    if 0 < 2 * len(texts) < len(cells) and distinct_count > MAX_NUMERIC_CATEGORIES:
        raise InputError(
            f"{subject} has {format_quoted_list(dict.fromkeys(texts))} among its numbers; give a "
            "number there, or leave the cell empty"
        )
    if texts and 2 * distinct_count > len(cells):
        raise InputError(
            f"{subject} has {distinct_count:,} categories for {len(cells):,} samples, such as "
            f"{format_quoted_list(texts, 3)}; give numbers, or fewer"
        )
