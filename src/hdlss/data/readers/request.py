"""The options and ids that guide the reading of a matrix."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    # The user's options:
    orientation: str | None = None
    values: str | None = None  # which quantity or table to read, of a file that has several
    long: Sequence[str] = ()  # a long table's columns of samples, genes and values
    na_values: Sequence[str] = ()  # further markers of a missing value
    keep: Sequence[str] = ()  # rows and columns that are never annotation
    ignore: Sequence[str] = ()  # and those that always are
    roles: Sequence[str] = ()  # the names of the label, group and so on, which the matrix may hold
    covariates: Sequence[str] = ()  # and those of the covariates

    # What other files tell:
    samples: Collection[str] = frozenset()  # all that may be ids in the sample sheet
    genes: Collection[str] = frozenset()  # a model's
    other_ids: Collection[str] = ()  # of genes: the probes of an annotation, a model's aliases

    sample: str = ""  # the name for a sample that its file does not name
