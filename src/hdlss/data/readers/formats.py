"""Format detection, and the dispatch to each format's reader."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from hdlss.data.genes.annotation import Annotation, Paths
from hdlss.data.readers import binary, limits, names
from hdlss.data.readers.cells import SEPARATOR
from hdlss.data.readers.exports import load_exports
from hdlss.data.readers.files import derive_sample_name, strip_compression_suffix
from hdlss.data.readers.geo import is_geo, parse_geo_fields, read_geo
from hdlss.data.readers.header import (
    find_nonempty_lines,
    find_table,
    normalize_row_widths,
    parse_rows,
    parse_top_rows,
)
from hdlss.data.readers.request import Request
from hdlss.data.readers.reshape import find_export, parse_text_matrix, reshape_to_matrix
from hdlss.data.readers.table import GENES_IN_ROWS, ArrayTable, Table, TextTable
from hdlss.data.readers.text import read_lines
from hdlss.errors import InputError
from hdlss.remarks import Remark, add_remark
from hdlss.utils.text_format import escape_unprintable, format_quoted_list, quote_text

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_R = (".rds", ".rdata", ".rda")
_UNSUPPORTED = (".h5", ".loom", ".gctx", ".mtx", ".cel", ".idat", ".soft", ".pkl", ".sav", ".mat")
_SECTION = re.compile(r"\[([A-Z][\w ]+)\]|<(/?[A-Z]\w+)>")
_MAX_FIELDS_PER_SAMPLE = 20  # for each sample, in a sheet that has a row for each field


def read_matrix(path: Path, request: Request) -> Table:
    """Read the file `path` as a table with one value per sample and gene."""
    name, suffix = _detect_format(path)
    request, remarks = replace(request, sample=derive_sample_name(path)), list[Remark]()
    if suffix == ".h5ad":
        return binary.read_h5ad(path, name, request.values)
    if suffix in _PARQUET:
        return reshape_to_matrix(binary.read_parquet(path, name), request)
    table: Table
    if suffix in _R:
        tables = _read_r(path, name)
        title, request = _select_table(tables, _find_largest_table(tables), request)
        table, count = tables[title], len(tables)
        if table.annotation is None:
            table = reshape_to_matrix(table, request)
    else:
        sections, separator = _read_sections(path, name, suffix, remarks)
        default = _find_matrix_section(name, sections, separator)
        title, request = _select_table(sections, default, request)
        table, count = _parse_matrix(name, sections[title], separator, request), len(sections)
    if count > 1:
        text = f"Read the table {quote_text(title)} of {name}; --values names another."
        add_remark(remarks, "table", text, name=title)
    table.remarks += remarks
    return table


def read_sheet_tables(path: Path, matrix: Path) -> list[Table]:
    """Read every table of `path` that may be the sample sheet, also in transposed form."""
    name, suffix = _detect_format(path)
    is_matrix = matrix.exists() and path.samefile(matrix)
    if suffix in _PARQUET:
        return [binary.read_parquet(path, name, is_sheet=True)]
    if suffix in _R:
        frames = _read_r(path, name, is_sheet=True)
        values = _find_largest_table(_read_r(path, name)) if is_matrix and len(frames) > 1 else None
        return [table for title, table in frames.items() if title != values]
    remarks: list[Remark] = []
    sections, separator = _read_sections(path, name, suffix, remarks, is_sheet=not is_matrix)
    if len(sections) > 1 and is_matrix:
        del sections[_find_matrix_section(name, sections, separator)]
    tables, errors = [], []
    for lines in sections.values():
        try:
            tables.append(_parse_sheet(name, lines, separator))
        except InputError as problem:  # a cover page, say
            errors.append(problem)
    tables += [
        t for lines in sections.values() for t in _parse_transposed_sheet(name, lines, separator)
    ]
    if not tables:
        raise errors[0]
    for table in tables:
        table.remarks += remarks
    return tables


def read_rows(path: Path | str) -> list[list[str]]:
    """Read a small table, such as a list of genes, as rows of text of equal length.

    It may be text, a workbook (its largest worksheet) or Parquet. Comments, empty rows and titles
    are left out. A header, if there is one, is the first row.
    """
    path = Path(path)
    name, suffix = _detect_format(path)
    if suffix in _PARQUET:
        table = binary.read_parquet(path, name, is_sheet=True)
        return [table.header, *map(table.get_row, range(table.height))]
    if suffix in _WORKBOOKS:
        worksheets = binary.read_workbook(path, name)
        return parse_rows(name, worksheets[_find_largest_section(worksheets)])
    return parse_rows(name, read_lines(path, [])[0])


def read_annotation(paths: Paths) -> Annotation:
    """Read GEO platform tables, or tables with a column of probes and one of genes."""
    files = [paths] if isinstance(paths, str | PathLike) else paths
    tables = {escape_unprintable(str(path)): read_rows(Path(path)) for path in files}
    for name, rows in tables.items():
        if not rows or len(rows[0]) < 2:
            raise InputError(f"{name} needs two columns, one of probes and one of their genes")
    return Annotation(tables)


def _detect_format(path: Path) -> tuple[str, str]:
    """Return the printable name of `path` and its format's extension; refuse unsupported files."""
    name, suffix = (
        escape_unprintable(path.name),
        Path(strip_compression_suffix(path)).suffix.lower(),
    )
    if not path.exists() or path.is_dir():
        problem = "is a directory, not a file" if path.is_dir() else "does not exist"
        raise InputError(f"{escape_unprintable(str(path))} {problem}")
    if suffix in _UNSUPPORTED:
        raise InputError(f"{name}: {suffix} files are not read; export the table as CSV")
    if suffix in (".tar", ".tgz"):
        raise InputError(f"{name} is an archive; unpack it, and give the directory or one file")
    if suffix == ".xls" and not binary.is_workbook(path):  # as many pipelines name their text
        return name, ".txt"
    if suffix in (*_WORKBOOKS, *_PARQUET, ".h5ad") and strip_compression_suffix(path) != path.name:
        raise InputError(f"{name} is a compressed {suffix} file; unpack it first")
    return name, suffix


