"""Covariates such as age and stage, and the rule that combines them with the genes' scores."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from hdlss.data.dataset import Dataset
from hdlss.errors import InputError
from hdlss.remarks import Remark
from hdlss.storage.archive import Stored, require
from hdlss.tasks.shared.cells import parse_numbers
from hdlss.utils.arrays import Floats
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text

Sheet = Mapping[str, Sequence[str]]  # a cell per sample in each column; "" is no value
MAX_ORDINAL_LEVELS = 6  # a number with so few, such as a stage, may act as a category too


def find_column(name: str, sheet: Collection[str]) -> str | None:
    """Find the column `name` in `sheet`, or else the only one that differs from it in case."""
    matches = [column for column in sheet if column.strip().casefold() == name.strip().casefold()]
    return name if name in sheet else matches[0] if len(matches) == 1 else None


def move_covariates_to_sheet(data: Dataset, names: Sequence[str]) -> Dataset:
    """Move the covariates `names` that are columns of the matrix of `data` to its sheet."""
    absent_names = [name for name in names if find_column(name, data.sheet) is None]
    index_by_gene = {gene: j for j, gene in enumerate(data.genes)} if absent_names else {}
    found = {
        gene: index_by_gene[gene]
        for name in absent_names
        if (gene := find_column(name, index_by_gene))
    }
    if not found:
        return data
    cells = {
        g: ["" if x != x else f"{x:.12g}" for x in data.values[:, j]] for g, j in found.items()
    }
    remainder = data.subset(
        range(len(data.samples)), [j for g, j in index_by_gene.items() if g not in found]
    )
    return replace(remainder, sheet=data.sheet | cells)


@dataclass(frozen=True)
class Covariate(Stored, kind="covariate"):
    """The encoding of one column as numbers with a training mean of 0, which is also imputed."""

    name: str
    levels: Annotated[list[str], "levels"]  # each has an indicator
    shares: Annotated[Floats, "levels"]
    number: Floats  # empty for a category; else the lowest and highest value, the mean and two SD

    @classmethod
    def fit(cls, name: str, cells: Sequence[str], numeric: bool) -> Self:
        """Fit the encoding of the column `name` to its training `cells`."""
        keys = _normalize_levels(cells, numeric)
        levels, sizes = np.unique([key for key in keys if key], return_counts=True)
        number = np.zeros(0)
        if numeric:
            x = parse_numbers(cells)
            x = x[np.isfinite(x)] if np.isfinite(x).any() else np.zeros(1)
            number = np.array([x.min(), x.max(), x.mean(), 2 * x.std() or 1])
            if not 2 < len(levels) <= MAX_ORDINAL_LEVELS:
                levels, sizes = levels[:0], sizes[:0]
        return cls(name, levels.tolist(), sizes / (sizes.sum() or 1), number)

    def check(self) -> None:
        require(
            self.number.shape in ((0,), (4,)) and (self.number[3:] > 0).all(), "number is invalid"
        )

    def encode(self, cells: Sequence[str]) -> Floats:
        """Encode `cells` as centred indicators of the levels, then the scaled number if any."""
        keys = np.array(_normalize_levels(cells, bool(self.number.size)), object)
        members = keys[:, None] == np.array(self.levels, object)
        columns = [(members - self.shares) * members.any(axis=1, keepdims=True)]
        if self.number.size:
            low, high, mean, unit = self.number
            columns.append(np.nan_to_num((parse_numbers(cells).clip(low, high) - mean) / unit))
        return np.column_stack(columns)

    def find_unknown_cells(self, cells: Sequence[str]) -> list[str]:
        """Find the `cells` that are neither a number nor a training level, as required."""
        if self.number.size:
            return [cell for cell, x in zip(cells, parse_numbers(cells), strict=True) if x != x]
        keys = _normalize_levels(cells, numeric=False)
        return [cell for cell, key in zip(cells, keys, strict=True) if key not in self.levels]


@dataclass(frozen=True)
class CovariateRule(Stored, kind="covariate_rule"):
    """A generalized linear model of the covariates and the genes' scores."""

    covariates: list[Covariate]
    coef: Annotated[Floats, "classes columns"]
    intercept: Annotated[Floats, "classes"]
    gene_factor: float

    def check(self) -> None:
        require(0 <= self.gene_factor < np.inf, "the genes' factor is negative")
        require(all(isinstance(c, Covariate) for c in self.covariates), "a covariate is invalid")
        column_count = self.encode({name: [""] for name in self.names}).size
        require(column_count == self.coef.shape[1], "coef has other columns")

    @property
    def names(self) -> list[str]:
        return [covariate.name for covariate in self.covariates]

    def encode(self, sheet: Sheet) -> Floats:
        """Build the design matrix of the covariates in `sheet`."""
        return np.hstack(
            [covariate.encode(self._get_cells(covariate, sheet)) for covariate in self.covariates]
        )

    def compute_logits(self, gene_logits: Floats, sheet: Sheet) -> Floats:
        """Combine `gene_logits`, the genes' scores, with the covariates in `sheet`."""
        return self.gene_factor * gene_logits + self.encode(sheet) @ self.coef.T + self.intercept

    def iter_warnings(self, sheet: Sheet) -> Iterator[Remark]:
        """Yield a warning for each covariate that is imputed for a sample of `sheet`."""
        for covariate in self.covariates:
            if unknown := covariate.find_unknown_cells(self._get_cells(covariate, sheet)):
                words = sorted(set(unknown) - {""})
                which = f" that the model knows, but {format_quoted_list(words)}" if words else ""
                text = (
                    f"For {format_count(len(unknown), 'sample')}, {quote_text(covariate.name)} "
                    f"has no value{which}. The mean of the training samples is imputed."
                )
                values = {"covariate": covariate.name, "count": len(unknown), "cells": words}
                yield Remark("imputed_covariate", text, warning=True, values=values)

    def _get_cells(self, covariate: Covariate, sheet: Sheet) -> Sequence[str]:
        """Return the cells of `covariate` in `sheet`, or raise `InputError`."""
        if (column := find_column(covariate.name, sheet)) is None:
            raise InputError(
                f"the model uses the covariates {format_quoted_list(self.names, 20)}, and no "
                f"column {quote_text(covariate.name)} was given; add a sample sheet that has it"
            )
        return sheet[column]


def _normalize_levels(cells: Sequence[str], numeric: bool) -> list[str]:
    """Normalize `cells`, so that equivalent ones are equal and a missing one is empty."""
    keys = [" ".join(cell.casefold().split()) for cell in cells]
    numbers = zip(keys, parse_numbers(cells), strict=True)
    return [f"{x:.12g}" if x == x else "" if numeric else key for key, x in numbers]
