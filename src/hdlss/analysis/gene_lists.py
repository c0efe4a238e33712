"""The gene lists of the options `genes` and `reference_genes`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, filterfalse
from pathlib import Path

import numpy as np

from hdlss.analysis.options import Options, is_file_path
from hdlss.data.genes import GeneMatch, match_genes
from hdlss.errors import InputError
from hdlss.remarks import Remark
from hdlss.utils.arrays import Ints
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text, suggest_name
from hdlss.validation.dataset import AnalysisDataset

GeneListSource = str | list[str]  # the ids, a file of them, or the ids with commas between them
_HEADER = re.compile(r"(?i)\D*(gene|symbol|probe|feature|name)\D*|(\D*[\W_])?ids?|x")


def apply_gene_lists(dataset: AnalysisDataset, options: Options) -> AnalysisDataset:
    """Return `dataset` with the indices of `options.genes` and `options.reference_genes`."""
    usable: Ints = np.arange(len(dataset.genes))
    reference, remarks = None, []
    if options.genes is not None:
        _reject_weights(options.genes)
        usable, absent = resolve_gene_list(options.genes, dataset, "--genes")
        if absent:
            text = f"The matrix lacks {len(absent):,} of the listed genes: "
            text += f"{format_quoted_list(absent)}."
            remarks.append(Remark("genes", text, warning=len(absent) > len(usable)))
    if options.reference_genes is not None:
        reference, absent = resolve_gene_list(options.reference_genes, dataset, "--reference-genes")
        if absent:
            raise InputError(
                f"the matrix lacks the reference gene {quote_text(absent[0])}; "
                + suggest_name(absent[0], dataset.genes)
            )
        usable = np.setdiff1d(usable, reference)
        if not len(usable):
            raise InputError("all genes are reference genes, so none is left to learn from")
    if isinstance(options.panel, int) and options.panel > len(usable):
        raise InputError(
            f"a panel of {options.panel:,} cannot be chosen from "
            f"{format_count(len(usable), 'gene')}; ask for fewer, or for auto"
        )
    if options.genes is None and reference is None:
        return dataset
    return replace(dataset, listed=usable, reference=reference, remarks=dataset.remarks + remarks)


def resolve_gene_list(
    source: GeneListSource, dataset: AnalysisDataset, option: str
) -> tuple[Ints, list[str]]:
    """Return the indices of the genes of `source` in `dataset`, and the ids that it lacks."""
    if isinstance(source, str):
        match = (
            _match_file(source, dataset)
            if is_file_path(source)
            else _match_ids(source.split(","), dataset)
        )
    else:
        match = _match_ids(source, dataset)
    if not match.known:
        raise InputError(f"{option} names no gene")
    if not match.found.any():
        if source == match.known[0]:
            raise InputError(f"{option}: {quote_text(match.known[0])} is neither a file nor a gene")
        raise InputError(
            f"{option}: none of the ids, such as {quote_text(match.known[-1])}, is in the matrix, "
            f"which has ids such as {quote_text(dataset.genes[0])}"
        )
    absent = (match.known[j] for j in np.flatnonzero(~match.found))
    return np.flatnonzero(match.target >= 0), list(filterfalse(_HEADER.fullmatch, absent))


def _reject_weights(source: GeneListSource) -> None:
    """Raise an InputError if `source` is a signature, whose weights a refit would ignore."""
    from hdlss.data.readers.gene_sets import has_weights

    if isinstance(source, str) and is_file_path(source) and has_weights(source):
        raise InputError(
            f"--genes: {Path(source).name} has a column of weights, but the genes would be "
            "refitted; give it as --signature to score it with its weights, or remove that column"
        )


def _match_file(path: str, dataset: AnalysisDataset) -> GeneMatch:
    """Match the genes of the file `path`.

    They are those of all sets of a GMT file. In a table they are the column with the most genes,
    or all cells if most are genes.
    """
    from hdlss.data.readers import read_rows
    from hdlss.data.readers.gene_sets import is_gmt, read_gmt

    if is_gmt(path):
        return _match_ids(chain.from_iterable(read_gmt(path).values()), dataset)
    rows = read_rows(path)
    matches = [_match_ids(column, dataset) for column in zip(*rows, strict=True)]
    if len(matches) > 1:
        cells = _match_ids(chain.from_iterable(rows), dataset)
        if len(rows) == 1 or cells.found.mean() > 0.5:
            matches.insert(0, cells)
    return max(matches, key=lambda match: match.found.sum())


def _match_ids(ids: Iterable[object], dataset: AnalysisDataset) -> GeneMatch:
    distinct = dict.fromkeys(filter(None, (str(gene_id).strip() for gene_id in ids)))
    return match_genes(dataset.genes, list(distinct), dataset.aliases)
