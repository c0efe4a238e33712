"""Reading a user's matrix and sample sheet.

`formats` opens a file as a `table`, which `reshape` turns into a matrix if it is one of the
`exports` or `long`; `directory` joins many files. `layout` finds the orientation and the ids,
`roles` separates samples and genes from annotation, `sheets` and `metadata` supply each sample's
metadata, `values` parses the numbers, and `gene_ids` makes the gene ids unique.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from hdlss.data.dataset import Dataset
from hdlss.data.genes.annotation import Paths
from hdlss.data.genes.matching import Aliases
from hdlss.data.hashes import is_directory_or_glob
from hdlss.data.labels import is_target
from hdlss.data.readers.directory import read_files
from hdlss.data.readers.formats import read_annotation, read_matrix, read_rows
from hdlss.data.readers.gene_ids import resolve_gene_ids
from hdlss.data.readers.layout import find_layout
from hdlss.data.readers.limits import translate_memory_error
from hdlss.data.readers.metadata import read_matrix_metadata, read_sample_metadata
from hdlss.data.readers.request import Request
from hdlss.data.readers.sheets import Sheet, filter_sheet_rows, read_sheets
from hdlss.data.readers.table import Table
from hdlss.data.readers.values import read_values
from hdlss.data.subjects import infer_groups
from hdlss.data.validation import check_single_assay, validate_dataset
from hdlss.errors import InputError
from hdlss.utils.text_format import quote_text

__all__ = ["read_annotation", "read_dataset", "read_rows"]


@translate_memory_error
def read_dataset(
    matrix: Path | str,
    samples: Path | str | None = None,
    *,
    label: str | Sequence[str] | None = None,
    response: str | None = None,
    time: str | None = None,
    event: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    split: str | None = None,
    cohort: str | None = None,
    classes: Sequence[str] | None = None,
    orientation: str | None = None,
    values: str | None = None,
    long: Sequence[str] | None = None,
    missing: str = "impute",
    na_values: Sequence[str] | None = None,
    keep: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    covariates: Sequence[str] | None = None,
    sheet_rows: tuple[str, str] | None = None,
    annotation: Paths | None = None,
    known_genes: Sequence[str] | None = None,
    known_aliases: Aliases | None = None,
    require_label: bool = False,
    keep_unlabelled: bool = False,
) -> Dataset:
    """Read a matrix and join it to its sample sheet. docs/inputs.md has the formats and rules.

    Parameters
    ----------
    matrix, samples
        The values (a file, or a directory or glob of files), and a sample sheet or CLS file.
    label, group, batch, split, cohort
        Names of columns of the sheet, or of annotation in the matrix. A sheet with one obvious
        column of classes needs no `label`, and one of patients no `group`, unless that is "none".
    response, time, event
        In place of `label`: the column of a continuous outcome, or those of a survival outcome.
    classes
        Keep only the samples of these classes.
    orientation
        "genes-in-rows" or "samples-in-rows", for when nothing in the files tells.
    values
        The quantity, worksheet, R object or layer to read, of a file that has several.
    long
        The columns of samples, genes and values, of a table with a row for each value.
    missing
        "zero" reads a missing value as 0.
    na_values
        Further text that marks a missing value in a text file or workbook.
    keep, ignore
        Rows and columns of the matrix that are never annotation, and those that always are.
    covariates
        Names of the covariates, which the matrix may hold among its genes.
    sheet_rows
        A column and a value: only the rows of the sheet that have it are read.
    annotation
        A table that maps the matrix's probes to genes, or several to choose from.
    known_genes, known_aliases
        A model's genes and their other ids. They tell the orientation and the column of ids, and
        the genes that match take the model's ids.
    require_label
        Refuse, with the columns on offer, if no label is given or obvious.
    keep_unlabelled
        Keep the samples that the sheet lacks or gives no class, with "" as their label.

    Returns
    -------
    Dataset
        Samples and genes in the order of the matrix, and remarks on all that was changed.

    Examples
    --------
    >>> from importlib.resources import files
    >>> folder = files("hdlss.data") / "srbct"
    >>> data = read_dataset(folder / "data.csv.gz", folder / "labels.csv", classes=["EWS", "RMS"])
    >>> data.values.shape, data.columns["label"][0]
    ((54, 2308), 'EWS')
    """
    labels = [] if label is None or isinstance(label, str) else label
    roles: dict[str, Any] = {f"label {name}": name for name in labels} or {"label": label}
    roles |= {"response": response, "time": time, "event": event}
    roles |= {"group": group, "batch": batch, "split": split, "cohort": cohort}
    role_columns = {role: name for role, name in roles.items() if name is not None}
    model_genes = [] if known_genes is None else list(known_genes)
    check_missing_mode(missing)
    platforms = read_annotation(annotation) if annotation else None
    other_ids = set(platforms.get_probes() if platforms else ()).union(
        *(known_aliases or {}).values()
    )
    # The sheet is the smaller file, so its errors show sooner.
    sheets = [] if samples is None else read_sheets(Path(samples), Path(matrix))
    if sheet_rows:
        sheets = [
            filter_sheet_rows(sheet, *sheet_rows)
            for sheet in sheets
            if sheet_rows[0] in sheet.header
        ]
    request = Request(
        orientation=orientation,
        values=values,
        long=long or (),
        na_values=na_values or (),
        keep=keep or (),
        ignore=ignore or (),
        roles=[*role_columns.values()],
        covariates=covariates or (),
        samples={i for sheet in sheets for ids in sheet.id_columns.values() for i in ids},
        genes=frozenset(model_genes),
        other_ids=other_ids - {""},
    )
    data = read_table_dataset(
        _read_table(Path(matrix), samples, request),
        sheets,
        request,
        role_columns,
        classes or (),
        require_label=require_label,
        keep_unlabelled=keep_unlabelled,
    )
    if missing == "zero":
        data.values[np.isnan(data.values)] = 0
    numbers, genes, aliases = resolve_gene_ids(
        data.values, data.genes, data.aliases, data.remarks, platforms, model_genes, known_aliases
    )
    data = replace(data, values=numbers, genes=genes, aliases=aliases, missing=missing)
    if not model_genes:
        check_single_assay(data)
    # A model knows its scale already.
    data.remarks.extend(r for r in validate_dataset(data) if not model_genes or r.kind != "cycles")
    has_target = any(map(is_target, data.columns)) and not labels
    if has_target and not keep_unlabelled and (group or "").lower() != "none":
        return infer_groups(data)
    return data


def read_table_dataset(
    table: Table,
    sheets: Sequence[Sheet],
    request: Request,
    role_columns: dict[str, str],
    classes: Sequence[str] = (),
    **flags: bool,
) -> Dataset:
    """Join `table` to `sheets`, and parse its values. `flags` are `read_sample_metadata`'s."""
    layout = find_layout(table, sheets, request)
    selected, columns, metadata = read_sample_metadata(
        layout, sheets, role_columns, classes, **flags
    )
    numbers, kept = read_values(layout, selected)
    metadata = read_matrix_metadata(layout, selected, role_columns) | metadata
    indices = layout.genes.get_data_indices()
    return Dataset(
        numbers,
        [layout.samples.ids[k] for k in compress(selected, kept)],
        [layout.genes.ids[k] for k in indices],
        {role: list(compress(cells, kept)) for role, cells in columns.items()},
        table.remarks,
        {name: list(compress(cells, kept)) for name, cells in metadata.items()},
        {name: [cells[k] for k in indices] for name, cells in layout.get_aliases().items()},
        layout.get_declared_scale(numbers),
        column_names=role_columns,
    )


def check_missing_mode(missing: str) -> None:
    if missing not in ("impute", "zero"):
        raise InputError(f"--missing is impute or zero, not {quote_text(str(missing))}")


def _read_table(matrix: Path, sheet: Path | str | None, request: Request) -> Table:
    if is_directory_or_glob(matrix):
        return read_files(matrix, None if sheet is None else Path(sheet), request)
    return read_matrix(matrix, request)
