"""Detection of a matrix's text columns and id columns."""

from hdlss.data.readers import names
from hdlss.data.readers.cells import SEPARATOR, is_numeric, is_word, parse_numbers
from hdlss.data.readers.ids import is_row_number_sequence
from hdlss.data.readers.table import Table

EDGE = 20  # ids and annotation are expected among this many columns on either side

# How well a column serves as ids, from the best down.
_NAMED, _NAMED_NUMBERS, _ROW_NAMES, _TEXT, _NUMBERS, _ROW_NUMBERS, _DESCRIPTION = range(7)


def find_text_columns(table: Table) -> set[int]:
    """Find the columns with text and no number in the probed rows. `read_values` finds the rest."""
    if table.annotation is not None:
        return table.annotation
    # Rows without a number, such as the classes, say nothing about the columns.
    rows = [row for row in table.probe if any(map(is_numeric, reversed(row[1:])))] or table.probe
    text = set(table.aside)
    for j in sorted(set().union(*map(_find_text_cells, rows))):
        numbers = sum(is_numeric(row[j]) for row in rows)
        if j == 0 or (j - 1 in text and names.is_non_sample_title(table.header[j])):
            is_text = not numbers or sum(is_word(row[j]) for row in rows) > numbers
        else:
            is_text = not numbers and (len(rows) > 1 or j < EDGE)
        if is_text:
            text.add(j)
    return text


def find_id_columns(table: Table, text: set[int]) -> list[int]:
    """Return the columns that could identify the rows, the likeliest first."""
    if table.id_columns:
        return table.id_columns
    if table.annotation is not None:
        return sorted(table.annotation)[:EDGE]
    width = len(table.header)
    candidates = sorted(
        {*range(min(EDGE, width)), *range(max(width - EDGE, 0), width), *sorted(text)[:EDGE]}
    )
    ranks = {
        j: rank for j in candidates if (rank := _rank_id_column(table, j, j in text)) is not None
    }
    if any(rank <= _TEXT for rank in ranks.values()):  # or two files could be joined by position
        ranks = {j: rank for j, rank in ranks.items() if rank != _ROW_NUMBERS}
    return sorted(ranks, key=ranks.__getitem__)


def _find_text_cells(row: list[str]) -> set[int]:
    columns = list(range(len(row)))
    if len(row) > 10 * EDGE and parse_numbers(SEPARATOR.join(row[EDGE:-EDGE]), None) is not None:
        del columns[EDGE:-EDGE]
    # Among numbers 'none' is a missing value, but a column of nothing else is text.
    return {j for j in columns if is_word(row[j]) or row[j].lower() == "none"}


def _rank_id_column(table: Table, j: int, is_text: bool) -> int | None:
    """Rank column `j` as a source of ids (lower is better), or return None if it is none."""
    name = table.header[j]
    probe = [row[j].strip() for row in table.probe]
    is_digits = all(map(str.isdigit, probe))
    is_index = names.is_index_title(name) and (j == 0 or name not in ("", "X"))
    if is_digits and is_index:
        return _ROW_NUMBERS if is_row_number_sequence(table.get_ids(j)) else _ROW_NAMES
    if names.is_id_title(name) or (is_index and j == 0):
        return _NAMED if j == 0 or is_text else _NAMED_NUMBERS
    if is_text and 2 * len(set(probe)) > len(probe) and not names.is_sample_metadata_title(name):
        return _DESCRIPTION if names.is_gene_metadata_title(name) else _NAMED if j == 0 else _TEXT
    if is_text and j == 0 and len(set(probe)) == len(probe) > 3:  # ids under 'group', say
        return _DESCRIPTION
    if j == 0 and is_digits and not names.is_series_member(name, table.header):
        return _NUMBERS if len(set(table.get_ids(j))) == table.height else None
    return None
