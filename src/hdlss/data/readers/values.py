"""Parsing the values of a matrix, with a row per sample."""

from itertools import compress

import numpy as np

from hdlss.data.readers import limits
from hdlss.data.readers.cells import build_cell_error, is_numeric
from hdlss.data.readers.layout import Layout
from hdlss.data.readers.sentinels import mask_sentinels
from hdlss.errors import InputError
from hdlss.remarks import add_remark
from hdlss.utils.arrays import Floats, Mask
from hdlss.utils.text_format import format_count, format_quoted_list


def read_values(
    layout: Layout, selected: list[int], *, is_whole: bool = True
) -> tuple[Floats, list[bool]]:
    """Parse the `selected` samples, and return their values and a mask of those that have any.

    Rows and columns of text become annotation. Without `is_whole` the table is one of several
    files, and sentinel values are detected after the join.
    """
    table, gene_indices = layout.table, layout.genes.get_data_indices()
    limits.check_limit(table.name, len(selected), limits.MAX_SAMPLES, "samples")
    limits.check_limit(table.name, len(gene_indices), limits.MAX_FEATURES, "features")
    no_numbers_error = InputError(
        f"{table.name} has no numbers below its header {format_quoted_list(table.header)}"
    )
    if not any(layout.genes.ids):
        raise InputError(f"the gene ids of {table.name} are empty; fill them in")
    if not selected or not gene_indices:
        raise no_numbers_error
    values: Floats = np.empty((len(selected), len(gene_indices)))
    if layout.samples_in_rows:
        text_samples, text_genes = _parse_into(values, layout, selected, gene_indices)
    else:
        text_genes, text_samples = _parse_into(values.T, layout, gene_indices, selected)
    layout.samples.annotation.update(compress(selected, text_samples))
    layout.genes.annotation.update(compress(gene_indices, text_genes))
    values = _compact_in_place(values, ~text_samples, ~text_genes)
    if not values.size:
        raise no_numbers_error
    if is_whole:
        _mask_placeholders(values, layout)
    has_values = ~np.isnan(np.fmax.reduce(values, axis=1))
    if not has_values.any():
        raise no_numbers_error
    _report_annotation(layout)
    kept = ~text_samples
    kept[~text_samples] = has_values
    if empty := [layout.samples.ids[k] for k in compress(selected, ~kept & ~text_samples)]:
        add_remark(
            table.remarks,
            "empty_samples",
            f"Left out {format_count(len(empty), 'sample')} with no values: "
            f"{format_quoted_list(empty)}.",
            samples=empty,
        )
    return _compact_in_place(
        values, has_values, np.ones(values.shape[1], dtype=bool)
    ), kept.tolist()


def _compact_in_place(values: Floats, rows: Mask, columns: Mask) -> Floats:
    """Select `rows` and `columns` of `values`, reusing the matrix's own memory."""
    if rows.all() and columns.all():
        return values
    shape = int(rows.sum()), int(columns.sum())
    kept = values.reshape(-1)[: shape[0] * shape[1]].reshape(shape)
    for index, i in enumerate(np.flatnonzero(rows)):
        kept[index] = values[i, columns]
    return kept


def _parse_into(
    out: Floats, layout: Layout, rows: list[int], columns: list[int]
) -> tuple[Mask, Mask]:
    """Parse the table into `out`, and return masks of the all-text rows and columns.

    Text among numbers is an error.
    """
    text_rows, text_columns = np.zeros(len(rows), dtype=bool), np.zeros(len(columns), dtype=bool)
    first_text_row: dict[int, int] = {}  # of a column

    def build_error(i: int, j: int) -> InputError:
        return _build_cell_error(layout, rows[i], columns[j])

    def check_text(i: int, j: int, is_sample: bool) -> None:
        """Refuse text in a sample of the sheet, and cells that are malformed numbers."""
        if (is_sample and layout.link) or is_numeric(layout.table.get_row(rows[i])[columns[j]]):
            raise build_error(i, j)

    stop = 0
    for block, is_text in layout.table.iterate_blocks(rows, columns):
        start, stop = stop, stop + len(block)
        out[start:stop] = block
        if np.isinf(block).any():
            raise build_error(*np.argwhere(np.isinf(block))[0] + (start, 0))
        if is_text is None or not is_text.any():
            continue
        text_rows[start:stop] = np.isnan(block).all(axis=1) & (is_text.sum(axis=1) > 1)
        for i in np.flatnonzero(text_rows[start:stop]).tolist():
            check_text(start + i, int(is_text[i].argmax()), layout.samples_in_rows)
        is_text = is_text & ~text_rows[start:stop, None]
        if (mixed := is_text & ~np.isnan(block).all(axis=0)).any():
            raise build_error(*np.argwhere(mixed)[0] + (start, 0))
        for j in np.flatnonzero(is_text.any(axis=0)).tolist():
            first_text_row.setdefault(j, start + int(is_text[:, j].argmax()))
    for j, i in first_text_row.items():
        if len(rows) == 1 or not np.isnan(out[:, j]).all():
            raise build_error(i, j)
        check_text(i, j, not layout.samples_in_rows)
        text_columns[j] = True
    return text_rows, text_columns


def _mask_placeholders(values: Floats, layout: Layout) -> None:
    """Replace the sentinel values, and the zeros that an export means as missing, with NaN."""
    export, remarks = layout.table.export, layout.table.remarks
    mask_sentinels(values, remarks)
    if export and export.zero_is_missing and (zeros := values == 0).any():
        values[zeros] = np.nan
        add_remark(
            remarks,
            "sentinel",
            f"Took 0 for a missing value, as {export.name} writes it for what it did not quantify; "
            "--missing zero keeps it.",
            value=0,
        )


def _report_annotation(layout: Layout) -> None:
    """Add remarks on the rows and columns that are neither samples nor genes."""
    remarks = layout.table.remarks
    columns = layout.genes if layout.samples_in_rows else layout.samples
    for axis, noun in ((layout.samples, "samples"), (layout.genes, "genes")):
        unused = sorted(axis.annotation - {layout.id_column if axis is columns else None})
        kind = "column" if axis is columns else "row"
        named = [axis.ids[k] for k in unused if axis.ids[k]]
        if named and not (axis is columns and layout.table.export and layout.table.annotation):
            add_remark(
                remarks,
                "annotation",
                f"Set aside {format_count(len(named), kind)} as annotation, not {noun}: "
                f"{format_quoted_list(named, 20)}.",
                names=named,
            )
        if len(unused) > len(named):
            add_remark(
                remarks,
                "no_id",
                f"Left out {format_count(len(unused) - len(named), kind)} without an id.",
                count=len(unused) - len(named),
            )


def _build_cell_error(layout: Layout, row: int, column: int) -> InputError:
    sample, gene = (row, column) if layout.samples_in_rows else (column, row)
    cell = layout.table.get_row(row)[column]
    return build_cell_error(
        layout.table.name, layout.genes.ids[gene], layout.samples.ids[sample], cell
    )
