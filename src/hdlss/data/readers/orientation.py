"""Detection of whether the rows of a matrix are genes or samples. Its shape is never used."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hdlss.data.genes import match_genes
from hdlss.data.readers import names
from hdlss.data.readers.cells import parse_number
from hdlss.data.readers.columns import EDGE, find_id_columns, find_text_columns
from hdlss.data.readers.header import is_numeric_row
from hdlss.data.readers.request import Request
from hdlss.data.readers.sheets import Link, Sheet, find_link
from hdlss.data.readers.table import (
    GENES_IN_ROWS,
    SAMPLES_IN_ROWS,
    Table,
)
from hdlss.data.readers.text import sample_evenly
from hdlss.errors import InputError
from hdlss.remarks import add_remark
from hdlss.utils.text_format import format_quoted_list, quote_text


@dataclass
class OrientationEvidence:
    """What is known of a matrix before its orientation is."""

    table: Table
    sheets: Sequence[Sheet]
    request: Request

    def __post_init__(self) -> None:
        self.text = find_text_columns(self.table)
        self.id_columns = find_id_columns(self.table, self.text)
        self.row_ids = self.table.get_ids(self.id_columns[0]) if self.id_columns else []


def detect_orientation(
    evidence: OrientationEvidence, requested: str | None
) -> tuple[str, Link | None, int | None]:
    """Return the orientation, the link to the sheet, and the column with the sheet's ids."""
    table = evidence.table
    if requested not in (None, GENES_IN_ROWS, SAMPLES_IN_ROWS):
        raise InputError(
            f"the orientation is {GENES_IN_ROWS} or {SAMPLES_IN_ROWS}, not "
            f"{quote_text(str(requested))}"
        )
    if requested and table.orientation not in (None, requested):
        raise InputError(f"the format of {table.name} is {table.orientation}; drop --orientation")
    orientation = requested or table.orientation
    links = _find_sheet_links(evidence, orientation)
    header_link = links.pop(None, None)
    column = max(links, key=lambda j: links[j].strength, default=None)
    column_link = links.get(column)
    orientation = orientation or next(
        filter(None, map(_resolve_vote, _iterate_votes(evidence, header_link, column_link))), None
    )
    link = {
        GENES_IN_ROWS: header_link,
        SAMPLES_IN_ROWS: column_link,
        None: header_link or column_link,
    }[orientation]
    if not (link and link is header_link):
        _check_header(table, evidence.text, evidence.request.genes)
    if not link and any(not sheet.by_position for sheet in evidence.sheets):
        raise _build_overlap_error(evidence, orientation)
    if orientation:
        return orientation, link, column
    if evidence.request.genes and not link:
        raise InputError(
            f"none of the model's genes ({format_quoted_list(sorted(evidence.request.genes), 3)}) "
            f"names a row ({format_quoted_list(evidence.row_ids, 3)}) or column "
            f"({format_quoted_list(table.header[1:], 3)}) of {table.name}; use the same gene ids"
        )
    raise InputError(
        f"nothing tells whether the rows of {table.name} are genes or samples; add "
        f"--orientation {GENES_IN_ROWS} or --orientation {SAMPLES_IN_ROWS}"
    )


def _find_sheet_links(
    evidence: OrientationEvidence, orientation: str | None
) -> dict[int | None, Link]:
    """Find the sheet's ids in each id column and, under the key None, in the header."""
    table, sheets = evidence.table, evidence.sheets
    axes: dict[int | None, list[str]] = {}
    if sheets and orientation != SAMPLES_IN_ROWS:
        axes[None] = [
            name for j, name in enumerate(table.header) if j not in evidence.id_columns[:1]
        ]
    if sheets and orientation != GENES_IN_ROWS:
        axes |= {j: table.get_ids(j) for j in evidence.id_columns}
    exact = {j: link for j, ids in axes.items() if (link := find_link(sheets, ids, exact=True))}
    # The slower search is limited to the axes with most of the sheet's ids, if there are any.
    reliable = [j for j, link in exact.items() if link.is_reliable]
    loose = {j: find_link(sheets, axes[j], exact=False) for j in reliable or axes}
    return {j: link for j in axes if (link := loose.get(j) or exact.get(j))}


