"""Reading a data set from Python objects, with the options and rules that apply to files."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from hdlss.data.cohorts import prefix_with_cohort
from hdlss.data.dataset import Dataset
from hdlss.data.genes.annotation import Paths
from hdlss.data.in_memory import InMemoryTable, wrap_matrix
from hdlss.data.labels import is_target, normalize_labels, select_samples
from hdlss.data.readers import check_missing_mode, read_table_dataset
from hdlss.data.readers.formats import read_annotation
from hdlss.data.readers.gene_ids import resolve_gene_ids
from hdlss.data.readers.ids import check_unique
from hdlss.data.readers.request import Request
from hdlss.data.readers.reshape import reshape_to_matrix
from hdlss.data.readers.roles import Axis, assign_roles
from hdlss.data.readers.table import GENES_IN_ROWS, SAMPLES_IN_ROWS, convert_frame
from hdlss.data.subjects import infer_groups
from hdlss.data.validation import check_single_assay, validate_dataset
from hdlss.errors import InputError
from hdlss.remarks import Remark, add_remark
from hdlss.utils.arrays import Floats
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text

# The parameter of `analyze` for each role that it does not name.
ARGUMENTS = {"label": "y", "group": "groups", "batch": "batches", "cohort": "cohorts"}


def read_frame_dataset(
    X: Any,
    roles: dict[str, Any],
    sheet: pd.DataFrame | None,
    classes: Sequence[str] | None,
    annotation: Paths | None = None,
    *,
    orientation: str | None = None,
    values: str | None = None,
    long: Sequence[str] | None = None,
    missing: str = "impute",
    na_values: Sequence[str] | None = None,
    keep: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    covariates: Sequence[str] | None = None,
) -> tuple[Dataset, dict[str, Any]]:
    """Read `X`, and return it with each class's label as it was given, which may be a number.

    `roles` maps "label", "time", "group" and so on to a value per sample or a column's name. The
    other parameters are those of `read_dataset`, but samples are in rows by default.
    """
    check_missing_mode(missing)
    is_ungrouped = isinstance(roles.get("group"), str) and roles["group"].lower() == "none"
    roles = {role: value for role, value in roles.items() if not (is_ungrouped and role == "group")}
    titles, remarks = _get_column_names(roles), list[Remark]()
    request = Request(
        orientation=orientation,
        values=values,
        long=long or (),
        keep=keep or (),
        ignore=ignore or (),
        roles=sorted(titles),
        covariates=covariates or (),
    )
    if na_values and isinstance(X, pd.DataFrame):
        X = X.mask(X.isin(na_values))
    table, request = _reshape(X, request, remarks)
    metadata = collect_sample_metadata(table, sheet, titles)
    given = {role: _resolve_role(role, value, table, metadata) for role, value in roles.items()}
    series = {str(v.name): given[role] for role, v in roles.items() if isinstance(v, pd.Series)}
    numbers, genes, excluded, ignored_rows = _extract_features(table, series, request, remarks)
    if missing == "zero":
        numbers = np.nan_to_num(numbers)
    aliases, platforms = table.aliases, read_annotation(annotation) if annotation else None
    if platforms or len(set(genes)) < len(genes):
        numbers, genes, aliases = resolve_gene_ids(
            numbers.copy(), genes, aliases, remarks, platforms
        )
    columns = {
        role: normalize_labels(role, _format_cells(cells), remarks, classes or ())
        for role, cells in given.items()
    }
    other_columns = {
        title: normalize_cells(cells)
        for title, cells in (excluded | metadata).items()
        if title not in {*titles, *series}
    }
    ids = table.samples
    if "cohort" in columns and len(set(ids)) < len(ids):
        ids = prefix_with_cohort(columns["cohort"], ids)
    check_unique(ids, "X")
    data = Dataset(numbers, ids, genes, columns, remarks, other_columns, aliases, missing=missing)
    for role, value in roles.items():
        if isinstance(title := getattr(value, "name", value), str):
            data.column_names[role] = title
    if ignored_rows:
        data = data.subset([i for i in range(len(ids)) if i not in ignored_rows], range(len(genes)))
    data = _drop_unlabelled(data, classes or ())
    check_single_assay(data)
    data = replace(data, remarks=[*remarks, *validate_dataset(data)])
    labels = dict(zip(columns.get("label", []), given.get("label", []), strict=True))
    return data if is_ungrouped else infer_groups(data), labels


def _reshape(X: Any, request: Request, remarks: list[Remark]) -> tuple[InMemoryTable, Request]:
    """Wrap `X` with a row per sample, and return what remains to be applied of `request`.

    A long or transposed frame is read as its file would be.
    """
    if hasattr(X, "layers") and request.values:
        if request.values not in X.layers:
            raise InputError(f"X has no layer {quote_text(request.values)}")
        X = type(X)(X.layers[request.values], X.obs, X.var)
    elif request.long or request.values or request.orientation not in (None, SAMPLES_IN_ROWS):
        if not isinstance(X, pd.DataFrame):
            if request.long or request.values or request.orientation != GENES_IN_ROWS:
                raise InputError("with this `orientation`, `long` or `values`, X must be a frame")
            return wrap_matrix(np.transpose(X)), request
        table = reshape_to_matrix(convert_frame("X", X), request)
        data = read_table_dataset(table, [], request, {}, keep_unlabelled=True)
        remarks += data.remarks
        sheet = pd.DataFrame(data.sheet, data.samples)
        reshaped = InMemoryTable(data.values, data.samples, data.genes, True, sheet, data.aliases)
        return reshaped, replace(request, ignore=())
    return wrap_matrix(X), request


def _extract_features(
    table: InMemoryTable, series: dict[str, list[Any]], request: Request, remarks: list[Remark]
) -> tuple[Floats, list[str], dict[str, list[Any]], set[int]]:
    """Return the features' values and ids, the other numeric columns, and the ignored rows."""
    excluded: set[int] = set()
    if hasattr(table.cells, "iloc"):
        # A column that is also passed as a Series, such as the labels, is no feature.
        excluded = {
            j
            for j, title in enumerate(table.genes)
            if title in request.roles
            or (
                title in series
                and _format_cells(table.cells.iloc[:, j]) == _format_cells(series[title])
            )
        }
    numbers, genes = table.extract_values(without=excluded)
    if not numbers.size:
        raise InputError("X holds no numbers; give a row per sample and a column per gene")
    samples, axis = Axis(table.samples, is_declared=True), Axis(table.genes)
    axis.annotation = {*excluded, *table.find_text_columns()}
    axis.is_declared = not hasattr(table.cells, "iloc")
    numeric = np.array(axis.get_data_indices())

    def probe(rows: Sequence[int], columns: Sequence[int]) -> Floats:
        return numbers[np.ix_(rows, numeric.searchsorted(columns))]

    assign_roles("X", samples, axis, probe, request, ())
    is_feature = np.isin(numeric, list(axis.annotation), invert=True)
    if titles := [table.genes[j] for j in sorted(axis.annotation - excluded)]:
        text = f"Set aside {format_count(len(titles), 'column')} as annotation, not genes: "
        add_remark(remarks, "annotation", f"{text}{format_quoted_list(titles, 20)}.", names=titles)
    covariates = {genes[j]: numbers[:, j].tolist() for j in np.flatnonzero(~is_feature)}
    if covariates:
        aliases = {k: list(compress(ids, is_feature)) for k, ids in table.aliases.items()}
        table.aliases.update(aliases)
        numbers, genes = numbers[:, is_feature], list(compress(genes, is_feature))
    return numbers, genes, covariates, samples.annotation


