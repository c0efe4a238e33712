"""Long tables, which have a row for each value."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hdlss.data.readers import limits, names
from hdlss.data.readers.cells import build_cell_error, is_missing, is_numeric, is_word
from hdlss.data.readers.exports import find_columns
from hdlss.data.readers.quantities import VALUE_QUANTITIES
from hdlss.data.readers.request import Request
from hdlss.data.readers.sentinels import mask_sentinels
from hdlss.data.readers.table import Table, build_gene_table
from hdlss.errors import InputError
from hdlss.remarks import add_remark
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text, suggest_name

MAX_LONG_COLUMNS = 60  # columns of a long table
_GENE_WORDS = ("assay", "target", "target name", "analyte", "variable", "marker", "taxon", "name")
_MAX_NUMERIC_COLUMNS = 3  # columns. With more, and nothing named like values, it is a matrix


@dataclass(frozen=True)
class LongColumns:
    """The columns of a long table."""

    samples: int
    genes: Sequence[int]  # the ids, and then other ids
    values: int


def find_required_column(table: Table, name: str) -> int:
    if found := find_columns([name], table.header):
        return found[0]
    hint = suggest_name(name, table.header)
    raise InputError(f"{table.name} has no column {quote_text(name)}; {hint}")


def resolve_long_columns(table: Table, request: Request) -> LongColumns:
    columns = [find_required_column(table, name) for name in request.long]
    if len(columns) != 3 or len(set(columns)) != 3:
        raise InputError("--long takes three columns: those of the samples, genes and values")
    return LongColumns(columns[0], columns[1:2], columns[2])


def detect_long_columns(table: Table, request: Request) -> LongColumns | None:
    """Detect a long table: one whose rows are the combinations of the ids in two columns."""
    header = table.header
    if not 3 <= len(header) <= MAX_LONG_COLUMNS:
        return None
    probed = [[row[j] for row in table.probe] for j in range(len(header))]
    keys = [j for j, c in enumerate(probed) if any(map(is_word, c)) or names.is_id_title(header[j])]
    numeric = [
        j
        for j, cells in enumerate(probed)
        if 2 * sum(map(is_numeric, cells)) > sum(not is_missing(c) for c in cells)
        and not (names.is_id_title(header[j]) or names.is_index_title(header[j]))
        and not (
            names.is_sample_metadata_title(header[j]) or names.is_gene_metadata_title(header[j])
        )
    ]
    values = [j for j in find_columns(VALUE_QUANTITIES, header) if j in numeric] or numeric
    if not values or len(values) > _MAX_NUMERIC_COLUMNS:
        return None
    distinct = {j: set(table.get_ids(j)) for j in keys}
    repeating = [j for j in keys if 1 < len(distinct[j]) <= table.height / 1.5 and j not in values]
    sample_scores = {j: _score_sample_column(header[j], distinct[j], request) for j in repeating}
    gene_scores = {j: _score_gene_column(header[j], distinct[j], request) for j in repeating}
    pairs = [
        max((a, b), (b, a), key=lambda pair: sample_scores[pair[0]] + gene_scores[pair[1]])
        for a, b in combinations(repeating, 2)
    ]
    pairs.sort(key=lambda p: (-sample_scores[p[0]] - gene_scores[p[1]], -len(distinct[p[0]])))
    has_row_ids = any(len(distinct[j]) > table.height / 1.5 for j in keys if j not in values)
    for samples, genes in pairs[:10]:
        is_named = sample_scores[samples] and (gene_scores[genes] or values is not numeric)
        combination_count = len(set(zip(table.get_ids(samples), table.get_ids(genes), strict=True)))
        if combination_count < 1.5 * max(len(distinct[samples]), len(distinct[genes])):
            continue
        is_matrix = has_row_ids and (values is numeric or combination_count < 6)
        if not is_named and (is_matrix or combination_count < 0.9 * table.height):
            continue
        if request.values:
            values = [find_required_column(table, request.values)]
        is_unambiguous = len(values) == 1 or values is not numeric
        if is_unambiguous and sample_scores[samples] + gene_scores[genes] > (
            sample_scores[genes] + gene_scores[samples]
        ):
            others = [j for j in repeating if j != genes and names.is_gene_id_title(header[j])]
            return LongColumns(samples, [genes, *others], values[0])
        if is_unambiguous or is_named:
            raise InputError(
                f"{table.name} is a long table, with a row for each {quote_text(header[samples])} "
                f"and {quote_text(header[genes])}; name its columns of samples, genes and values "
                f"with --long SAMPLE,GENE,VALUE (it has {format_quoted_list(header, 12)})"
            )
    return None


def pivot_long_table(table: Table, long: LongColumns, *, replicates: bool) -> Table:
    """Pivot `table` to a matrix. Columns with one value per sample become sample metadata."""
    keys = zip(table.get_ids(long.samples), table.get_ids(long.genes[0]), strict=True)
    rows = [i for i, (sample, gene) in enumerate(keys) if sample and gene]
    remarks = table.remarks
    if not rows:
        raise InputError(f"no row of {table.name} names both a sample and a gene")
    if len(rows) < table.height:
        row_count = format_count(table.height - len(rows), "row")
        add_remark(
            remarks, "no_id", f"Left out {row_count} of {table.name} without a sample or a gene."
        )
        table = table.select_rows(rows)
    samples, sample_of = _factorize(table.get_ids(long.samples))
    genes, gene_of = _factorize(table.get_ids(long.genes[0]))
    limits.check_shape(table.name, len(genes), len(samples))
    values = _parse_value_column(table, long)
    mask_sentinels(values[None], remarks)  # before 999 is averaged with a cycle
    present, size = ~np.isnan(values), len(genes) * len(samples)
    cell, values = (gene_of * len(samples) + sample_of)[present], values[present]
    counts = np.bincount(cell, minlength=size)
    means = np.bincount(cell, values, size) / np.where(counts, counts, np.nan)
    title = {j: table.header[j] for j in range(len(table.header))}
    add_remark(
        remarks,
        "long_table",
        f"Read {table.name} as a long table: samples in {quote_text(title[long.samples])}, genes "
        f"in {quote_text(title[long.genes[0]])} and values in {quote_text(title[long.values])}.",
    )
    if (differing := cell[~np.isclose(values, means[cell])]).size:
        gene, sample = divmod(int(differing[0]), len(samples))
        example = f"the gene {quote_text(genes[gene])} in the sample {quote_text(samples[sample])}"
        if not replicates:
            raise InputError(
                f"{table.name} is a long table with several values for {example}; if they are "
                "replicates, name its columns with --long SAMPLE,GENE,VALUE to have them averaged"
            )
        add_remark(
            remarks,
            "averaged_replicates",
            f"Averaged the replicates of {format_count(int((counts > 1).sum()), 'value')}.",
        )
    ids = {title[long.genes[0]]: genes}
    for j in long.genes[1:]:
        if collapsed := _collapse_by_owner(table.get_ids(j), gene_of):
            ids.setdefault(title[j], collapsed)
    matrix = build_gene_table(table.name, ids, samples, means.reshape(len(genes), -1))
    matrix.remarks = remarks
    for j in sorted(title.keys() - {long.samples, long.values, *long.genes}):
        if title[j] and any(collapsed := _collapse_by_owner(table.get_ids(j), sample_of)):
            matrix.fields.setdefault(title[j], [""] * len(ids) + collapsed)
    return matrix


def _score_sample_column(name: str, ids: set[str], request: Request) -> int:
    in_sheet = 2 * sum(i in request.samples for i in ids) > len(ids)
    is_named = names.is_sample_id_title(name) or names.are_sample_accessions(sorted(ids))
    return 2 * in_sheet + is_named


def _score_gene_column(name: str, ids: set[str], request: Request) -> int:
    is_named = names.is_gene_id_title(name) or bool(find_columns(_GENE_WORDS, [name]))
    return 2 * any(i in request.genes for i in ids) + (
        is_named or names.are_gene_accessions(sorted(ids))
    )


def _factorize(cells: list[str]) -> tuple[list[str], Ints]:
    """Return the distinct `cells` in order of appearance, and each cell's index among them."""
    index_of: dict[str, int] = {}
    numbers = np.array([index_of.setdefault(cell, len(index_of)) for cell in cells])
    return list(index_of), numbers


def _collapse_by_owner(cells: list[str], owners: Ints) -> list[str]:
    """Return one cell per value of `owners`, or an empty list if any owner has two."""
    distinct, numbers = _factorize(cells)
    collapsed = np.zeros(owners.max() + 1, dtype=int)
    collapsed[owners] = numbers
    return [distinct[k] for k in collapsed] if (collapsed[owners] == numbers).all() else []


def _parse_value_column(table: Table, long: LongColumns) -> Floats:
    parts, start = [], 0
    for block, words in table.iterate_blocks(range(table.height), [long.values]):
        if (is_invalid := np.isinf(block) if words is None else words | np.isinf(block)).any():
            row = table.get_row(start + int(is_invalid.argmax()))
            raise build_cell_error(
                table.name, row[long.genes[0]], row[long.samples], row[long.values]
            )
        parts.append(block[:, 0])
        start += len(block)
    return np.concatenate(parts, dtype=np.float64)
