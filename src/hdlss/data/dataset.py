"""A matrix with its ids and sample metadata."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from hdlss.remarks import Remark
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats
from hdlss.utils.blocks import gather_submatrix


@dataclass(frozen=True)
class Dataset(Stored):
    values: Floats  # a row per sample; NaN where a value is missing
    samples: list[str]
    genes: list[str]
    columns: dict[str, list[str]]  # by role, such as label, time or group; a cell per sample
    remarks: list[Remark] = field(
        default_factory=list
    )  # what was dropped, repaired or found suspect
    sheet: dict[str, list[str]] = field(default_factory=dict)  # the other columns; "" is no value
    # The genes' ids in the file's other columns of ids, such as symbols; "" where there is none.
    aliases: dict[str, list[str]] = field(default_factory=dict)
    scale: str | None = None  # if the file's format tells it
    missing: str = "impute"  # or "zero", if its empty cells were read as 0
    column_names: dict[str, str] = field(default_factory=dict)  # by role, if the user named it

    @property
    def notes(self) -> list[str]:
        """The remarks as sentences."""
        return list(map(str, self.remarks))

    def subset(self, rows: Sequence[int], genes: Sequence[int]) -> Self:
        """Select the samples `rows` and the columns `genes`, in the given order."""

        def select_cells(
            columns: dict[str, list[str]], indices: Sequence[int]
        ) -> dict[str, list[str]]:
            return {name: [cells[i] for i in indices] for name, cells in columns.items()}

        return replace(
            self,
            values=gather_submatrix(self.values, np.array(rows, int), np.array(genes, int)),
            samples=[self.samples[i] for i in rows],
            genes=[self.genes[j] for j in genes],
            columns=select_cells(self.columns, rows),
            sheet=select_cells(self.sheet, rows),
            aliases=select_cells(self.aliases, genes),
        )