def _drop_unlabelled(data: Dataset, classes: Sequence[str]) -> Dataset:
    """Drop the samples without a target or outside `classes`; refuse any without a design role."""
    keep = select_samples(data.columns, data.samples, classes, False, data.remarks)
    if not any(keep):
        outcome = "a class in y" if "label" in data.columns else "a value of the outcome"
        raise InputError(f"no sample has {outcome}")
    if not all(keep):
        data = data.subset(np.flatnonzero(keep).tolist(), range(len(data.genes)))
    for role, cells in data.columns.items():
        if not is_target(role) and "" in cells:
            lacking = format_quoted_list(
                i for i, c in zip(data.samples, cells, strict=True) if not c
            )
            raise InputError(f"{ARGUMENTS.get(role, role)} has no value for {lacking}")
    return data


def collect_sample_metadata(
    table: InMemoryTable, sheet: Any, names: Collection[str]
) -> dict[str, list[Any]]:
    """Collect the columns of `sheet` and of an AnnData's `obs`, and X's of text or in `names`."""
    if sheet is not None and not hasattr(sheet, "items"):
        raise InputError(
            "the sample sheet must be a data frame, with the samples' ids as its index"
        )
    folded_names, columns = {name.casefold() for name in names}, {}
    if hasattr(table.cells, "iloc"):
        named = [j for j, gene in enumerate(table.genes) if gene.casefold() in folded_names]
        indices = sorted({*table.find_text_columns(), *named})
        columns = {table.genes[j]: table.cells.iloc[:, j].tolist() for j in indices}
    for frame in (frame for frame in (table.sheet, sheet) if frame is not None):
        columns |= {
            str(k): _align_to_samples(cells, table, "the sheet") for k, cells in frame.items()
        }
    return columns


