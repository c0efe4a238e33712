"""GEO's series matrix."""

import re

from hdlss.data.readers.cells import SEPARATOR
from hdlss.data.readers.header import find_nonempty_lines, normalize_row_widths
from hdlss.data.readers.table import GENES_IN_ROWS, Table, TextTable
from hdlss.errors import InputError

_ENTRY_SEPARATOR = re.compile(r"[;,]\s*(?=[^\W\d][\w /().-]{0,40}:(?!//))")  # 'age: 40; sex: F'


def is_geo(lines: list[str]) -> bool:
    return any(line.lower().startswith(("!series_", "!sample_")) for line in lines[:20])


def read_geo(name: str, lines: list[str], separator: str) -> Table:
    """Parse the table of a series matrix, with its '!Sample_' lines as sample metadata."""
    markers = {line.strip().lower(): k for k, line in enumerate(lines) if line.startswith("!")}
    start = markers.get("!series_matrix_table_begin", 0)
    stop = markers.get("!series_matrix_table_end", len(lines))
    used = [k for k in find_nonempty_lines(lines) if start <= k < stop and lines[k][0] != "!"]
    if start and stop == len(lines):
        raise InputError(f"{name} is cut short: it lacks '!series_matrix_table_end'")
    if len(used) < 2:
        raise InputError(
            f"{name} has an empty table: the values of this series are in GEO's supplementary "
            "files; give one of those as the matrix, and this file as --samples"
        )
    header = lines[used[0]].rstrip().split(SEPARATOR)
    table = TextTable(
        name, header, normalize_row_widths(name, lines, used[1:], len(header))[0], separator
    )
    table.orientation, table.annotation = GENES_IN_ROWS, {0}
    if any(marker.startswith("!sample_") for marker in markers):
        fields = parse_geo_fields(name, lines)
        index_of = {accession.strip(): k for k, accession in enumerate(fields["geo_accession"])}
        for field, cells in fields.items():
            table.fields[field] = [
                cells[index_of[h]] if h in index_of else "" for h in table.header
            ]
    return table


def parse_geo_fields(name: str, lines: list[str]) -> dict[str, list[str]]:
    """Parse the '!Sample_' lines. A characteristic is 'name: value', on any line for any sample."""
    rows = [line.rstrip().split(SEPARATOR) for line in lines if line[:8].lower() == "!sample_"]
    accessions = next((row[1:] for row in rows if row[0].lower() == "!sample_geo_accession"), None)
    if not accessions:
        raise InputError(f"{name} lacks the line '!Sample_geo_accession' of a GEO series matrix")
    characteristics: dict[str, list[str]] = {}
    others: dict[str, list[str]] = {}
    for title, *cells in rows:
        field = title[8:].strip().lower()
        for k, cell in enumerate(cells[: len(accessions)]):
            is_tagged = field.startswith("characteristics") and ":" in cell
            for entry in _ENTRY_SEPARATOR.split(cell) if is_tagged else [cell]:
                tag, colon, value = entry.partition(":")
                if is_tagged and colon:
                    channel = "" if field.endswith("ch1") else field.removeprefix("characteristics")
                    column = characteristics.setdefault(
                        tag.strip() + channel, [""] * len(accessions)
                    )
                else:
                    column, value = others.setdefault(field, [""] * len(accessions)), entry
                column[k] = "; ".join(filter(None, [column[k], value.strip()]))
    others = {field: cells for field, cells in others.items() if field not in characteristics}
    return {"geo_accession": accessions} | characteristics | others
