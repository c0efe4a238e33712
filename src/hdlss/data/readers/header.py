"""Locating the table within lines that may also hold titles, comments and empty rows."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, dropwhile, islice
from statistics import median_high

from hdlss.data.readers import limits, names
from hdlss.data.readers.cells import SEPARATOR, is_numeric, is_word
from hdlss.data.readers.ids import find_duplicates
from hdlss.data.readers.table import TextTable
from hdlss.data.readers.text import sample_evenly, sample_lines
from hdlss.errors import InputError
from hdlss.remarks import add_remark
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text

_SEARCHED_LINES = 50
_MAX_PREFIX_LENGTH = 3_000  # characters of a line


def find_table(name: str, lines: list[str], separator: str, *, is_sheet: bool) -> TextTable:
    """Locate the header and rows in `lines`. Only a sample sheet's rows may be short."""
    nonempty = find_nonempty_lines(lines)
    top = next((n for n, k in enumerate(nonempty) if not _is_comment(lines[k])), len(nonempty))
    if top == len(nonempty):
        raise InputError(f"{name} is empty" + (" but for comments" if nonempty else ""))
    body = sample_lines([lines[k] for k in nonempty[top:]])
    typical_width = median_high(_count_filled_cells(_split_cells(line)) for line in body)
    if top and _is_commented_header(lines, nonempty[:top], nonempty[top], typical_width):
        # A row such as '#CLASS' may follow the header, and repeats its cells.
        cells = {k: _split_cells(lines[k].lstrip("# ")) for k in reversed(nonempty[:top])}
        unique = (k for k, row in cells.items() if len(set(row)) == len(cells[nonempty[top - 1]]))
        header = cells[header_index := next(unique, nonempty[top - 1])]
    else:
        header_index = _find_header(lines, nonempty[top:], typical_width)
        header = _split_cells(lines[header_index])
    below = [k for k in nonempty if k > header_index]
    header = _align_header(
        header, sample_lines([lines[k] for k in below]), lines[header_index].count(SEPARATOR) + 1
    )
    limits.check_shape(name, len(below), len(header))

    # A full row above the header is annotation, such as the classes.
    above = [k for k in nonempty[top:] if k < header_index]
    header = _qualify_titles(header, [_split_cells(lines[k]) for k in above if not is_sheet])
    kept = [
        k
        for k in above
        if not is_sheet and _count_filled_cells(_split_cells(lines[k])) == len(header) > 2
    ]
    rows, skipped = normalize_row_widths(
        name, lines, kept + below, len(header), min_width=1 if is_sheet else None
    )
    if len(rows) <= len(kept):
        raise InputError(f"{name} has a header and no rows below it")
    table = TextTable(name, header, rows, separator)
    for k in above if not is_sheet else ():
        # So is one that a title above a column of text starts, as in MS-DIAL's exports.
        row = _split_cells(lines[k])
        start = len(row) - _count_filled_cells(row)
        is_field = 0 < start < len(row) - 2 and len(row) == len(header) and all(row[start:])
        if is_field and not any(is_numeric(probed[start]) for probed in table.probe):
            table.fields[row[start].strip()] = [""] * (start + 1) + row[start + 1 :]
            table.aside.update(range(start + 1))
            kept.append(k)
    if skipped := [lines[k] for k in above if k not in kept] + skipped:
        texts = format_quoted_list(" ".join(line.split()) for line in skipped)
        add_remark(
            table.remarks,
            "skipped_lines",
            f"Skipped {format_count(len(skipped), 'line')} of text in {name}: {texts}.",
            count=len(skipped),
        )
    return table


def parse_rows(name: str, lines: list[str]) -> list[list[str]]:
    """Split `lines` into rows of equal length. GEO's platforms comment with '!' and '^' too."""
    nonempty = (lines[k] for k in find_nonempty_lines(lines))
    kept = [line for line in nonempty if not _is_comment(line) and line[0] not in "!^"]
    if not kept:
        raise InputError(f"{name} is empty")
    rows = [[cell.strip() for cell in _split_cells(line)] for line in kept]
    if (
        median_high(map(_count_filled_cells, sample_evenly(rows, 25))) > 1
    ):  # so that a lone cell on top is a title
        rows = list(dropwhile(lambda row: len(row) == 1, rows))
    width = max(map(len, rows))
    limits.check_limit(name, width * len(rows), limits.MAX_SHEET_CELLS, "cells")
    margin = next(j for j in range(width) if any(j < len(row) and row[j] for row in rows))
    return [row[margin:] + [""] * (width - len(row)) for row in rows]