def _read_r(path: Path, name: str, *, is_sheet: bool = False) -> dict[str, ArrayTable]:
    from hdlss.data.readers.rfiles import read_r  # rdata imports pandas and xarray

    return read_r(path, name, is_sheet=is_sheet)


def _read_sections(
    path: Path, name: str, suffix: str, remarks: list[Remark], *, is_sheet: bool = False
) -> tuple[dict[str, list[str]], str]:
    """Return the lines of each worksheet, or section such as [Results], and their separator."""
    if suffix in _WORKBOOKS:
        return binary.read_workbook(path, name, is_sheet=is_sheet), ","
    lines, separator = read_lines(path, remarks, is_sheet=is_sheet)
    if not any(_SECTION.fullmatch(line.rstrip()) for line in lines[:100]):
        return {"": lines}, separator
    headings = {k: m for k, line in enumerate(lines) if (m := _SECTION.fullmatch(line.rstrip()))}
    stops = [*list(headings)[1:], len(lines)]
    sections = {
        heading[1] or heading[2]: lines[k + 1 : stop]
        for (k, heading), stop in zip(headings.items(), stops, strict=True)
        if find_nonempty_lines(lines[k + 1 : stop])
    }
    return sections or {"": lines}, separator


def _select_table(titles: Collection[str], default: str, request: Request) -> tuple[str, Request]:
    """Return the title that --values names, consuming that option, or else `default`."""
    for title in titles if request.values else ():
        if names.normalize_name(request.values or "") in map(
            names.normalize_name, (title, title.rpartition("$")[2])
        ):
            return title, replace(request, values=None)
    return default, request


def _find_matrix_section(name: str, sections: dict[str, list[str]], separator: str) -> str:
    """Find the section that is a known export, or else the largest."""
    for title, lines in sections.items() if len(sections) > 1 else ():
        with suppress(InputError):
            if find_export(name, lines, separator, parse_top_rows(lines), load_exports()):
                return title
    return _find_largest_section(sections)


def _find_largest_table(tables: dict[str, ArrayTable]) -> str:
    """Find the largest of `tables`: of equal ones the counts, as in tximport's, or the first."""
    preferred = ("counts", "exprs")
    return max(tables, key=lambda t: (tables[t].numbers.size, t.rpartition("$")[2] in preferred))


