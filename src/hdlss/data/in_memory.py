"""A matrix that is given in Python: a data frame, Series, array, sparse matrix or AnnData."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np

from hdlss.errors import InputError
from hdlss.utils.arrays import Floats
from hdlss.utils.text_format import quote_text


@dataclass(frozen=True)
class InMemoryTable:
    cells: Any  # a data frame or an array, with a row per sample
    samples: list[str]
    genes: list[str]
    has_gene_ids: bool  # whether the genes came with ids
    sheet: Any = None  # an AnnData's `obs`
    aliases: dict[str, list[str]] = field(default_factory=dict)  # from its `var`

    def find_text_columns(self) -> list[int]:
        """Return the indices of a data frame's columns that hold text or categories."""
        dtypes = enumerate(getattr(self.cells, "dtypes", ()))
        non_numeric = [j for j, dtype in dtypes if dtype.kind not in "biuf"]
        return [
            j
            for j in non_numeric
            if _find_non_numeric_cells(self.cells.iloc[:, j]) or self._is_categorical(j)
        ]

    def extract_values(
        self, required: Collection[str] = (), without: Collection[int] = ()
    ) -> tuple[Floats, list[str]]:
        """Return the values and their genes, less the columns `without` and any text columns.

        Text in a `required` column or among numbers is an error, as it is in a file.
        """
        cells, genes, text_columns = self.cells, self.genes, self.find_text_columns()
        for j in set(text_columns).difference(without):
            text_cells = _find_non_numeric_cells(cells.iloc[:, j])
            if genes[j] in required or (not required and 0 < 2 * len(text_cells) < len(cells)):
                example = quote_text(str(text_cells[0])) if text_cells else "categories"
                raise InputError(
                    f"the gene {quote_text(genes[j])} must hold numbers, not {example}"
                )
        if dropped := {*text_columns, *without}:
            kept = [j for j in range(len(genes)) if j not in dropped]
            cells, genes = cells.iloc[:, kept], [genes[j] for j in kept]
        try:
            is_frame = hasattr(cells, "columns")
            values = (
                cells.to_numpy(float, na_value=np.nan) if is_frame else np.asarray(cells, float)
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"the genes must hold numbers or NaN: {error}") from None
        if np.isinf(values).any():
            raise InputError("some values are infinite; give NaN for what was not measured")
        return values, genes

    def _is_categorical(self, column: int) -> bool:
        return self.cells.dtypes.iloc[column].name == "category"


def wrap_matrix(
    X: Any, genes: Sequence[str] | None = None, samples: Sequence[str] | None = None
) -> InMemoryTable:
    """Wrap `X` as a table. `genes` and `samples` replace its ids; without ids, indices are used."""
    if isinstance(X, str | PathLike):
        raise InputError("X is the name of a file; read it first, or give it to the command hdlss")
    sheet, aliases, rows, columns = None, {}, None, None
    if hasattr(X, "obs") and hasattr(X, "var"):
        ids = X.var.select_dtypes(exclude=["number", "bool"]).astype("string").fillna("")
        aliases = {str(name): cells.tolist() for name, cells in ids.items()}
        sheet, rows, columns, X = X.obs, X.obs_names, X.var_names, X.X[:]
    elif hasattr(X, "to_frame"):  # a Series is one sample
        X = X.to_frame().T.infer_objects()
    if hasattr(X, "iloc"):
        rows, columns = X.index, X.columns
    else:
        X = np.atleast_2d(X.toarray() if hasattr(X, "toarray") else X)
    if X.ndim != 2:
        raise InputError(f"X has {X.ndim} dimensions; give a row per sample and a column per gene")
    rows, columns = rows if samples is None else samples, columns if genes is None else genes
    samples, genes = (
        _resolve_ids(rows, X.shape[0], "sample"),
        _resolve_ids(columns, X.shape[1], "gene"),
    )
    return InMemoryTable(X, samples, genes, columns is not None, sheet, aliases)


def _resolve_ids(ids: Any, count: int, noun: str) -> list[str]:
    if ids is None:  # with leading zeros, so that sorting keeps their order
        return [f"{noun}_{i:0{len(str(count - 1))}}" for i in range(count)]
    if len(ids) != count:
        raise InputError(f"there are {len(ids):,} {noun} ids for {count:,} {noun}s")
    return list(map(str, ids))


def _find_non_numeric_cells(column: Any) -> list[Any]:
    import pandas as pd

    return column[pd.to_numeric(column.astype(object), errors="coerce").isna()].dropna().tolist()
