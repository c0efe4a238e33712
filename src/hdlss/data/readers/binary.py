"""Workbooks, Parquet and h5ad. Each library is imported only for its own format."""

import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from hdlss.data.readers import limits
from hdlss.data.readers.cells import SEPARATOR, convert_to_array
from hdlss.data.readers.table import SAMPLES_IN_ROWS, ArrayTable, Table, format_cell
from hdlss.errors import InputError
from hdlss.utils.arrays import Floats
from hdlss.utils.text_format import escape_unprintable, format_quoted_list, quote_text

_STATED_CORNER = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>]{0,200}(?<!/)><(?!/)')


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"\xd0\xcf\x11\xe0", b"PK\x03\x04")


def read_workbook(path: Path, name: str, *, is_sheet: bool = False) -> dict[str, list[str]]:
    """Return the lines of each visible, non-empty worksheet by its title."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    worksheets, has_merges = {}, path.suffix.lower() != ".ods"  # calamine reads none of ODS
    with translate_errors(name, "a workbook"), path.open("rb") as file:
        if zipfile.is_zipfile(path):
            _check_workbook_size(path, name, is_sheet)
        workbook = CalamineWorkbook.from_filelike(file)
        for sheet in workbook.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=has_merges)
                if cells.height:
                    worksheets[sheet.name] = _format_worksheet(
                        cells, cells.merged_cell_ranges if has_merges else []
                    )
    if not worksheets:
        raise InputError(f"{name} is empty")
    return worksheets


def _format_worksheet(sheet: Any, merged_ranges: list[Any]) -> list[str]:
    """Format the rows of `sheet` as lines, with a merged cell's value in all of its range."""
    rows = sheet.iter_rows(preserve_errors=True)  # or #DIV/0! would be an empty cell
    lines = [SEPARATOR.join(map(format_cell, row)) for row in rows]
    top, left = sheet.end[0] + 1 - len(lines), sheet.end[1] - lines[-1].count(SEPARATOR)
    for (i, j), (last_row, last_column) in merged_ranges:
        if not (top <= i <= sheet.end[0] and left <= j <= sheet.end[1]):
            continue
        value, stop = lines[i - top].split(SEPARATOR)[j - left], min(last_column, sheet.end[1]) + 1
        if i == last_row and lines[i - top].strip() == value.strip():  # a title or a footnote
            continue
        for k in range(i - top, min(last_row, sheet.end[0]) + 1 - top):
            cells = lines[k].split(SEPARATOR)
            cells[j - left : stop - left] = [value] * (stop - j)
            lines[k] = SEPARATOR.join(cells)
    return lines


def _check_workbook_size(path: Path, name: str, is_sheet: bool) -> None:
    """Refuse an oversized worksheet before calamine allocates the bounding box of its cells.

    A worksheet states a rectangle at its top, but that includes cells with only a format.
    """
    max_cells = limits.MAX_SHEET_CELLS if is_sheet else limits.MAX_WORKSHEET_CELLS
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(name, size, path.stat().st_size)
        for member in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(member) as xml:
                chunk = xml.read(4096)
                stated = _STATED_CORNER.findall(chunk)
                if stated and _parse_column_letters(stated[0][0]) * int(stated[0][1]) <= max_cells:
                    continue
                rows = columns = 0
                for next_chunk in chain(iter(partial(xml.read, 1 << 20), b""), [b""]):
                    if cells := _FILLED_CELL.findall(chunk := chunk + next_chunk):
                        rows = max(rows, int(cells[-1][1]))
                        columns = max(columns, *map(_parse_column_letters, {c for c, _ in cells}))
                    limits.check_limit(name, rows * columns, max_cells, "cells in a worksheet")
                    chunk = chunk[-300:]


def _parse_column_letters(letters: bytes) -> int:
    return sum((letter - 64) * 26**k for k, letter in enumerate(reversed(letters)))


