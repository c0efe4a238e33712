"""Diagnostics for a data set that was read without error."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from hdlss.data.dataset import Dataset
from hdlss.data.duplicates import label_duplicate_rows
from hdlss.data.scale import MAX_LOG_VALUE, detect_scale, is_ct_like
from hdlss.errors import InputError
from hdlss.remarks import Remark
from hdlss.utils.arrays import Floats
from hdlss.utils.blocks import make_strided_slice
from hdlss.utils.scales import LINEAR_SCALES
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text

_CPG_ID = re.compile(r"cg\d{8}")
MIN_ASSAY_SIZE = 10  # features
MIN_REPEATED_LABELS = 8  # with fewer, a gene may have one value per class by chance


def validate_dataset(data: Dataset) -> Iterator[Remark]:
    """Yield remarks on missing and negative values, Ct values, duplicates and label leakage."""
    if missing := int(np.count_nonzero(np.isnan(data.values))):
        fraction = missing / data.values.size
        yield Remark(
            "missing",
            f"Found {format_count(missing, 'missing value')}, {fraction:.2%} of all.",
            values={"count": missing},
        )
        if missing > 2 and fraction >= 0.1 and _are_counts_without_zeros(data):
            yield Remark(
                "blanks",
                "The counts have many empty cells and no 0. If an empty cell means that nothing "
                "was found, add --missing zero; otherwise it is imputed.",
                warning=True,
            )
    yield from check_negative_values(data.values, data.samples, data.genes, data.scale)
    if not data.scale and is_ct_like(data.values):
        yield Remark(
            "cycles",
            "If these are the Ct values of a qPCR, train with --scale ct, by which fewer cycles "
            "mean more expression. If they are logarithms, give --scale log.",
        )
    duplicate_sets = defaultdict(list)
    for sample, number in zip(data.samples, label_duplicate_rows(data.values), strict=True):
        duplicate_sets[number].append(sample)
    if duplicates := [members for members in duplicate_sets.values() if len(members) > 1]:
        more = f"; and {len(duplicates) - 10:,} more sets" if len(duplicates) > 10 else ""
        examples = "; ".join(map(format_quoted_list, duplicates[:10]))
        text = f"Found identical samples under different ids: {examples}{more}."
        yield Remark("copies", text, values={"sets": duplicates})
    if aliases := _find_label_copies(data):
        yield Remark(
            "label_among_genes",
            f"Found {format_count(len(aliases), 'feature')} with one value for each class: "
            f"{format_quoted_list(aliases)}. Remove any that is the label under another name.",
            warning=True,
            values={"genes": aliases},
        )


def check_negative_values(
    values: Floats, samples: Sequence[str], genes: Sequence[str], scale: str | None
) -> Iterator[Remark]:
    """Report the negative `values` that normalisation sets to 0. `scale` is detected if None."""
    if np.fmin.reduce(values, axis=None) < 0 and (scale or detect_scale(values)) in LINEAR_SCALES:
        is_negative = values < 0
        count, (i, j) = int(is_negative.sum()), divmod(int(is_negative.argmax()), len(genes))
        yield Remark(
            "negative",
            f"Found {format_count(count, 'negative value')}, the first for the gene "
            f"{quote_text(genes[j])} in the sample {quote_text(samples[i])}. An amount below 0 is "
            "taken as 0; --scale log leaves the values as they are.",
            values={"count": count},
        )


def check_single_assay(data: Dataset) -> None:
    """Refuse a matrix that joins counts with another assay, or betas with values beyond 1."""
    columns = make_strided_slice(len(data.genes), 20_000)
    x, genes = data.values[make_strided_slice(len(data.values), 50), columns], data.genes[columns]
    low, high, present = np.fmin.reduce(x), np.fmax.reduce(x), (np.abs(x) > 0).sum(axis=0)
    fractional_count = (x % 1 > 0).sum(axis=0)
    is_dense = (present >= max(4, 0.75 * len(x))) & (high > low)
    is_count = is_dense & (fractional_count == 0) & (low >= 0)
    is_fractional = is_dense & (fractional_count >= 0.75 * present)
    is_beta = is_fractional & (low >= 0) & (high <= 1)
    is_cpg = np.array([bool(_CPG_ID.match(gene)) for gene in genes])
    # Within one assay, rounding and estimation give every degree between the two kinds.
    is_divided = (is_count | is_fractional).sum() >= 0.98 * is_dense.sum()
    switch_count = np.count_nonzero(np.diff(is_count[is_count | is_fractional]))
    has_blocks = switch_count <= 4 or is_beta.sum() >= 0.98 * is_fractional.sum()
    has_counts = is_divided and has_blocks and high[is_count].max(initial=0) > MAX_LOG_VALUE
    for first, second in (
        (is_count & has_counts, is_fractional),
        (~is_cpg & (high > 2), is_cpg & is_beta),
    ):
        if min(first.sum(), second.sum()) >= MIN_ASSAY_SIZE:
            raise InputError(
                "the matrix seems to join assays on different scales, one with "
                f"{format_quoted_list(compress(genes, first), 2)} and one with "
                f"{format_quoted_list(compress(genes, second), 2)}; give each as a file of its own "
                "with --assay NAME=FILE, or in Python as a dict of data frames"
            )


def _are_counts_without_zeros(data: Dataset) -> bool:
    is_positive = np.fmin.reduce(data.values, axis=None) > 0
    return is_positive and (data.scale or detect_scale(data.values)) == "counts"


def _find_label_copies(data: Dataset) -> list[str]:
    """Find the features that are constant within each class but differ between classes."""
    labels = data.columns.get("label", [])
    if len(labels) < len(set(labels)) + MIN_REPEATED_LABELS:
        return []
    first_row: dict[str, int] = {}
    candidates = np.arange(len(data.genes))
    for i, label in enumerate(labels):
        candidates = candidates[
            data.values[i, candidates] == data.values[first_row.setdefault(label, i), candidates]
        ]
    varies = np.ptp(data.values[[*first_row.values()]][:, candidates], axis=0) > 0
    return [data.genes[j] for j in candidates[varies]]
