"""The samples and the genes of a matrix: their ids, and what among them is annotation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hdlss.data.readers import names
from hdlss.data.readers.cells import is_missing, is_word
from hdlss.data.readers.columns import EDGE
from hdlss.data.readers.ids import check_unique, find_duplicates, is_row_number_sequence
from hdlss.data.readers.long import MAX_LONG_COLUMNS
from hdlss.data.readers.orientation import OrientationEvidence, detect_orientation
from hdlss.data.readers.request import Request
from hdlss.data.readers.roles import Axis, assign_roles
from hdlss.data.readers.sheets import Link, Sheet
from hdlss.data.readers.table import SAMPLES_IN_ROWS, Table
from hdlss.data.readers.text import sample_evenly
from hdlss.data.scale import detect_scale
from hdlss.errors import InputError
from hdlss.remarks import add_remark
from hdlss.utils.arrays import Floats
from hdlss.utils.text_format import format_quoted_list, quote_text

_NO_ID = frozenset(
    {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "None", "none", "NULL", "null"}
    | {"?", ".", "-", "--", "---", "0", "unknown", "Unknown", "[Not Available]"}
)


@dataclass
class Layout:
    table: Table
    samples_in_rows: bool
    samples: Axis
    genes: Axis
    link: Link | None
    keys: list[str]  # what joins each sample to the sheet: its id, or its patient's
    id_column: int | None
    id_columns: list[int]  # all that could name the rows

    def get_gene_cells(self, k: int) -> list[str]:
        """Return the cells of row or column `k` of the gene axis, one per sample."""
        return self.table.get_column(k) if self.samples_in_rows else self.table.get_row(k)

    def probe_values(self, samples: Sequence[int], genes: Sequence[int]) -> Floats:
        """Parse the values of `samples` and `genes` leniently, with a row per sample."""
        if self.samples_in_rows:
            return self.table.probe_values(samples, genes)
        return self.table.probe_values(genes, samples).T

    def get_declared_scale(self, values: Floats) -> str | None:
        """Return the scale that the export or the titles imply. Peak heights may look like
        counts.
        """
        if self.table.export and self.table.export.scale:
            return self.table.export.scale
        titles = [] if self.samples_in_rows else self.table.header[:EDGE]
        is_peaks = any(map(names.is_spectra_title, titles)) and detect_scale(values) == "counts"
        return "intensities" if is_peaks else None

    def get_aliases(self) -> dict[str, list[str]]:
        """Return the genes' other ids by the title of their column, with "" where there is none."""
        header, found = self.table.header, {}
        for j in [] if self.samples_in_rows else self.id_columns:
            if j != self.id_column and j in self.samples.annotation:
                ids = ["" if is_missing(i) else i for i in self.table.get_ids(j)]
                if not is_row_number_sequence(ids) and not _is_free_text(ids):
                    found[header[j] or f"column {j + 1}"] = ids
        return found


def find_layout(table: Table, sheets: Sequence[Sheet], request: Request) -> Layout:
    """Find the orientation and ids of `table`, and the role of each row and column."""
    if len(table.header) < 2:
        raise InputError(
            f"{table.name} has one column; separate ids and values with commas, tabs or semicolons"
        )
    evidence = OrientationEvidence(table, sheets, request)
    orientation, link, linked_column = detect_orientation(evidence, request.orientation)
    samples_in_rows = orientation == SAMPLES_IN_ROWS
    pairs = link.match.pairs if link else {}
    shared = set(find_duplicates(pairs.values()))  # a patient's row does not confirm each column
    listed = {sample for sample, row_id in pairs.items() if row_id not in shared}
    if samples_in_rows:
        id_column, ids = _select_sample_ids(evidence, linked_column)
    else:
        id_column, ids = _select_gene_ids(evidence, listed)
    annotation = set(evidence.text) if id_column is None else {*evidence.text, id_column}
    rows, columns = Axis(ids), Axis(list(table.header), annotation, id_column)
    samples, genes = (rows, columns) if samples_in_rows else (columns, rows)
    samples.is_declared = table.annotation is not None
    genes.is_declared = samples.is_declared or table.export is not None
    if not samples_in_rows and (others := sorted(evidence.text - {id_column})):
        genes.described = {i for i, cell in enumerate(table.get_column(others[0])) if is_word(cell)}
    markers = _find_missing_id_markers(genes.ids)
    genes.ids = ["" if gene in markers else gene for gene in genes.ids]
    has_keys = samples_in_rows and linked_column is not None
    keys = table.get_ids(linked_column or 0) if has_keys else samples.ids
    layout = Layout(
        table, samples_in_rows, samples, genes, link, keys, id_column, evidence.id_columns
    )
    assign_roles(table.name, samples, genes, layout.probe_values, request, listed)
    return layout