def parse_top_rows(lines: list[str]) -> dict[int, list[str]]:
    """Return the leading cells of the first non-empty lines, by line index."""
    top, numeric = {}, 0
    for k in find_nonempty_lines(lines[: 3 * _SEARCHED_LINES]):
        top[k] = row = _split_cells(lines[k][:_MAX_PREFIX_LENGTH])
        if (
            numeric := numeric + (len(row) > 2 and is_numeric_row(row[:12]))
        ) > _SEARCHED_LINES // 2:
            break
    return top


def find_nonempty_lines(lines: list[str]) -> list[int]:
    """Return the indices of the non-empty `lines`. SEPARATOR counts as white space."""
    return [k for k, line in enumerate(lines) if line and not line.isspace()]


def normalize_row_widths(
    name: str, lines: list[str], indices: Sequence[int], width: int, *, min_width: int | None = None
) -> tuple[list[str], list[str]]:
    """Pad or trim the lines at `indices` to `width` cells; return free text separately.

    A line may stop short if it has at least `min_width` cells.
    """
    rows, free_text, min_width = [], [], min_width or width
    for k in indices:
        line = lines[k]
        count = line.count(SEPARATOR) + 1
        if count == width and line[0] != "#":
            rows.append(line)
            continue
        row = _split_cells(line)
        if line[0] == "#" and (count != width or 2 * _count_filled_cells(row) <= width):
            continue
        if count == 1 and (" " in line.strip() or not line[0].isalnum()) and min_width > 1:
            free_text.append(line)
        elif len(row) > width or count < min_width:
            raise InputError(
                f"{name}, line {k + 1} ({quote_text(row[0])}): {format_count(count, 'cell')} where "
                f"the header has {width:,}; the line is cut short, or a cell holds the separator"
            )
        else:
            rows.append(SEPARATOR.join((line.split(SEPARATOR) + [""] * width)[:width]))
    return rows, free_text


def is_numeric_row(row: Sequence[str]) -> bool:
    """Check whether `row` has more numbers than words after its first cell."""
    probe = sample_evenly(row[1:], 50)
    return sum(map(is_numeric, probe)) > sum(map(is_word, probe))


def _qualify_titles(header: list[str], rows_above: list[list[str]]) -> list[str]:
    """Prefix the repeated titles of `header` with those that span them in a row above, if any."""
    repeated = set(find_duplicates(filter(None, header)))
    for row in rows_above if len(repeated) > 1 else ():
        padded = [*row, *[""] * len(header)]
        spans: Iterable[str] = accumulate(padded, lambda left, cell: cell.strip() or left)
        pairs = zip(spans, header, strict=False)
        titles = [f"{span}: {title}" if title in repeated else title for span, title in pairs]
        if not find_duplicates(filter(None, titles)):
            return titles
    return header


def _split_cells(line: str) -> list[str]:
    """Split `line` into cells, without trailing empty ones."""
    return line.rstrip().split(SEPARATOR)


def _count_filled_cells(row: list[str]) -> int:
    return len(row) - row.count("") - row.count(" ")


def _is_comment(line: str) -> bool:
    return line.startswith(("#", "sep=", "```"))


def _is_commented_header(
    lines: list[str], comments: list[int], first: int, typical_width: int
) -> bool:
    """Check for a header such as '#SampleID'. cBioPortal has comments, then a plain header."""
    last, below = _split_cells(lines[comments[-1]]), _split_cells(lines[first])
    if (
        _count_filled_cells(last) < max(typical_width, 2)
        or not below[0]
        or names.is_id_title(below[0])
    ):
        return False
    return (
        names.is_id_title(last[0])
        or last[0].strip() == "#"
        or (is_numeric_row(below) and typical_width > 2)
    )


