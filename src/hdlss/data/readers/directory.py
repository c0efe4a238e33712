"""A matrix from a directory or a glob of files, each with one sample or a few."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from hdlss.data.readers import limits
from hdlss.data.readers.exports import Export
from hdlss.data.readers.files import (
    derive_sample_name_candidates,
    get_relative_paths,
    list_matrix_files,
)
from hdlss.data.readers.formats import read_matrix
from hdlss.data.readers.ids import find_duplicates, match_samples
from hdlss.data.readers.layout import Layout, find_layout
from hdlss.data.readers.long import MAX_LONG_COLUMNS
from hdlss.data.readers.request import Request
from hdlss.data.readers.table import GENES_IN_ROWS, SAMPLES_IN_ROWS, Table, build_gene_table
from hdlss.data.readers.values import read_values
from hdlss.errors import InputError
from hdlss.remarks import Remark, add_remark
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.text_format import escape_unprintable, format_count, format_quoted_list

Key = tuple[str, int]  # a gene's id, and how often its file has had that id before


@dataclass
class _FileValues:
    """What one file holds."""

    path: Path
    samples: list[str]
    values: Floats
    gene_indices: Ints  # of its genes among those of all files


def read_files(matrix: Path, sheet: Path | None, request: Request) -> Table:
    """Read the files of the directory or glob `matrix`, except `sheet`, as one table."""
    name = escape_unprintable(
        matrix.resolve().name if matrix.is_dir() else str(Path(*matrix.parts[-2:]))
    )
    files = list_matrix_files(matrix)
    files = [path for path in files if not (sheet and path.samefile(sheet))] or files
    gene_indices: dict[Key, int] = {}
    parts: list[_FileValues] = []
    for path in files:
        layout = _read_layout(path, replace(request, ignore=(), keep=()))
        selected = layout.samples.get_data_indices()
        values, kept = read_values(layout, selected, is_whole=False)
        genes = [layout.genes.ids[k] for k in layout.genes.get_data_indices()]
        if not parts:
            first, first_genes = layout, genes
        indices = (
            parts[0].gene_indices
            if parts and genes == first_genes
            else _index_genes(genes, gene_indices)
        )
        samples = [layout.samples.ids[k] for k in compress(selected, kept)]
        parts.append(_FileValues(path, samples, values, indices))
        limits.check_shape(name, len(gene_indices), len(parts))

    export = first.table.export or Export("")
    examples = format_quoted_list(get_relative_paths(files), 3)
    remarks = [Remark("files", f"Read {format_count(len(files), 'file')} of {name}: {examples}.")]
    if len({s for part in parts for s in part.samples}) > 1 and export.replicates:
        samples, numbers = _average_plates(parts, len(gene_indices))
        add_remark(
            remarks,
            "averaged_replicates",
            "Joined the files by sample and gene, and averaged what several have.",
        )
    else:
        if any(len(part.gene_indices) < len(gene_indices) for part in parts):
            add_remark(
                remarks,
                "unequal_genes",
                _check_gene_overlap(parts, len(gene_indices), export.absent_is_zero),
            )
        samples = _select_sample_ids(parts, request)
        limits.check_shape(name, len(gene_indices), len(samples))
        numbers = _stack_files(parts, len(gene_indices), 0.0 if export.absent_is_zero else np.nan)
    rows, padding = first.genes.get_data_indices(), [""] * (len(gene_indices) - len(first_genes))
    ids = {"": [gene for gene, _ in gene_indices]}
    ids |= {
        title: [cells[k] for k in rows] + padding for title, cells in first.get_aliases().items()
    }
    table = build_gene_table(name, ids, samples, numbers.T)
    table.remarks, table.export = remarks + first.table.remarks, first.table.export
    return table


def _read_layout(path: Path, request: Request) -> Layout:
    table = read_matrix(path, request)
    table.export = table.export or Export("")  # so that the rows of a file are all genes
    is_row = table.height == 1 and len(table.header) > MAX_LONG_COLUMNS
    orientation = table.orientation or (SAMPLES_IN_ROWS if is_row else GENES_IN_ROWS)
    return find_layout(table, [], replace(request, orientation=orientation))


def _stack_files(parts: list[_FileValues], genes: int, fill_value: float) -> Floats:
    """Stack the values of `parts`, emptying that list so that they are held only once."""
    stop = sum(len(part.samples) for part in parts)
    numbers = np.empty((stop, genes))
    while parts:
        part = parts.pop()
        rows = numbers[stop - len(part.samples) : stop]
        rows[:] = fill_value
        rows[:, part.gene_indices] = part.values
        stop -= len(rows)
    return numbers


def _average_plates(parts: list[_FileValues], genes: int) -> tuple[list[str], Floats]:
    """Join instrument runs by sample and gene, and average the values that several have."""
    row_of = {s: i for i, s in enumerate(dict.fromkeys(s for p in parts for s in p.samples))}
    sums, counts = np.zeros((2, len(row_of), genes))
    for part in parts:
        cells = np.ix_(np.array([row_of[sample] for sample in part.samples]), part.gene_indices)
        sums[cells] += np.nan_to_num(part.values)
        counts[cells] += ~np.isnan(part.values)
    return list(row_of), sums / np.where(counts, counts, np.nan)


def _index_genes(genes: list[str], gene_indices: dict[Key, int]) -> Ints:
    """Return the index of each of `genes`, adding new ones to `gene_indices`."""
    occurrences: Counter[str] = Counter()
    indices = []
    for gene in genes:
        indices.append(gene_indices.setdefault((gene, occurrences[gene]), len(gene_indices)))
        occurrences[gene] += 1
    return np.array(indices)


def _check_gene_overlap(parts: list[_FileValues], total: int, absent_is_zero: bool) -> str:
    """Describe how the files' genes differ, and refuse a file that shares none."""
    if absent_is_zero:
        return "The files list different features. One that a file lacks is 0 there."
    file_counts = np.bincount(np.concatenate([part.gene_indices for part in parts]))
    for part in parts:
        if (file_counts[part.gene_indices] == 1).all():
            raise InputError(
                f"{escape_unprintable(str(part.path))} shares no gene with the other files; "
                "move it, or give only the samples' files by a pattern such as 'counts/*.txt'"
            )
    return (
        f"The files list different genes: {int((file_counts == len(parts)).sum()):,} of {total:,} "
        "are in all. One that a file lacks is missing there; if it was not found, add --missing "
        "zero."
    )


def _select_sample_ids(parts: list[_FileValues], request: Request) -> list[str]:
    """Name the samples by their files, or by their columns if only those are unique or in the
    sheet.
    """
    columns = [sample for part in parts for sample in part.samples]
    if len(columns) == len(parts):
        choices = [
            ids
            for ids in (*derive_sample_name_candidates([p.path for p in parts]), columns)
            if all(ids)
        ]
        choices = [ids for ids in choices if not find_duplicates(ids)]
        return max(choices, key=lambda ids: len(match_samples(ids, request.samples).pairs))
    if duplicates := find_duplicates(columns):
        files = [p.path for p in parts if duplicates[0] in p.samples]
        raise InputError(
            f"the files {format_quoted_list(get_relative_paths(files), 3)} all have the columns "
            f"{format_quoted_list(duplicates)}; if each file is one sample, name the column to "
            "read with --values"
        )
    return columns