def read_parquet(path: Path, name: str, *, is_sheet: bool = False) -> Table:
    """Read a Parquet file as a table, with a pandas index as its first columns."""
    with translate_errors(name, "Parquet"):
        data = _read_flat_columns(path, name, is_sheet)
        header, types = data.schema.names, data.schema.types
        # pandas stores its index last, or if it is a range of numbers only describes it.
        pandas = json.loads((data.schema.metadata or {}).get(b"pandas", "{}"))
        index = pandas.get("index_columns", [])
        order = sorted(range(len(header)), key=lambda j: header[j] not in index)
        is_number = [pa.types.is_floating(t) or pa.types.is_integer(t) for t in types]
        text = {
            j: _format_column(data.column(j))
            for j in order
            if header[j] in index or not is_number[j]
        }
        size = sum(sum(map(len, cells)) for cells in text.values())
        limits.check_bytes(name, size, path.stat().st_size, is_sheet=is_sheet)
        numeric = [j for j in order if j not in text]
        numbers = _convert_columns(data.select(numeric)) if numeric else np.empty((len(data), 0))
        columns = [(re.sub(r"^__index_level_.*", "", header[j]), text.get(j)) for j in order]
        for span in (i for i in index if isinstance(i, dict)):
            ids = range(span["start"], span["stop"], span["step"])
            if len(ids) == len(data) and (span["name"] or ids != range(len(data))):
                columns.insert(0, (span["name"] or "", list(map(str, ids))))
    text_columns = {j: cells for j, (_, cells) in enumerate(columns) if cells is not None}
    return ArrayTable(name, [str(title) for title, _ in columns], numbers, text_columns)


def _read_flat_columns(path: Path, name: str, is_sheet: bool) -> pa.Table:
    """Read the non-nested columns. Text stays dictionary-encoded until its size is checked."""
    from pyarrow.parquet import ParquetFile, read_metadata

    metadata = read_metadata(path)
    limits.check_shape(name, metadata.num_rows, metadata.num_columns, is_sheet=is_sheet)
    if not metadata.num_rows:
        raise InputError(f"{name} has a header and no rows below it")
    groups = [metadata.row_group(k) for k in range(metadata.num_row_groups)]
    limits.check_bytes(name, sum(group.total_byte_size for group in groups), path.stat().st_size)
    texts = [j for j, column in enumerate(metadata.schema) if column.physical_type == "BYTE_ARRAY"]
    shared = [j for j in texts if groups[0].column(j).has_dictionary_page]
    with ParquetFile(path, metadata=metadata, read_dictionary=shared) as file:
        fields = list(file.schema_arrow)
        flat = [field.name for field in fields if not pa.types.is_nested(field.type)]
        return file.read(None if len(flat) == len(fields) else flat, use_pandas_metadata=True)


def _convert_columns(data: pa.Table) -> Floats:
    """Convert numeric columns to an array. `to_tensor` cannot mix float16 with other types."""
    if pa.float16() in data.schema.types:
        data = data.cast(pa.schema([(title, pa.float64()) for title in data.schema.names]))
    return convert_to_array(data)


def _format_column(column: pa.ChunkedArray) -> list[str]:
    if not pa.types.is_dictionary(column.type):
        return [format_cell(cell) for cell in column.to_pylist()]
    cells = []
    for chunk in column.chunks:
        words = [format_cell(word) for word in chunk.dictionary.to_pylist()]
        cells += ["" if k is None else words[k] for k in chunk.indices.to_pylist()]
    return cells


def read_h5ad(path: Path, name: str, layer: str | None) -> Table:
    """Read X or `layer`, with the columns of `obs` as sample metadata."""
    try:
        import anndata
    except ImportError:
        raise InputError(f"{name}: reading h5ad needs pip install 'hdlss[h5ad]'") from None

    with translate_errors(name, "h5ad"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of old layouts, and of repeated ids, which we report
        data = anndata.read_h5ad(path, backed="r")
        try:
            layers = [key for key in data.layers if key] + ["raw"] * (data.raw is not None)
            if not layer and "X" not in data.file and len(layers) == 1:
                [layer] = layers
            if layer not in layers and (layer or "X" not in data.file):
                problem = f"layer {quote_text(layer)}" if layer else "X"
                raise InputError(
                    f"{name} has no {problem}; --values can name {format_quoted_list(layers)}"
                )
            source = data.raw if layer == "raw" and layer not in data.layers else data
            limits.check_shape(name, *source.shape)
            stored = data.layers[layer] if layer and source is data else source.X[:]
            numbers = stored.toarray() if hasattr(stored, "toarray") else np.asarray(stored)
        finally:
            data.file.close()
    ids = [str(sample) for sample in data.obs_names]
    table = ArrayTable(name, ["", *map(str, source.var_names)], numbers, {0: ids})
    table.orientation, table.annotation = SAMPLES_IN_ROWS, {0}
    for field, column in data.obs.items():
        cells = zip(column.tolist(), column.isna(), strict=True)
        table.fields[str(field)] = [
            "" if is_missing else format_cell(cell) for cell, is_missing in cells
        ]
    return table


@contextmanager
def translate_errors(name: str, format_name: str) -> Iterator[None]:
    """Convert any exception of a format's library into an InputError about the file `name`."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} cannot be read as {format_name}: {escape_unprintable(str(error))}"
        ) from error