def _find_header(lines: list[str], nonempty: list[int], typical_width: int) -> int:
    """Return the index of the header line, passing over titles and export details."""
    rows: dict[int, list[str]] = {}  # those wide enough, down to the first row of numbers
    for k in islice(nonempty, _SEARCHED_LINES):
        row = _split_cells(lines[k])
        if (
            _count_filled_cells(row) >= typical_width - 1 or _is_header_of_numbers(row, lines, k)
        ) and not _is_comment(lines[k]):
            rows[k] = row
            if is_numeric_row(row) and _count_filled_cells(row) >= max(typical_width, 3):
                break
    if not rows:
        return nonempty[0]
    first = next(iter(rows))

    def is_header_like(k: int, row: list[str]) -> bool:
        if names.is_id_title(row[0]) and len(row) > 1:
            return len(row) == 2 or len(set(row[1:])) > 1  # and not units, as in TCGA's second row
        if _is_header_of_numbers(row, lines, k):
            return True
        if not row[0].strip():
            return _count_filled_cells(row) == len(set(row[1:])) == len(row) - 1 and (
                k == first
                or _count_filled_cells(rows[first])
                <= _count_filled_cells(row) + (typical_width <= 2)
            )
        return (
            len(set(row)) == len(row) > 1
            and not is_numeric_row(row)
            and any(
                names.is_id_title(c) or names.is_sample_metadata_title(c)
                for c in row[:10] + row[-10:]
            )
        )

    def is_title(k: int, row: list[str]) -> bool:
        precedes_blank = k + 1 < len(lines) and not lines[k + 1].strip()
        if len(row) == 1:
            return precedes_blank or " " in row[0].strip()
        return row[0].endswith(":") or (2 * len(set(row)) <= len(row) and k != max(rows))

    if candidates := [
        k for k, row in rows.items() if is_header_like(k, row) and not row[0].endswith(":")
    ]:
        # A short row that an empty line sets off, such as 'Date, 1 May', loses to a later one.
        return max(
            candidates, key=lambda k: (min(len(rows[k]), 3), _is_attached_to_table(lines, k, rows))
        )
    return next((k for k, row in rows.items() if not is_title(k, row)), first)


def _is_header_of_numbers(row: list[str], lines: list[str], k: int) -> bool:
    """Check whether `row` titles exactly the numeric cells of the next line."""
    if any(row[:2]) or k + 1 == len(lines):  # an empty corner alone is no rarity
        return False
    return list(map(bool, row)) == list(map(is_numeric, _split_cells(lines[k + 1])))


def _is_attached_to_table(lines: list[str], k: int, rows: dict[int, list[str]]) -> bool:
    """Check that row `k` is wide, or that no blank line separates it from a later id header."""
    return len(rows[k]) > 2 or not any(
        later > k and names.is_id_title(row[0]) and not lines[later - 1].strip()
        for later, row in rows.items()
    )


def _align_header(header: list[str], body: list[str], raw_width: int) -> list[str]:
    """Give the header a cell for each column. R writes none above the row names."""
    rows = [_split_cells(line) for line in body if not _is_comment(line)] or [header]
    extent = median_high(map(len, rows))
    if extent == len(header) + 1 and header[0].strip():
        full = [row for row in rows if len(row) == extent]
        first, second, last = ([row[j] for row in full] for j in (0, 1, -1))
        numbered = all(cell.strip().isdigit() for cell in first)
        if raw_width > len(header):
            # A spreadsheet pads R's header on the right, like one whose last column has no name.
            misplaced = names.is_id_title(header[0]) and not any(map(is_word, second))
            ids_last = (
                all(map(is_word, last))
                and not numbered
                and (
                    2 * len(set(first)) <= len(first) + 1 <= 2 * len(set(last))
                    or all(map(is_numeric, first))
                )
            )
            is_short = not ids_last and (numbered or not misplaced)
        else:
            is_short = (
                numbered or any(map(is_word, second)) or not names.is_gene_id_title(header[0])
            )
        if is_short:
            return ["", *header]
    return header + [""] * (min(raw_width, max(map(len, rows))) - len(header))
