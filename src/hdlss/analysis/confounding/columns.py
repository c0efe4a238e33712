"""The columns of the sample sheet as candidate confounders."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hdlss.analysis.linear_models import (
    compute_fractional_ranks,
    compute_partial_residuals,
    encode_one_hot,
)
from hdlss.solvers.permutations import encode_items
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.text_format import quote_text

MAX_NUMERIC_CATEGORIES = 6  # a numeric column with no more distinct values is categorical
MAX_CATEGORIES = 100  # a column with more holds identifiers
MAX_STRATA, STRATUM_SIZE = 5, 10  # of the bins of a numeric column
MIN_NUMERIC_FRACTION = 0.8

# Words that make a name technical wherever they stand in it, even without a space before them.
_TECHNICAL = re.compile(
    r"batch|platform|flow ?cell|sequencer|scanner|instrument|laborator|technician|operator"
    r"|data ?set|chemistry|sentrix"
    r"|\b(lab|plate|lane|chip|slide|kit|lot|machine|protocol|pipeline|prep|scan|extraction"
    r"|hybridi[sz]ation|sequencing|processing|processed|rin|dv ?200|pmi|ffpe|preservation"
    r"|cage|litter|tank|clutch"
    r"|fixation|storage|technology|biobank|vendor|gse|gpl|bioproject)(s|id|no|date)?\b"
)
# Words that do so only beside each other: 'study' and 'site', but not 'study arm' or 'tumour site'.
_ORIGINS = """study studies cohort series project experiment trial site centre center hospital
clinic institute institution facility origin run array date library assay"""
_FILLERS = """id no nr num number name code accession of the data sample source collection
collecting recruitment recruiting enrolment enrollment clinical medical original geo sra seq rna
microarray day type version layout strategy injection order ms"""
_TECHNICAL_VALUE = re.compile(
    r"(gse|gpl|srp|prjna|e-[a-z]{4}|batch|plate|lane|lab|run|study|cohort)[-_ ]?(\d+|[a-z])"
    r"|(illumina|affymetrix|agilent|hiseq|novaseq|nextseq|miseq).*"
)
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d).*")


@dataclass(frozen=True)
class Column:
    name: str  # as it stands in a sentence
    technical: bool
    levels: Ints  # its categories, or bins of its numbers; missing values form one more
    numbers: Floats | None = None  # as ranks, with NaN for a missing value
    kind: str = "column"

    @classmethod
    def from_cells(
        cls, name: str, cells: Sequence[str], target_cells: Sequence[str], target_levels: Ints
    ) -> Self | None:
        """Parse the column `name`. Return None if `cells` are constant or identify each sample.

        A column is never technical if it copies `target_cells`, or is mostly empty in one of
        `target_levels`.
        """
        phrase, distinct = f"the column {quote_text(name)}", set(cells) - {""}
        empty_counts = np.bincount(target_levels, [not cell for cell in cells])
        is_filled = bool((2 * empty_counts < np.bincount(target_levels)).all())
        is_copy = all(a.lower() == b.lower() for a, b in zip(cells, target_cells, strict=True))
        technical = is_filled and is_technical(name, distinct) and not is_copy
        has_repeats = len(distinct) <= min(len(cells) / 2, MAX_CATEGORIES)
        is_numbering = technical and has_repeats and all(map(str.isdecimal, distinct))  # 1, 2, 3
        may_be_numeric = len(distinct) > MAX_NUMERIC_CATEGORIES and not is_numbering
        if may_be_numeric and (ranks := _parse_ranks(cells)) is not None:
            bin_count = np.clip(len(cells) // STRATUM_SIZE, 2, MAX_STRATA)
            bins = np.nan_to_num(ranks * bin_count, nan=bin_count).astype(int)
            return cls(phrase, technical, bins, ranks)
        if len(set(cells)) < 2 or not has_repeats:
            return None
        return cls(phrase, technical, encode_items(cells))

    @property
    def predictors(self) -> Floats:
        """The design matrix, with a row per sample."""
        if self.numbers is None:
            return encode_one_hot(self.levels)
        return np.column_stack([np.nan_to_num(self.numbers), np.isnan(self.numbers)])

    def regress_out(self, values: Floats) -> Floats:
        """Compute the residuals of `values` on this column."""
        return compute_partial_residuals(values, self.levels, self.predictors)

    def find_isolated_levels(self, levels: Ints) -> Mask:
        """Find the `levels` that share no category, or no range of numbers, with any other."""
        if self.numbers is not None:
            return find_disjoint_ranges(np.nan_to_num(self.numbers, nan=2), levels)
        occurs = encode_one_hot(self.levels).T @ encode_one_hot(levels) > 0
        return (occurs.T @ occurs).sum(axis=1) == 1

    def is_determined_by(self, levels: Ints) -> bool:
        """Test whether each of `levels` has one category, as a subtype implies 'tumour'."""
        combinations = set(zip(self.levels, levels, strict=True))
        return self.numbers is None and len(combinations) == len(set(levels))

    def is_nested_in(self, levels: Ints) -> bool:
        """Test whether each of `levels` is divided into several categories of its own."""
        is_divided = all(len(set(self.levels[levels == k])) > 1 for k in set(levels))
        return self.numbers is None and is_divided and bool(self.find_isolated_levels(levels).all())


def find_disjoint_ranges(values: Floats, levels: Ints) -> Mask:
    """Find the `levels` whose range of `values` overlaps that of no other level."""
    members = encode_one_hot(levels) > 0
    low = np.where(members, values[:, None], np.inf).min(axis=0)
    high = np.where(members, values[:, None], -np.inf).max(axis=0)
    return ((low[:, None] <= high) & (low <= high[:, None])).sum(axis=1) == 1


def is_technical(name: str, values: set[str]) -> bool:
    """Test whether a column's `name` or `values` say where, when or how samples were measured.

    Examples
    --------
    >>> [is_technical(name, set()) for name in ("Study_ID", "seqBatch", "study arm", "tumor site")]
    [True, True, False, False]
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+|(?<=[a-zA-Z])(?=\d)", " ", name).lower()
    spaced = re.sub(r"\b(characteristics|ch|comment|factor value)\b", "", spaced)  # of GEO and SDRF
    words = {re.sub(r"(?<=...)(id|name)$", "", word) for word in re.findall(r"[^\W\d]+", spaced)}
    origins, fillers = set(_ORIGINS.split()), set(_FILLERS.split())
    if _TECHNICAL.search(spaced) or (words & origins and words <= origins | fillers):
        return True
    return bool(values) and all(_TECHNICAL_VALUE.fullmatch(value.lower()) for value in values)


def _parse_ranks(cells: Sequence[str]) -> Floats | None:
    """Rank the numbers or dates in `cells`. Return None if too many cells hold neither."""
    numbers = np.array([_parse_number(cell) for cell in cells])
    known = np.isfinite(numbers)
    if known.sum() < MIN_NUMERIC_FRACTION * sum(map(bool, cells)):
        return None
    numbers[known], numbers[~known] = compute_fractional_ranks(numbers[known]), np.nan
    return numbers


def _parse_number(cell: str) -> float:
    try:
        return float("".join(date.groups()) if (date := _DATE.fullmatch(cell)) else cell)
    except ValueError:
        return np.nan
