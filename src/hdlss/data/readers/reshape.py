"""Reshaping a table into a matrix, by its known export, the user's options or its structure."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, islice, pairwise, zip_longest

from hdlss.data.readers import long, names, quantities
from hdlss.data.readers.cells import SEPARATOR, is_numeric, is_word
from hdlss.data.readers.exports import Export, find_columns, index_header, load_exports
from hdlss.data.readers.header import (
    find_nonempty_lines,
    find_table,
    is_numeric_row,
    normalize_row_widths,
    parse_top_rows,
)
from hdlss.data.readers.quantities import Columns
from hdlss.data.readers.request import Request
from hdlss.data.readers.table import GENES_IN_ROWS, SAMPLES_IN_ROWS, Table, TextTable
from hdlss.errors import InputError
from hdlss.remarks import add_remark
from hdlss.utils.text_format import format_count, format_quoted_list


def parse_text_matrix(name: str, lines: list[str], separator: str, request: Request) -> Table:
    """Parse `lines` as a matrix, trying the known exports first."""
    top = parse_top_rows(lines)
    known = load_exports()
    if len(request.long) == 3:  # its columns tell the header, as an export's do
        samples, genes, values = ([title] for title in request.long)
        known = [*known, Export("", samples=samples, genes=genes, values=values)]
    if found := find_export(name, lines, separator, top, known):
        return _apply_layout(*found, request)
    if table := _parse_two_header_rows(name, lines, separator, top, request):
        return table
    if table := _parse_headerless_sample(name, lines, separator, top):
        return quantities.apply_quantity(table, {"": {len(table.header) - 1: ""}}, request)
    return reshape_to_matrix(find_table(name, lines, separator, is_sheet=False), request)


def reshape_to_matrix(table: Table, request: Request) -> Table:
    keys = _get_header_keys(table.header)
    export = next(
        (e for e in load_exports() if e.matches_header(keys) and _has_export_layout(e, table)), None
    )
    return _apply_layout(export, table, request)


def find_export(
    name: str, lines: list[str], separator: str, top: dict[int, list[str]], known: list[Export]
) -> tuple[Export, Table] | None:
    """Find the first of the `known` exports whose header is in `lines`, and parse its table."""
    row_keys = _get_header_keys([row[0] for row in top.values()])
    for export in known:
        if export.first_row and [row[0] for row in islice(top.values(), 1)] == [export.first_row]:
            rows = normalize_row_widths(
                name, lines, find_nonempty_lines(lines), len(export.header)
            )[0]
            return export, TextTable(name, list(export.header), rows, separator)
        if export.transposed and export.matches_header(row_keys):
            start = next(
                k for k, row in top.items() if _get_header_keys(row[:1]) & export.required_keys[0]
            )
            cells = (lines[k].split(SEPARATOR) for k in find_nonempty_lines(lines) if k >= start)
            header, *rest = zip_longest(*cells, fillvalue="")
            return export, TextTable(name, [*header], [*map(SEPARATOR.join, rest)], separator)
    for k, row in top.items():
        keys = (
            set() if is_numeric_row(row[:4]) and is_numeric_row(row[:12]) else _get_header_keys(row)
        )
        if any(
            e.matches_header(keys) for e in known
        ):  # a variant's marks may stand far to the right
            keys = set(index_header(lines[k].split(SEPARATOR)))
        for export in (e for e in known if not e.transposed and e.matches_header(keys)):
            table = _parse_export_table(name, lines, separator, k, export)
            if table.height and _has_export_layout(export, table):
                return export, table
    return None


def _get_header_keys(header: Sequence[str]) -> set[str]:
    return set(index_header(header[: 2 * long.MAX_LONG_COLUMNS]))


def _parse_export_table(
    name: str, lines: list[str], separator: str, header_index: int, export: Export
) -> Table:
    """Parse the table of `export` whose header is line `header_index`."""
    header = [
        cell.strip() for cell in lines[header_index].removeprefix("#").rstrip().split(SEPARATOR)
    ]
    below = [k for k in find_nonempty_lines(lines) if k > header_index]
    first = [lines[k].rstrip().split(SEPARATOR) for k in below[:9]]
    width = max(map(len, [header, *first]))
    above = [line.rstrip().split(SEPARATOR) for line in lines[:header_index]]
    above = [row for row in above if len(row) == width and not export.samples and not export.values]
    # The samples may be named further up, as where nSolver lists the lanes.
    start = next((j for j, title in enumerate(header) if j and is_numeric(title)), len(header))
    if ids := [row[start:] for row in above if len({*row[start:]} - {""}) == width - start > 0]:
        header[start:] = ids[0]
    elif width > len(header) and not export.samples:  # R leaves the row names unnamed
        header.insert(0, "")
    # Rows of a long table may stop short, and so may others after their last value.
    values = [
        j for own in quantities.group_by_quantity(header, export.values).values() for j in own
    ]
    min_width = 1 if export.samples else max(values, default=len(header) - 1) + 1
    rows, _ = normalize_row_widths(name, lines, below, len(header), min_width=min_width)
    table = TextTable(name, header, rows, separator)
    table.fields = {
        next(filter(None, row)).strip(): row for row in above if len(row) == len(header)
    }
    return table


def _has_export_layout(export: Export, table: Table) -> bool:
    """Check whether `table`, which has the columns of `export`, also has its layout."""
    if export.samples:
        ids = table.get_ids(find_columns(export.samples, table.header)[0])
        is_narrow = bool(export.marks) or len(table.header) <= long.MAX_LONG_COLUMNS
        return is_narrow and len(set(ids)) < len(ids)
    return not export.values or bool(quantities.group_by_quantity(table.header, export.values))


def _apply_layout(export: Export | None, table: Table, request: Request) -> Table:
    """Pivot a long table, or select one quantity of a wide one."""
    if export:
        table = _drop_controls(export, table)
    if request.long:
        table = long.pivot_long_table(
            table, long.resolve_long_columns(table, request), replicates=True
        )
    elif export and export.samples:
        samples, genes, values = (
            find_columns(n, table.header) for n in (export.samples, export.genes, export.values)
        )
        value = long.find_required_column(table, request.values) if request.values else values[0]
        columns = long.LongColumns(samples[0], genes, value)
        table = long.pivot_long_table(table, columns, replicates=export.replicates)
    elif export:
        _apply_export(export, table, request)
    elif found := long.detect_long_columns(table, request):
        table = long.pivot_long_table(table, found, replicates=False)
    else:
        offered = quantities.find_quantity_groups(table.header)
        if not (offered or request.values) and quantities.has_both_channels(table.header):
            raise InputError(
                f"{table.name} has each sample's methylated and unmethylated signals; give the "
                "beta values, which are the methylated signal over the sum of both"
            )
        if request.values or (offered and not _has_samples_in_rows(table, request)):
            quantities.apply_quantity(table, offered, request)
    if export:
        table.export = export
    return table


def _has_samples_in_rows(table: Table, request: Request) -> bool:
    """Check for samples in rows, where 'area_nucleus' is a feature and not a quantity."""
    return (
        request.orientation == SAMPLES_IN_ROWS
        or any(map(names.is_sample_id_title, table.header[:3]))
        or any(names.find_name_indices(role, table.header) for role in request.roles)
        or any(c in request.samples for row in table.probe[:9] for c in row[:2] if is_word(c))
    )


def _drop_controls(export: Export, table: Table) -> Table:
    """Drop the control rows of `table`, and move the rows of sample metadata to its fields."""
    is_control = [False] * table.height
    for title, pattern in export.controls.items():
        for j in find_columns([title], table.header):
            markers = {cell for cell in set(table.get_ids(j)) if re.fullmatch(pattern, cell, re.I)}
            is_control = [
                c or i in markers for c, i in zip(is_control, table.get_ids(j), strict=True)
            ]
    required_ids = [table.get_ids(j) for j in find_columns(export.genes_have, table.header)[:1]]
    metadata_rows = [i for ids in required_ids for i, cell in enumerate(ids) if not cell]
    dropped = {*compress(range(table.height), is_control), *metadata_rows}
    if not dropped:
        return table
    if len(dropped) == table.height:
        raise InputError(f"{table.name} has only controls, and no row with a measurement")
    kept = table.select_rows([i for i in range(table.height) if i not in dropped])
    kept.remarks = table.remarks
    ids = table.get_ids([*find_columns(export.samples or export.genes, table.header), 0][0])
    kept.fields = table.fields | {ids[i]: table.get_row(i) for i in metadata_rows if ids[i]}
    if any(is_control):
        add_remark(
            kept.remarks,
            "controls",
            f"Left out {format_count(sum(is_control), 'row')} that {export.name} marks as "
            "control, decoy or contaminant: "
            f"{format_quoted_list(dict.fromkeys(compress(ids, is_control)))}.",
            count=sum(is_control),
        )
    return kept


def _apply_export(export: Export, table: Table, request: Request) -> None:
    """Set the orientation, id columns and annotation of `table` as `export` declares them."""
    header = table.header
    table.orientation = SAMPLES_IN_ROWS if export.samples_in_rows else GENES_IN_ROWS
    row_ids = [export.samples_in_rows] if export.samples_in_rows else export.genes
    table.id_columns = find_columns(row_ids, header)
    table.aside = {*table.id_columns, *find_columns(export.annotation, header)}
    if export.values or request.values:
        quantities.apply_quantity(
            table,
            quantities.group_by_quantity(quantities.get_value_titles(table), export.values),
            request,
        )


def _parse_two_header_rows(
    name: str, lines: list[str], separator: str, top: dict[int, list[str]], request: Request
) -> Table | None:
    """Parse a table with a header row of samples and one of quantities, as Firehose writes."""
    for header_index, below in pairwise(islice(top, 6)):
        if any(map(is_numeric, top[below][1:9])) or len(top[below]) < 3:
            continue
        if not any(map(is_numeric, top.get(below + 1, [""])[1:9])):
            continue
        upper, lower = (
            [c.strip() for c in lines[k].rstrip().split(SEPARATOR)] for k in (header_index, below)
        )
        # A cell that was merged with those to its right names them too.
        spanned = [""]
        for cell in [*upper[1:], *[""] * len(lower)]:
            spanned.append(cell or spanned[-1])
        pairs = {j: pair for j, pair in enumerate(zip(spanned, lower, strict=False)) if all(pair)}
        sizes = [len({pair[side] for pair in pairs.values()}) for side in (0, 1)]
        if len({*pairs.values()}) < len(pairs) or sizes[1] < 2 or sizes[0] * sizes[1] > len(pairs):
            continue
        known = [*filter(None, [request.values]), *quantities.VALUE_QUANTITIES]
        for side in (1, 0) if sizes[0] > 1 else (1,) if len(upper) == len(lower) else ():
            offered: dict[str, Columns] = defaultdict(dict)
            for j, pair in pairs.items():
                offered[pair[side]][j] = pair[1 - side]
            if best := find_columns(known, titles := list(offered)):
                rows = [k for k in find_nonempty_lines(lines) if k > below]
                table = TextTable(
                    name, lower, normalize_row_widths(name, lines, rows, len(lower))[0], separator
                )
                return quantities.apply_quantity(table, {titles[best[0]]: {}} | offered, request)
        if sizes[0] > 1:
            raise InputError(
                f"{name} has two header rows, with {format_quoted_list(dict.fromkeys(lower[1:]))} "
                f"under each of {format_quoted_list(filter(None, dict.fromkeys(upper[1:])), 3)}; "
                "name the one to read with --values, or give each column one name"
            )
    return None


def _parse_headerless_sample(
    name: str, lines: list[str], separator: str, top: dict[int, list[str]]
) -> Table | None:
    """Parse one sample as HTSeq writes it: no header, some ids, and a number."""
    start, row = next(((k, r) for k, r in top.items() if not r[0].startswith("#")), (0, []))
    if not (2 <= len(row) <= 5 and row[0] and is_numeric(row[-1]) and len(lines[start]) < 999):
        return None
    if any(map(names.is_id_title, row)) or not all(is_word(c) or not c for c in row[1:-1]):
        return None
    if any(len(other) != len(row) for k, other in top.items() if k > start and other[0][:1] != "#"):
        return None
    header = ["gene", *(f"gene name {j}" if j > 1 else "gene name" for j in range(1, len(row)))]
    rows = normalize_row_widths(
        name, lines, [k for k in find_nonempty_lines(lines) if k >= start], len(row)
    )[0]
    table = TextTable(name, header, rows, separator)
    table.id_columns = list(range(len(row) - 1))
    return table