def _find_largest_section(sections: dict[str, list[str]]) -> str:
    return max(
        sections,
        key=lambda t: len(sections[t]) * sections[t][len(sections[t]) // 2].count(SEPARATOR),
    )


def _parse_matrix(name: str, lines: list[str], separator: str, request: Request) -> Table:
    if markers := "|".join(map(re.escape, request.na_values)):
        cell = re.compile(f"{SEPARATOR} *(?:{markers}) *(?![^{SEPARATOR}])")
        lines = [cell.sub(f"{SEPARATOR}NA", line) for line in lines]
    start = find_nonempty_lines(lines[:20])
    if start and re.fullmatch(r"#1[.,\x1f][23]", lines[start[0]].strip()):
        return _read_gct(name, lines, separator)
    if is_geo(lines):
        return read_geo(name, lines, separator)
    return parse_text_matrix(name, lines, separator, request)


def _parse_sheet(name: str, lines: list[str], separator: str) -> Table:
    if not is_geo(lines):
        return find_table(name, lines, separator, is_sheet=True)
    fields = parse_geo_fields(name, lines)
    rows = [SEPARATOR.join(row) for row in zip(*fields.values(), strict=True)]
    return TextTable(name, list(fields), rows, separator)


def _parse_transposed_sheet(name: str, lines: list[str], separator: str) -> Iterator[Table]:
    """Yield the sheet that `lines` form if they have a column for each sample."""
    width = max(line.count(SEPARATOR) for line in lines[:20])
    if width < 2 or len(lines) > _MAX_FIELDS_PER_SAMPLE * width or is_geo(lines):
        return
    with suppress(InputError):
        first, *rest = parse_rows(name, lines)
        if (
            first[0] and not first[-1] and all(row[-1] for row in rest)
        ):  # R writes no cell above the row names
            first = ["", *first[:-1]]
        header, *rows = zip(first, *rest, strict=True)
        if len(rows) > 1 and len(header) > 1:
            table = TextTable(name, list(header), list(map(SEPARATOR.join, rows)), separator)
            table.orientation = GENES_IN_ROWS
            add_remark(
                table.remarks,
                "transposed_sheet",
                f"Read {name} as having a column for each sample.",
            )
            yield table


def _read_gct(name: str, lines: list[str], separator: str) -> Table:
    """Parse a GCT file. Line 2 counts genes, samples and, from version 1.3, their fields."""
    used = find_nonempty_lines(lines)
    sizes = lines[used[1]].split() if len(used) > 2 else []
    if len(sizes) not in (2, 4) or not all(re.fullmatch("[0-9]{1,12}", size) for size in sizes):
        raise InputError(
            f"{name}: a GCT file has the numbers of genes and samples in line 2, and then a header"
        )
    genes, samples, gene_fields, sample_fields = [*map(int, sizes), 1, 0][:4]
    limits.check_shape(name, genes, samples)
    header = lines[used[2]].rstrip().split(SEPARATOR)
    if len(header) <= 1 + gene_fields or names.normalize_name(header[-1]) in (
        "name",
        "description",
    ):
        raise InputError(
            f"{name}: after line 2 a GCT file has a header with 'Name', 'Description' and then the "
            f"samples, but this has {format_quoted_list(header)}"
        )
    rows, _ = normalize_row_widths(name, lines, used[3:], len(header))
    found = (len(rows) - sample_fields, len(header) - 1 - gene_fields)
    if found != (genes, samples) or not genes:
        raise InputError(
            f"{name}: line 2 announces {genes:,} genes and {samples:,} samples, but the table has "
            f"{found[0]:,} and {found[1]:,}; if nothing is missing, correct that line"
        )
    table = TextTable(name, header, rows[sample_fields:], separator)
    table.orientation, table.annotation = GENES_IN_ROWS, set(range(1 + gene_fields))
    for row in (line.split(SEPARATOR) for line in rows[:sample_fields]):
        # -666 is the Connectivity Map's missing annotation.
        table.fields[row[0].strip()] = ["" if cell == "-666" else cell for cell in row]
    return table
