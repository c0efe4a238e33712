"""What the targets with a single, ordered residual share."""

import re
from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from hdlss.analysis.confounding.columns import Column, find_disjoint_ranges
from hdlss.analysis.linear_models import compute_fractional_ranks
from hdlss.analysis.targets.contract import Target
from hdlss.utils.arrays import Floats, Ints

STATISTIC = "(1 + rank correlation) / 2"
MIN_REDUNDANT_CORRELATION = 0.98  # of the ranks of a column that holds the target in other units
MIN_RETAINED_FRACTION = 0.5
CLINICAL_NAME = re.compile(
    r"(?i)grad|stag|subtype|histolog|gleason|ecog|karnofsky|metasta|status"
    r"|(?<![a-z])(age|sex|gender|er|pr|her2|size|nodes?|tnm|bmi|ipi)(?![a-z])"
)


class ContinuousTarget(Target):
    """The levels are the tertiles of the residual, or fewer if it has many ties."""

    tertile_names: ClassVar[tuple[str, str, str]]

    @property
    @abstractmethod
    def fields(self) -> list[Floats]:
        """The numbers of which the target consists."""

    @cached_property
    def _tertiles(self) -> Ints:
        return (3 * compute_fractional_ranks(self.contrasts[:, 0])).astype(int)

    @cached_property
    def levels(self) -> Ints:
        return np.unique(self._tertiles, return_inverse=True)[1]

    @property
    def level_names(self) -> list[str]:
        return [self.tertile_names[tertile] for tertile in np.unique(self._tertiles)]

    def is_separated_by(self, column: Column) -> bool:
        combinations = set(zip(column.levels, self.codes, strict=True))
        return column.numbers is None and len(combinations) == len(set(column.levels))

    def describe_separation(self, column: Column, value_name: str) -> tuple[str, list[str]]:
        return f"All samples that share {value_name} have the same {self.wording.noun}.", []

    def is_restated_by(self, column: Column) -> bool:
        return any(_is_monotonic_function(column, field) for field in self.fields)

    def is_risk_factor(self, column: Column, retained_fraction: float) -> bool:
        """Samples are not recruited by outcome, so a signal that grade or age shares is valid."""
        is_clinical = bool(CLINICAL_NAME.search(column.name))
        return not column.technical and (is_clinical or retained_fraction >= MIN_RETAINED_FRACTION)


def _is_monotonic_function(column: Column, values: Floats) -> bool:
    """Test whether `column` holds `values` on another scale, or cut into intervals."""
    if column.numbers is None:
        return bool(find_disjoint_ranges(values, column.levels).all())
    is_known = ~np.isnan(column.numbers)
    if not np.ptp(values[is_known]):
        return False
    correlation = np.corrcoef(column.numbers[is_known], compute_fractional_ranks(values[is_known]))
    return bool(abs(correlation[0, 1]) >= MIN_REDUNDANT_CORRELATION)