def _iterate_votes(
    evidence: OrientationEvidence, header_link: Link | None, column_link: Link | None
) -> Iterator[list[int]]:
    """Yield the votes for [genes in rows, samples in rows], the strongest evidence first."""
    table, known = evidence.table, evidence.request.genes
    rows, header = evidence.row_ids, table.header
    yield [
        link.size if link and not link.is_by_number else 0 for link in (header_link, column_link)
    ]
    yield [link.size if link else 0 for link in (header_link, column_link)]
    if known:
        found = (sum(i in known for i in table.get_ids(j)) for j in evidence.id_columns)
        yield [max(found, default=0), sum(name in known for name in header)]
    if ids := {*known, *evidence.request.other_ids}:
        yield [len(ids.intersection(axis)) for axis in (rows, header)]
        yield [int(match_genes(axis, list(ids)).found.sum()) for axis in (rows, header)]
    yield [
        sum(bool(names.find_name_indices(w, ids)) for w in evidence.request.roles)
        for ids in (rows, header)
    ]
    # Xena and others write 'sample' in the corner above the genes.
    text = [header[j] for j in evidence.text if j or names.normalize_name(header[j]) != "sample"]
    edges = header[:EDGE] + header[EDGE:][-EDGE:]
    about_genes = [
        n
        for n in edges
        if names.is_gene_metadata_title(n) and not names.is_series_member(n, header)
    ]
    about_genes += filter(names.is_label_title, rows[:3])  # a row of classes
    titles = [len(about_genes), sum(map(names.is_sample_metadata_title, text))]
    id_votes = [
        any(names.are_gene_accessions(table.get_ids(j)) for j in evidence.id_columns[:2])
        + names.are_sample_accessions(header[1:]),
        names.are_gene_accessions(header) + names.are_sample_accessions(rows),
    ]
    by_titles, by_ids = _resolve_vote(titles), _resolve_vote(id_votes)
    if by_titles and by_titles == by_ids:
        yield titles
    if any(sheet.by_position for sheet in evidence.sheets):  # a CLS file labels columns
        yield titles if by_titles else [1, 0]
    # A table that was transposed keeps its corner, and lipids have a 'class' as samples do. So
    # titles must not be at odds with the ids or the values.
    by_values = _resolve_vote(_vote_by_levels(evidence))
    if by_ids and (by_values == by_ids or not by_titles):
        add_remark(
            table.remarks,
            "orientation",
            f"Took {table.name} to be {by_ids} by the look of its ids; "
            "--orientation overrides that.",
            orientation=by_ids,
        )
        yield id_votes
    if by_titles and (by_values == by_titles or not (by_ids or by_values)):
        yield titles


def _vote_by_levels(evidence: OrientationEvidence) -> list[int]:
    """Vote for the axis whose levels vary far more than the other's, as those of genes do."""
    table = evidence.table
    skipped = {*evidence.text, *evidence.id_columns}
    columns = sample_evenly([j for j in range(len(table.header)) if j not in skipped], 100)
    tests = names.is_non_sample_title, names.is_non_gene_title, names.suggests_annotation
    columns = [j for j in columns if not any(test(table.header[j]) for test in tests)]
    rows = sample_evenly(range(table.height), min(len(table.probe), 50))
    if min(len(rows), len(columns)) < 4 or len(rows) * len(columns) < 50:
        return [0, 0]
    cells = np.nan_to_num(table.probe_values(rows, columns))
    ranks = np.searchsorted(np.sort(cells, axis=None), cells)
    variances = [ranks.mean(axis=axis).var() for axis in (1, 0)]
    return [int(a > 0.6 * ranks.var() and a > 8 * b) for a, b in (variances, variances[::-1])]


def _resolve_vote(vote: list[int]) -> str | None:
    """Return the orientation that has more than twice the other's votes, if either has."""
    if max(vote) <= 2 * min(vote):
        return None
    return GENES_IN_ROWS if vote[0] > vote[1] else SAMPLES_IN_ROWS


def _check_header(table: Table, text: set[int], known_genes: Collection[str]) -> None:
    """Refuse a numeric header, unless its corner title, the model or its order shows it holds
    ids.
    """
    corner = table.header[0]
    above_numbers = [name for j, name in enumerate(table.header) if j and j not in text]
    if table.annotation is not None or not is_numeric_row([corner, *above_numbers]):
        return
    if (
        names.is_id_title(corner)
        or names.is_index_title(corner)
        or names.is_sample_metadata_title(corner)
    ):
        return
    if any(names.is_id_title(table.header[j]) for j in text):
        return
    probe = sample_evenly(above_numbers, 50)
    numbers = [number for cell in probe if (number := parse_number(cell, None)) is not None]
    steps = {(a < b) - (a > b) for a, b in pairwise(numbers)}
    if len(numbers) >= 8 and steps in ({1}, {-1}):  # masses or chemical shifts
        return
    if 2 * sum(name in known_genes for name in probe) <= len(probe):
        raise InputError(
            f"{table.name} has no header: it starts with {format_quoted_list(table.header[:4])}; "
            "add a line that names the columns, or write 'id' in the first cell if these are "
            "their names"
        )


def _build_overlap_error(evidence: OrientationEvidence, orientation: str | None) -> InputError:
    table, sheet = evidence.table, evidence.sheets[0]
    elsewhere = [link for link in _find_sheet_links(evidence, None).values() if link.is_reliable]
    if orientation and elsewhere and not table.orientation:
        return InputError(
            f"the samples of {sheet.name} are in {table.name}, but it is not {orientation}; "
            "drop --orientation"
        )
    sides = []
    if orientation != SAMPLES_IN_ROWS:
        skipped = {*evidence.text, *evidence.id_columns}
        columns = [name for j, name in enumerate(table.header) if j not in skipped]
        columns[:EDGE] = [name for name in columns[:EDGE] if not names.is_non_sample_title(name)]
        sides.append(f"the columns {format_quoted_list(columns, 3)}")
    if orientation != GENES_IN_ROWS:
        sides.append(
            f"the rows {format_quoted_list(evidence.row_ids, 3)}"
            if evidence.row_ids
            else "no row ids"
        )
    return InputError(
        f"no sample of {sheet.name} is in {table.name}: the sheet has "
        f"{format_quoted_list([*sheet.id_columns.values(), sheet.columns[0]][0], 3)}, and the "
        f"matrix has {' and '.join(sides)}; use the same ids in both"
    )