def check_unique_samples(layout: Layout, indices: Sequence[int]) -> None:
    """Refuse the samples at `indices` if their ids repeat."""
    table, ids = layout.table, [layout.samples.ids[k] for k in indices]
    is_narrow = layout.samples_in_rows and len(table.header) <= MAX_LONG_COLUMNS
    if is_narrow and 0 < 2 * len(set(ids)) <= len(ids):
        raise InputError(
            f"{table.name} has several rows for each sample, such as "
            f"{format_quoted_list(find_duplicates(ids), 1)}; if it is a long table, name its "
            f"columns with --long SAMPLE,GENE,VALUE (it has {format_quoted_list(table.header, 12)})"
        )
    check_unique(ids, table.name)


def _find_missing_id_markers(ids: list[str]) -> set[str]:
    """Find markers such as NA that repeat in `ids`. A single 'nan' is a gene of flies."""
    return {mark for mark in _NO_ID.intersection(ids) if not mark or ids.count(mark) > 1}


def _is_free_text(ids: list[str]) -> bool:
    probe = sample_evenly(ids, 50)
    return 2 * sum(" " in i.replace(" /// ", "") for i in probe) > len(probe)


def _select_sample_ids(
    evidence: OrientationEvidence, linked_column: int | None
) -> tuple[int | None, list[str]]:
    """Select the column of sample ids, or name the samples by row if there is none."""
    table = evidence.table
    if linked_column is not None and not find_duplicates(
        filter(None, table.get_ids(linked_column))
    ):
        return linked_column, table.get_ids(linked_column)
    role_indices = {
        j for name in evidence.request.roles for j in names.find_name_indices(name, table.header)
    }
    usable = [j for j in evidence.id_columns if table.header[j] not in evidence.request.genes]
    named = [j for j in usable if names.is_id_title(table.header[j]) or not table.header[j]]
    # Patients' ids repeat, so a column with each id once comes first.
    unique = [j for j in named if len(set(table.get_ids(j))) == table.height]
    if linked_column is not None:  # it has patients, if another column tells the samples apart
        best_column = [
            *(j for j in unique if not is_row_number_sequence(table.get_ids(j))),
            linked_column,
        ][0]
        return best_column, table.get_ids(best_column)
    if best := unique + [j for j in named + usable if j not in role_indices]:
        return best[0], table.get_ids(best[0])
    add_remark(
        table.remarks,
        "no_id",
        f"{table.name} has no sample ids, so samples are named by their row.",
    )
    return None, [f"row {i + 1}" for i in range(table.height)]


def _select_gene_ids(
    evidence: OrientationEvidence, samples: Collection[str]
) -> tuple[int, list[str]]:
    """Select the column of gene ids, and fill its missing ids from the other id columns."""
    table, request = evidence.table, evidence.request
    ignored = {j for name in request.ignore for j in names.find_name_indices(name, table.header)}
    usable = [j for j in evidence.id_columns if table.header[j] not in samples and j not in ignored]
    if not usable:
        raise InputError(f"{table.name} has no column of gene ids; add one as its first column")
    titled = [j for j in usable if names.is_gene_id_title(table.header[j]) or j in table.id_columns]

    def is_complete(j: int) -> bool:
        cells = table.get_ids(j)
        return len(set(cells) - _NO_ID) == len(cells) and (j in titled or not _is_free_text(cells))

    best = usable[0]
    if request.genes and len(usable) > 1:
        best = max(usable, key=lambda j: len({i for i in table.get_ids(j) if i in request.genes}))
    elif is_row_number_sequence(table.get_ids(best)):
        best = next((j for j in titled if j != best and is_complete(j)), best)
    ids = table.get_ids(best)
    markers = _find_missing_id_markers(ids) | {"NA"}.intersection(ids)
    if not markers:
        return best, ids
    complete = list(filter(is_complete, usable))
    if complete and not request.genes and 2 * sum(i in markers for i in ids) > len(ids):
        return complete[0], table.get_ids(complete[0])
    for j in titled + complete[:1]:  # as where cBioPortal has an Entrez id and no symbol
        pairs = zip(ids, table.get_ids(j), strict=True)
        ids = [fallback if i in markers and fallback not in _NO_ID else i for i, fallback in pairs]
    if len(ids) > (lost := sum(i in markers for i in ids)) > len(ids) / 2 and not request.genes:
        raise InputError(
            f"{lost:,} of the {len(ids):,} rows of {table.name} have no id in the column "
            f"{quote_text(table.header[best])}; give every row an id, or delete those without"
        )
    return best, ids