def normalize_cells(values: Any) -> list[str]:
    """Format `values` as the cells of a sheet that was read from a file."""
    return normalize_labels("group", _format_cells(values), [], ())


def _get_column_names(roles: dict[str, Any]) -> set[str]:
    return {value for value in roles.values() if isinstance(value, str)}


def _resolve_role(
    role: str, value: Any, table: InMemoryTable, columns: dict[str, list[Any]]
) -> list[Any]:
    """Return each sample's value of `role`: `value` is those values or a column's name."""
    argument = ARGUMENTS.get(role, role)
    if not isinstance(value, str):
        return _align_to_samples(value, table, argument)
    if value not in columns:
        raise InputError(
            f"{argument} is {quote_text(value)}, but there is no such column; the columns of "
            f"annotation are: {format_quoted_list(columns, 20)}"
        )
    return columns[value]


def _align_to_samples(values: Any, table: InMemoryTable, argument: str) -> list[Any]:
    """Align `values` to the samples: a Series by its index if they have ids, else by position."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    has_ids = hasattr(table.cells, "index") or table.sheet is not None
    if isinstance(values, pd.Series) and has_ids:
        if list(map(str, values.index)) == table.samples:  # ids may repeat across cohorts
            return values.tolist()
        check_unique(ids := list(map(str, values.index)), argument)
        by_id = dict(zip(ids, values.tolist(), strict=True))
        if by_id.keys().isdisjoint(table.samples):
            raise InputError(
                f"no sample of {argument} is in X: its index has {format_quoted_list(ids, 3)}, and "
                f"the rows of X are {format_quoted_list(table.samples, 3)}. X needs a row per "
                "sample, and a Series is joined by its index; give an array to join by position"
            )
        return [by_id.get(sample) for sample in table.samples]
    if np.shape(values) != (len(table.samples),):
        raise InputError(
            f"{argument} has the shape {np.shape(values)}, but X has {len(table.samples):,} rows; "
            "give one value for each sample, and X with a row per sample"
        )
    return np.asarray(values, object).tolist()


def _format_cells(cells: Any) -> list[str]:
    """Format `cells` as text. pandas holds integers with NaN as floats, so 1.0 becomes '1'."""
    whole = [int(c) if isinstance(c, float) and c.is_integer() else c for c in cells]
    return ["" if pd.isna(cell) else str(cell) for cell in whole]
